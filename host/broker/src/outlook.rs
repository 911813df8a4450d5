//! Whether a skill will work on this machine, in one line.

use std::collections::BTreeSet;
use std::fmt;

use skillcell_format::{Language, ProgramName};
use skillcell_library::dependencies::PROGRAMS;
use skillcell_library::{Record, ScriptStatus};

use crate::Broker;

/// How much of a skill will work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Prospect {
    /// All that it is known to need is there.
    Works,
    /// Some of its scripts or steps will fail.
    Partly,
    /// None of its scripts can start.
    Cannot,
}

/// Whether a skill will work, as far as its files tell.
#[derive(Debug)]
pub struct Outlook {
    /// How much of it will.
    pub prospect: Prospect,
    /// The native programs that it may start.
    pub programs: Vec<ProgramName>,
    /// Each thing that is missing, with what would mend it.
    pub missing: Vec<String>,
}

impl fmt::Display for Outlook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (programs, missing) = (listed(&self.programs), self.missing.join("; "));
        match self.prospect {
            Prospect::Works if programs.is_empty() => write!(f, "works"),
            Prospect::Works => write!(f, "works with the native programs {programs}"),
            Prospect::Partly if programs.is_empty() => write!(f, "works in part: {missing}"),
            Prospect::Partly => write!(f, "works in part: {missing}. It can start {programs} natively"),
            Prospect::Cannot => write!(f, "cannot work: {missing}"),
        }
    }
}

impl Broker {
    /// The outlook of a skill under its present grant.
    pub fn outlook(&self, skill: &Record) -> Outlook {
        self.outlook_with(skill, &skill.consent.granted().run)
    }

    /// Its outlook if it is granted these native programs.
    pub fn outlook_with(&self, skill: &Record, granted: &[ProgramName]) -> Outlook {
        let (name, dependencies, mut missing) = (&skill.name, &skill.dependencies, Vec::new());
        let withheld: Vec<_> =
            skill.wanted_programs().into_iter().filter(|program| !granted.contains(program)).collect();
        let unconfined = (!granted.is_empty() || !withheld.is_empty()).then(|| self.unconfined()).flatten();
        let absent: Vec<_> = granted.iter().chain(&withheld).filter(|program| self.locate(program).is_none()).collect();
        if unconfined.is_some() {
            let all = listed(granted.iter().chain(&withheld));
            missing.push(format!(
                "it needs {all}, and no native program can be confined on this machine (skillcell doctor)"
            ));
        } else if !withheld.is_empty() {
            let flags: String = withheld.iter().map(|program| format!(" --allow-run {program}")).collect();
            missing.push(format!("it is not granted {} (skillcell grant {name}{flags})", listed(&withheld)));
        }
        if !absent.is_empty() && unconfined.is_none() {
            let packages: BTreeSet<_> =
                absent.iter().filter_map(|program| PROGRAMS.package_of(program.as_str())).collect();
            let advice = if packages.is_empty() {
                String::new()
            } else {
                format!(" (apt install {})", Vec::from_iter(packages).join(" "))
            };
            missing.push(format!("this machine lacks {}{advice}", listed(&absent)));
        }

        let can_run =
            |program: &ProgramName| granted.contains(program) && !absent.contains(&program) && unconfined.is_none();
        let is_stuck = |script: &&ScriptStatus| match &script.native_lacks {
            Some(lacks) if can_run(&ProgramName::of(script.language)) => !lacks.is_empty(),
            _ => !script.lacks.is_empty(),
        };
        let stuck = skill.scripts.iter().filter(is_stuck).count();
        for (language, registry) in [(Language::Python, "pypi"), (Language::JavaScript, "npm")] {
            let scripts = skill.scripts.iter().filter(|script| script.language == language);
            let modules: BTreeSet<_> =
                scripts.flat_map(|script| script.native_lacks.as_ref().unwrap_or(&script.lacks)).collect();
            if !modules.is_empty() {
                let remedy = format!("skillcell package add {name} {registry}:PACKAGE");
                missing
                    .push(format!("its scripts import {}, which none of its packages has ({remedy})", listed(modules)));
            }
        }
        if !dependencies.unmet.is_empty() {
            missing.push(format!(
                "parts of its scripts import {}, which none of its packages has",
                listed(&dependencies.unmet)
            ));
        }
        // These lines of its requirements are followed for neither engine.
        let has_unfollowed = skill.python.left_out.iter().any(|why| why.starts_with("in "));
        let sets = [&dependencies.native_python, &dependencies.npm];
        let venv = self.catalog.library.environment_folder(&dependencies.native_python);
        if sets.iter().any(|set| set.is_incomplete) || (skill.python.is_incomplete && venv.is_none()) {
            missing.push(format!("some of its packages could not be fetched (skillcell update {name})"));
        } else if venv.is_some_and(|venv| !venv.join("bin/python").exists()) {
            missing.push(format!("its packages are for a Python that is gone (skillcell update {name})"));
        } else if has_unfollowed || sets.iter().any(|set| !set.left_out.is_empty()) {
            missing.push(format!("some of its packages are left out (skillcell show {name})"));
        }
        let is_stopped = !skill.server.changed_tools.is_empty();
        if is_stopped {
            missing.push(format!("it is stopped, since it has changed its tools (skillcell update {name})"));
        }
        if !dependencies.unconfinable.is_empty() {
            missing.push(format!("no sandbox can run {}", listed(&dependencies.unconfinable)));
        }
        let prospect = match stuck {
            _ if missing.is_empty() => Prospect::Works,
            _ if is_stopped => Prospect::Cannot,
            _ if stuck > 0 && stuck == skill.scripts.len() => Prospect::Cannot,
            _ => Prospect::Partly,
        };
        Outlook { prospect, programs: granted.iter().filter(|program| can_run(program)).cloned().collect(), missing }
    }
}

pub(crate) fn listed(names: impl IntoIterator<Item = impl ToString>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ")
}
