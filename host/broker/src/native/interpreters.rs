//! Chooses between the sandbox's Python or JavaScript and the machine's. All that the sandbox can run stays there.

use std::path::Path;

use skillcell_engine::{CommandLine, Watch, skill_folder};
use skillcell_format::{Language, ProgramName};
use skillcell_library::dependencies::Needs;
use skillcell_library::{Provided, npm, python};

use super::NativeRunner;
use crate::Interpreters;

/// The standard modules that listen on a port or make an environment when they are run with `-m`.
const NATIVE_MAIN_MODULES: [&str; 3] = ["http.server", "venv", "ensurepip"];

/// What an interpreter's command line runs.
enum Code<'a> {
    Text(&'a str),
    Module(&'a str),
    File(&'a str),
    /// It reads its code from standard input, or only tells its version.
    Unseen,
}

impl<'a> Code<'a> {
    fn of(language: Language, arguments: &'a [String]) -> Self {
        let mut words = arguments.iter().skip(1).map(String::as_str);
        while let Some(word) = words.next() {
            match (language, word) {
                (Language::Python, "-c") | (Language::JavaScript, "-e" | "-p" | "--eval" | "--print") => {
                    return words.next().map_or(Self::Unseen, Self::Text);
                }
                (Language::Python, "-m") => return words.next().map_or(Self::Unseen, Self::Module),
                (Language::Python, "-W" | "-X") | (Language::JavaScript, "-r" | "--require" | "--import") => {
                    _ = words.next()
                }
                (_, "-") => break,
                (_, option) if option.starts_with('-') => {}
                (_, file) => return Self::File(file),
            }
        }
        Self::Unseen
    }
}

impl Interpreters {
    /// The modules and commands that each engine has for a skill with no packages.
    pub fn provided(&self) -> Provided<'_> {
        Provided {
            python: self.python.file("provides.txt").lines().collect(),
            javascript: self.javascript.provides.lines().collect(),
            shell: self.shell.provides.lines().collect(),
            native_python: python::NATIVE_STANDARD_MODULES.into(),
            native_javascript: npm::NATIVE_STANDARD_MODULES.into(),
        }
    }
}

impl NativeRunner {
    /// If the code cannot start without a native interpreter that is not granted, the hook is told what would allow it.
    pub(super) fn needs_native_interpreter(&self, watch: &Watch, line: &CommandLine, language: Language) -> bool {
        let (grant, interpreter) = (&watch.grant, ProgramName::of(language));
        let is_granted = grant.may_run(interpreter.as_str());
        if grant.prefers_native(&interpreter)
            || !(is_granted || self.skill.dependencies.programs.contains(&interpreter))
        {
            return is_granted;
        }
        let skill = skill_folder(grant);
        let read_from =
            |folder: &Path, file: &str| [folder, &skill].iter().find_map(|it| (line.read)(it.join(file).to_str()?));
        let of_text =
            |text: &str, folder: &Path| self.judge(&Needs::of_text(language, text, |file| read_from(folder, file)));
        let here = Path::new(line.folder);
        let (is_better, is_required) = match Code::of(language, line.arguments) {
            Code::Text(text) => of_text(text, here),
            Code::Module(name) if NATIVE_MAIN_MODULES.contains(&name) => (true, true),
            Code::Module(name) => of_text(&format!("import {name}"), here),
            Code::File(file) => {
                let path = here.join(file);
                match self.skill.scripts.iter().find(|script| path == skill.join(&script.path)) {
                    Some(script) => {
                        (script.native_lacks.is_some(), script.native_lacks.is_some() && !script.lacks.is_empty())
                    }
                    None => (line.read)(&path.to_string_lossy())
                        .map_or((true, false), |it| of_text(&it, path.parent().unwrap_or(here))),
                }
            }
            Code::Unseen => (true, false),
        };
        if is_required {
            self.check(grant, interpreter.as_str())
                .err()
                .flatten()
                .into_iter()
                .for_each(|denial| watch.hook.denied(denial));
        }
        is_better
    }

    /// Whether code would do better on a native interpreter, and whether it cannot start in the sandbox.
    fn judge(&self, needs: &Needs) -> (bool, bool) {
        let (dependencies, mut provided) = (&self.skill.dependencies, self.interpreters.provided());
        let (native_python, packages) = (&dependencies.native_python, &dependencies.npm);
        let portable =
            packages.installed.iter().map(|(name, _)| name).filter(|name| !packages.native_modules.contains(*name));
        provided.python.extend(self.skill.python.modules.iter().map(String::as_str));
        provided.javascript.extend(portable.map(String::as_str));
        provided.native_python.extend(native_python.native_modules.iter().map(String::as_str));
        provided.native_javascript.extend(packages.native_modules.iter().map(String::as_str));
        // What neither is known to have may be the machine's or the project's, and the sandbox would fail for certain.
        let lacks = provided.missing(needs, true).next().is_some();
        (lacks || provided.prefers_native(needs), lacks && needs.language == Language::Python)
    }
}
