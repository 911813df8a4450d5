//! Whether each of a skill's scripts will run, and on which engine.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skillcell_format::Language;
use skillcell_scanner::Needs;

/// One script, and what it needs that the sandbox does not have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScriptStatus {
    /// Its path in the skill.
    pub path: String,
    /// Its runtime.
    pub language: Language,
    /// The modules without which it cannot start in the sandbox.
    pub lacks: Vec<String>,
    /// The modules and programs that only parts of it use.
    pub parts_lack: Vec<String>,
    /// If it is for a native interpreter, the modules without which it cannot start there either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native_lacks: Option<Vec<String>>,
}

/// The names that the runtimes have.
#[derive(Debug)]
pub struct Provided<'a> {
    /// The modules of the sandbox's Python: the standard ones, and the skill's packages.
    pub python: BTreeSet<&'a str>,
    /// The same for its JavaScript.
    pub javascript: BTreeSet<&'a str>,
    /// The sandbox's commands.
    pub shell: BTreeSet<&'a str>,
    /// The further modules that a native Python has.
    pub native_python: BTreeSet<&'a str>,
    /// The further modules that a native Node has.
    pub native_javascript: BTreeSet<&'a str>,
}

impl Provided<'_> {
    fn of(&self, language: Language) -> [&BTreeSet<&str>; 2] {
        match language {
            Language::Python => [&self.python, &self.native_python],
            _ => [&self.javascript, &self.native_javascript],
        }
    }

    /// Whether a native interpreter can do something for a script that the sandbox cannot.
    pub fn prefers_native(&self, script: &Needs) -> bool {
        let [sandbox, native] = self.of(script.language);
        script.uses_system || script.imports.keys().any(|name| !sandbox.contains(&**name) && native.contains(&**name))
    }

    /// The modules that a script needs to start, or else those that only parts of it need, and that the sandbox lacks.
    pub fn missing<'a>(&'a self, script: &'a Needs, at_start: bool) -> impl Iterator<Item = String> + 'a {
        let [sandbox, _] = self.of(script.language);
        let is_missing =
            move |(name, is_required): &(&String, &bool)| **is_required == at_start && !sandbox.contains(name.as_str());
        script.imports.iter().filter(is_missing).map(|(name, _)| name.clone())
    }

    /// The modules that only parts of a script need, and that neither engine has.
    pub fn missing_on_both<'a>(&'a self, script: &'a Needs) -> impl Iterator<Item = String> + 'a {
        let [_, native] = self.of(script.language);
        self.missing(script, false).filter(|name| !native.contains(&**name))
    }

    /// The programs that a script starts, and that the sandbox does not have.
    pub fn missing_programs<'a>(&'a self, script: &'a Needs) -> impl Iterator<Item = &'a String> {
        script
            .programs
            .iter()
            .filter(|name| Language::of_program(name) == Language::Shell && !self.shell.contains(name.as_str()))
    }
}

/// The status of each script that is there to be run, and not only imported by another.
pub fn statuses(scripts: &[Needs], provided: &Provided) -> Vec<ScriptStatus> {
    let status = |script: &Needs| {
        let [_, native] = provided.of(script.language);
        let native_lacks = || provided.missing(script, true).filter(|name| !native.contains(&**name)).collect();
        ScriptStatus {
            path: script.path.clone(),
            language: script.language,
            lacks: provided.missing(script, true).collect(),
            parts_lack: provided.missing(script, false).chain(provided.missing_programs(script).cloned()).collect(),
            native_lacks: provided.prefers_native(script).then(native_lacks),
        }
    };
    scripts.iter().filter(|script| script.is_entry).map(status).collect()
}
