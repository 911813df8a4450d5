//! What a skill needs, as its files tell, and from that the status of its scripts and its native programs.

use std::collections::BTreeSet;

use skillcell_broker::Interpreters;
use skillcell_format::{Language, Package, ProgramName, Tree};
use skillcell_library::dependencies::{Dependencies, PackageRequest, PackageSet};
use skillcell_library::python::Environment;
use skillcell_library::{Provided, Record, SkillKind, npm, python, statuses};
use skillcell_scanner::{Mentions, Needs, PROGRAMS};

/// The programs whose work `skillcell install` does, those that only open something on the desktop at a job's end, and
/// Homebrew's names for commands that the sandbox has.
const NOT_NEEDED: &str =
    "apt apt-get brew choco dnf pacman pip pip3 pipx winget yum open xdg-open gawk gdate gsed gstat gtimeout";

/// The modules that a script tries for another platform's or an older interpreter's sake, and does without.
const HAVE_FALLBACKS: &str =
    "__main__ _winapi bun importlib_metadata msvcrt nt tomli typing_extensions winreg winsound";

#[derive(Debug)]
pub(crate) struct Plan {
    pub needs: Vec<Needs>,
    mentions: Mentions,
    pub python: python::Wanted,
    pub npm: npm::Wanted,
    /// The commands that the sandbox's wheels bring, which only a native Python starts.
    pub wheel_commands: BTreeSet<String>,
    interpreters: Interpreters,
}

/// How far a skill's packages have been fetched. Until they are, each is expected to bring what it usually does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Stage {
    Planned,
    /// The sandbox's Python packages and the npm packages are there.
    Fetched,
    /// So are those of the native Python, if it is granted.
    Complete,
}

impl Plan {
    /// Also resets `record` to a skill that has this plan, and nothing fetched yet.
    pub fn new(package: &Package, added: &[PackageRequest], interpreters: Interpreters, record: &mut Record) -> Self {
        // A server's code runs only on a native interpreter, with the dependencies that its own package names.
        let server = if let SkillKind::Server(request, _) = record.kind() { Some(request.clone()) } else { None };
        let (nothing, own) = (server.as_ref().and_then(|_| Tree::new("").package("").ok()), added);
        let (package, added) =
            (nothing.as_ref().unwrap_or(package), server.as_ref().map_or(added, std::slice::from_ref));
        let (mut needs, mentions) = (skillcell_scanner::needs(package), Mentions::of(package));
        for script in needs.iter_mut().filter(|script| script.language == Language::JavaScript) {
            script.is_entry &= !npm::Wanted::is_template(&script.path);
        }
        let (mut from_pypi, mut from_npm) = (Vec::new(), Vec::new());
        for request in added {
            match request {
                PackageRequest::Pypi(requirement) => from_pypi.push(requirement.clone()),
                PackageRequest::Npm(request) => from_npm.push(request.clone()),
            }
        }
        let mut python = python::Wanted::of(package, &needs, &mentions, &from_pypi, &interpreters.python);
        if server.is_some() {
            (python.for_sandbox, python.left_out) = Default::default();
        }
        let npm = npm::Wanted::of(package, &needs, &mentions, &from_npm, interpreters.javascript.provides);
        record.python = Environment {
            requirements: python.for_sandbox.clone(),
            left_out: python.left_out.clone(),
            ..Environment::default()
        };
        record.dependencies = Dependencies {
            native_python: PackageSet {
                wanted: python.all.iter().map(ToString::to_string).collect(),
                ..PackageSet::default()
            },
            npm: PackageSet {
                wanted: npm.requests.iter().map(ToString::to_string).collect(),
                left_out: npm.left_out.clone(),
                ..PackageSet::default()
            },
            ..Dependencies::default()
        };
        record.consent.packages = own.to_vec();
        let plan = Self { needs, mentions, python, npm, wheel_commands: BTreeSet::new(), interpreters };
        plan.assess(record, Stage::Planned);
        plan
    }

    /// The languages whose runtimes the skill uses.
    pub fn languages(&self) -> BTreeSet<Language> {
        let of_packages = (!self.python.for_sandbox.is_empty()).then_some(Language::Python);
        self.needs.iter().map(|script| script.language).chain(of_packages).collect()
    }

