//! Whether each of a skill's scripts will run in the sandbox.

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
    /// The modules without which it cannot start.
    pub lacks: Vec<String>,
    /// The modules and programs that only parts of it use.
    pub parts_lack: Vec<String>,
}

/// The names that the runtimes have.
#[derive(Debug)]
pub struct Provided<'a> {
    /// Modules: the standard ones, and the skill's packages.
    pub python: BTreeSet<&'a str>,
    /// Built-in modules.
    pub javascript: BTreeSet<&'a str>,
    /// Commands.
    pub shell: BTreeSet<&'a str>,
}

/// The status of each script that is there to be run, and not only imported by another.
pub fn statuses(scripts: &[Needs], provided: &Provided) -> Vec<ScriptStatus> {
    let status = |script: &Needs| {
        let modules = if script.language == Language::Python { &provided.python } else { &provided.javascript };
        let missing = |required: bool| {
            script
                .imports
                .iter()
                .filter(move |&(name, &is_required)| is_required == required && !modules.contains(&**name))
                .map(|(name, _)| name.clone())
        };
        let programs = script
            .programs
            .iter()
            .filter(|&name| Language::of_program(name) == Language::Shell && !provided.shell.contains(&**name));
        ScriptStatus {
            path: script.path.clone(),
            language: script.language,
            lacks: missing(true).collect(),
            parts_lack: missing(false).chain(programs.cloned()).collect(),
        }
    };
    scripts.iter().filter(|script| script.is_entry).map(status).collect()
}
