//! A call's native programs: which it may start, which engine a command line goes to, and starting one.

mod installs;
mod interpreters;
pub(crate) mod resident;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use skillcell_engine::{CommandLine, Exit, NODE_MODULES, NativePrograms, Process, VENV, Watch};
use skillcell_format::{Language, ProgramName};
use skillcell_library::dependencies::PROGRAMS;
use skillcell_library::npm::BROWSERS;
use skillcell_library::{Record, SkillKind};
use skillcell_native::{Compartment, Installed, locate};
use skillcell_policy::{Denial, Effect, Grant};

use crate::{Broker, Interpreters};

/// What a call is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// It runs a skill's code, which starts in the sandbox.
    Skill,
    /// It runs a model's native command.
    Command,
    /// It runs the user's check, whose verdict stands without the files that it leaves.
    Check,
    /// It runs another agent, or a command that the user typed.
    Agent,
}

/// Starts the native programs of one call.
pub(crate) struct NativeRunner {
    pub(crate) skill: Arc<Record>,
    pub(crate) purpose: Purpose,
    pub(crate) interpreters: Interpreters,
    pub(crate) compartment: Arc<Compartment>,
}

impl Broker {
    /// Why native programs cannot be confined here, and what would mend that, if they cannot.
    pub fn unconfined(&self) -> Option<&str> {
        let try_out = || skillcell_native::try_out(&self.engine.compiler.program, &self.home.scratch());
        self.confinement.get_or_init(try_out).as_ref().err().map(String::as_str)
    }

    /// One of the machine's programs, as a compartment would get it.
    pub fn locate(&self, name: &ProgramName) -> Option<Installed> {
        locate(name.as_str(), &self.toolchains)
    }
}

pub(crate) fn node_modules_of(broker: &Broker, skill: &Record) -> Option<PathBuf> {
    broker.catalog.library.environment_folder(&skill.dependencies.npm).map(|folder| folder.join("node_modules"))
}

/// How the user gets a program that is not installed.
pub(crate) fn how_to_install(name: &str) -> String {
    match PROGRAMS.package_of(name) {
        Some(package) => format!("install the package `{package}`, as with `sudo apt install {package}`"),
        None => format!("install {name}, so that it is on your PATH"),
    }
}

impl NativeRunner {
    pub(crate) fn new(broker: &Broker, skill: Arc<Record>) -> Self {
        let compartment = Compartment::new(broker.engine.compiler.program.clone(), broker.home.user.clone());
        Self { skill, purpose: Purpose::Skill, interpreters: broker.engine.interpreters, compartment }
    }

    /// Allows starting a program, or says why not. There is no denial for a name that nobody knows as a program's.
    fn check(&self, grant: &Grant, name: &str) -> Result<(), Option<Denial>> {
        // A command that a package brings is that package's code, which the interpreter's grant covers.
        let name = self.skill.dependencies.interpreter_of(name).or_else(|| name.parse().ok()).ok_or(None)?;
        let is_installed = locate(name.as_str(), grant.toolchains()).is_some();
        let install = || how_to_install(name.as_str());
        match grant.check_run(&name) {
            Ok(()) if is_installed => Ok(()),
            Ok(()) => Err(Some(grant.deny(format!("run {name}"), "it is not installed", Some(install())))),
            Err(_) if PROGRAMS.is_unconfinable(name.as_str()) => Err(None),
            Err(denial) if is_installed => Err(Some(denial)),
            Err(denial) => Err(PROGRAMS.is_known(name.as_str()).then(|| Denial {
                rule: format!("{}; and it is not installed: {}", denial.rule, install()),
                ..denial
            })),
        }
    }

    /// Whether a command that the sandbox has too goes to the native engine.
    fn replaces_own_command(&self, grant: &Grant, line: &CommandLine, name: &ProgramName) -> bool {
        match &line.arguments[1..] {
            // The sandbox's shell starts itself again for a subshell, and it is what the shell tool promises.
            [option, ..] if option == "--resume-subshell" || (line.is_first && option == "-c") => false,
            // The sandbox's npx starts what the skill has, and the real one can fetch the rest.
            words if name.as_str() == "npx" => {
                let program = words.iter().find(|word| !word.starts_with('-')).and_then(|word| word.split('@').next());
                let is_own = |name| {
                    Language::of_program(name) != Language::Shell || self.skill.dependencies.npm.commands.contains(name)
                };
                grant.may_run("npx") && !program.is_some_and(is_own)
            }
            _ => grant.prefers_native(name),
        }
    }