    /// Works out the status of the record's scripts, and until the user has been asked, which native programs it needs.
    pub fn assess(&self, record: &mut Record, stage: Stage) {
        let provided = self.provided(record, stage);
        let scripts = statuses(&self.needs, &provided);
        let started = self.needs.iter().flat_map(|script| provided.missing_programs(script));
        let is_known = |name: &&String| PROGRAMS.is_known(name) || PROGRAMS.is_unconfinable(name);
        let is_missing = |name: &&String| {
            Language::of_program(name) == Language::Shell && (*name == "npx" || !provided.shell.contains(name.as_str()))
        };
        let shown = self.mentions.commands.iter().filter(is_known).filter(is_missing);
        let mut names: BTreeSet<&str> = started
            .chain(shown)
            .map(String::as_str)
            .filter(|name| !NOT_NEEDED.split(' ').any(|it| it == *name))
            .collect();

        let is_run = |name: &str| {
            self.mentions.commands.contains(name) || self.needs.iter().any(|script| script.programs.contains(name))
        };
        let from_pypi: Vec<_> = self.python.all.iter().map(|requirement| requirement.name()).collect();
        let from_npm: Vec<_> = self.npm.requests.iter().map(|request| &*request.name).collect();
        let (packages, wheels) = (&record.dependencies.npm, &record.python);
        let npm_commands = if stage == Stage::Planned {
            from_npm.clone()
        } else {
            packages.commands.iter().map(String::as_str).collect()
        };
        let is_left_out = |name: &&str| wheels.left_out.iter().any(|why| why.starts_with(&format!("{name}: ")));
        let has_native_script =
            |language| scripts.iter().any(|script| script.language == language && script.native_lacks.is_some());
        let needs_python = has_native_script(Language::Python)
            || self.wheel_commands.iter().any(|name| is_run(name))
            || from_pypi.iter().any(|name| is_left_out(name) || is_run(name));
        let needs_node = has_native_script(Language::JavaScript)
            || from_npm.iter().any(|name| provided.native_javascript.contains(name))
            || npm_commands.iter().any(|name| is_run(name) && !provided.shell.contains(name));
        let implied: Vec<_> =
            names.iter().chain(&from_pypi).chain(&from_npm).flat_map(|name| PROGRAMS.started_by(name)).collect();
        // A command that a package brings needs only its interpreter.
        names.retain(|name| {
            !from_pypi.contains(name) && !npm_commands.contains(name) && !self.wheel_commands.contains(*name)
        });
        names.extend(implied.into_iter().chain(needs_python.then_some("python3")).chain(needs_node.then_some("node")));
        if let SkillKind::Server(request, _) = record.kind() {
            names.insert(request.language().program());
        }

        let (unconfinable, others): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|name| PROGRAMS.is_unconfinable(name));
        let programs: Vec<ProgramName> = others.into_iter().flat_map(str::parse).collect();
        let unconfinable = unconfinable.into_iter().map(str::to_owned).collect();
        let entries = self.needs.iter().filter(|script| script.is_entry);
        let optional = entries.flat_map(|script| provided.missing_on_both(script));
        record.dependencies.unmet = optional.filter(|name| !HAVE_FALLBACKS.split(' ').any(|it| it == name)).collect();
        record.scripts = scripts;
        if stage < Stage::Complete {
            (record.dependencies.programs, record.dependencies.unconfinable) = (programs, unconfinable);
        }
        let Dependencies { native_python, programs, .. } = &mut record.dependencies;
        programs.retain(|name| !native_python.commands.contains(name.as_str()));
    }

    fn provided<'a>(&'a self, record: &'a Record, stage: Stage) -> Provided<'a> {
        let Dependencies { native_python, npm, .. } = &record.dependencies;
        let expected = |is_wanted: fn(bool) -> bool| {
            self.python.expected.iter().filter(move |it| is_wanted(*it.1)).map(|it| it.0).collect::<Vec<_>>()
        };
        let (in_sandbox, natively) = match stage {
            Stage::Planned => (expected(|is_native| !is_native), expected(|_| true)),
            _ if native_python.digest.is_some() => {
                (record.python.modules.iter().collect(), native_python.native_modules.iter().collect())
            }
            _ => (record.python.modules.iter().collect(), expected(|_| true)),
        };
        let (packages, with_native): (Vec<_>, Vec<_>) = match stage {
            Stage::Planned => (self.npm.requests.iter().map(|it| &it.name).collect(), self.npm.native().collect()),
            _ => (npm.installed.iter().map(|(name, _)| name).collect(), npm.native_modules.iter().collect()),
        };
        let portable = packages.into_iter().filter(|name| !with_native.contains(name));
        let mut provided = self.interpreters.provided();
        provided.python.extend(in_sandbox.into_iter().map(String::as_str));
        provided.javascript.extend(portable.map(String::as_str));
        provided.native_python.extend(natively.into_iter().map(String::as_str));
        provided.native_javascript.extend(with_native.into_iter().map(String::as_str));
        provided
    }
}
