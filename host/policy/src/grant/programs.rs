//! A grant's decisions on native programs.

use std::path::PathBuf;

use skillcell_format::{HostPattern, NetRule, ProgramName};

use super::Grant;
use crate::{Denial, Mandate};

impl Grant {
    /// Whether the call may start any native program.
    pub fn starts_programs(&self) -> bool {
        !self.programs.is_empty() || self.runs_anything()
    }

    /// The native programs that it was granted by name.
    pub fn programs(&self) -> &[ProgramName] {
        &self.programs
    }

    /// Whether it may start the program of this name.
    pub fn may_run(&self, name: &str) -> bool {
        self.runs_anything() || self.programs.iter().any(|own| own.as_str() == name)
    }

    /// Allows starting a program, or says why not.
    pub fn check_run(&self, name: &ProgramName) -> Result<(), Denial> {
        let attempt = format!("run {name}");
        match self.mandated_commands {
            _ if self.may_run(name.as_str()) => Ok(()),
            Some(false) => Err(self.deny(attempt, Mandate::RULE, None)),
            _ if self.skill_programs.contains(name) => Err(self.deny_by_tool(&attempt)),
            _ => {
                let granted: Vec<_> = self.programs.iter().map(ProgramName::to_string).collect();
                Err(self.deny_as_ungranted(&attempt, &granted, "--allow-run", name.as_str()))
            }
        }
    }

    /// Whether the native program takes the place of the sandbox's own of that name, even where that would do.
    pub fn prefers_native(&self, name: &ProgramName) -> bool {
        self.programs.contains(name) && self.chosen_programs.contains(name)
    }

    /// The folders that its native programs may be run from, besides the system's.
    pub fn toolchains(&self) -> &[PathBuf] {
        &self.toolchains
    }

    /// The hosts that its rules for requests speak of.
    pub fn hosts(&self) -> impl Iterator<Item = &HostPattern> {
        self.naming_rules().map(NetRule::host)
    }
}