    /// What the skill's packages need to be told.
    pub(crate) fn variables(
        watch: &Watch,
        arguments: &[OsString],
        given: &[(OsString, OsString)],
    ) -> Vec<(OsString, OsString)> {
        let given = |name: &str| given.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone());
        // Bytecode in the workspace would later run outside the sandbox.
        let mut own: Vec<(_, OsString)> =
            vec![("PYTHONPYCACHEPREFIX", format!("{}/.cache/python", skillcell_engine::HOME).into())];
        if watch.folders.package.is_some() {
            let skill = skillcell_engine::skill_folder(&watch.grant).into_os_string();
            let folders: Vec<_> = given("PYTHONPATH").into_iter().chain([skill]).collect();
            own.push(("PYTHONPATH", folders.join(":".as_ref())));
        }
        // No file in the workspace may pose as a module to a Python that one of the skill's scripts starts.
        let imports_from_here = arguments.get(1).is_some_and(|option| option == "-m" || option == "-c");
        own.extend(
            given("SKILLCELL_CONFINED_IMPORTS").filter(|_| imports_from_here).map(|_| ("PYTHONSAFEPATH", "1".into())),
        );
        let mut places = [(&watch.folders.venv, VENV), (&watch.folders.node_modules, NODE_MODULES)];
        places.sort_by_key(|(_, path)| arguments[0] != "python3" && *path == VENV);
        if let Some((_, path)) =
            places.iter().find(|(folder, _)| folder.as_ref().is_some_and(|it| it.join(BROWSERS).is_dir()))
        {
            own.push(("PLAYWRIGHT_BROWSERS_PATH", Path::new(path).join(BROWSERS).into()));
            own.push(("PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS", "1".into()));
        }
        own.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }
}

#[async_trait]
impl NativePrograms for NativeRunner {
    fn has(&self, watch: &Watch, name: &str, is_needed: bool) -> bool {
        if !is_needed && !watch.grant.starts_programs() {
            return false;
        }
        let checked = self.check(&watch.grant, name);
        checked.map_err(|denial| denial.filter(|_| is_needed).map(|denial| watch.hook.denied(denial))).is_ok()
    }

    fn takes(&self, watch: &Watch, line: &CommandLine) -> bool {
        let (grant, Some(written)) = (&*watch.grant, line.arguments.first()) else { return false };
        if self.purpose != Purpose::Skill {
            return true;
        }
        if !grant.starts_programs() && self.skill.dependencies.programs.is_empty() {
            return false;
        }
        // The sandbox's shell finds out what a path leads to, and starts that by its name.
        let bare = ["/usr/bin/", "/bin/", "/usr/local/bin/"].iter().find_map(|folder| written.strip_prefix(folder));
        let Ok(name) = bare.unwrap_or(written).parse::<ProgramName>() else { return false };
        let language = Language::of_program(name.as_str());
        match name.as_str() {
            // A function's tools were read in the sandbox, and are called there.
            _ if line.is_first && matches!(self.skill.kind(), SkillKind::Functions(_)) => false,
            "python3" | "node" => {
                self.needs_native_interpreter(watch, line, language) && self.check(grant, name.as_str()).is_ok()
            }
            own if language != Language::Shell || self.interpreters.shell.provides.lines().any(|it| it == own) => {
                self.replaces_own_command(grant, line, &name) && self.check(grant, own).is_ok()
            }
            other => self.check(grant, other).is_ok(),
        }
    }

    fn answer_install(&self, watch: &Watch, arguments: &[String]) -> Option<Result<String, String>> {
        installs::answer(&self.skill, watch, arguments)
    }

    async fn run(&self, watch: &Arc<Watch>, mut process: Process) -> Result<Exit, String> {
        let (grant, written) = (&watch.grant, process.arguments[0].to_string_lossy().into_owned());
        let base = written.rsplit('/').next().unwrap_or_default();
        let mut programs: Vec<_> =
            grant.programs().iter().filter_map(|name| locate(name.as_str(), grant.toolchains())).collect();
        if self.purpose == Purpose::Skill {
            let argv = process.arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
            watch.hook.after(&Effect::Command { argv, folder: process.folder.clone(), network: false });
            process.arguments[0] = base.parse().map_or(base.into(), |name: ProgramName| name.to_string().into());
        } else if !written.contains('/') {
            let missing = || format!("there is no such program; {}", how_to_install(&written));
            programs.push(locate(&written, grant.toolchains()).ok_or_else(missing)?);
        }
        process.environment.extend(Self::variables(watch, &process.arguments, &process.environment));
        let packages = &self.skill.dependencies.native_python;
        let lacks_packages = process.arguments[0] == "python3"
            && !packages.wanted.is_empty()
            && packages.digest.is_none()
            && !packages.is_incomplete;
        let exit = self.compartment.run(watch, process, programs).await.map_err(|error| error.to_string())?;
        if lacks_packages && exit.code != 0 {
            let remedy = format!("skillcell grant {} --allow-run python3", self.skill.name);
            let rule = "they are fetched once python3 is granted for more than one call";
            watch.hook.denied(grant.deny("use its packages on the machine's Python", rule, Some(remedy)));
        }
        Ok(Exit { refusal: exit.refusal.filter(|_| self.purpose != Purpose::Check), ..exit })
    }
}
