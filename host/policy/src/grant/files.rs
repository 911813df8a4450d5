//! A grant's decisions on paths. Each takes an absolute path with no `.` or `..`.

use std::path::{Path, PathBuf};

use super::Grant;
use crate::{Denial, Gate, GateIndex, Mandate, Mode};

/// How much of a path a guest may see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// It looks absent.
    None,
    /// A folder on the way to the workspace or to something granted: it shows only that way.
    Passage,
    /// It may be read.
    Full,
}

fn covers(roots: &[PathBuf], path: &Path) -> bool {
    roots.iter().any(|root| path.starts_with(root))
}

impl Grant {
    /// How much of `path` the guest may see.
    pub fn sight(&self, path: &Path) -> Sight {
        let mut destinations = self.paths.read.iter().chain([&self.workspace]);
        if covers(&self.paths.read, path) && !self.gates.hides(path) {
            Sight::Full
        } else if destinations.any(|root| root.starts_with(path) && (root != path || *root == self.workspace)) {
            Sight::Passage
        } else {
            Sight::None
        }
    }

    /// The files and folders at and below which the call may read, as far as no gate closes them.
    pub fn readable(&self) -> &[PathBuf] {
        &self.paths.read
    }

    /// Those at and below which its rules let it write.
    pub fn writable(&self) -> &[PathBuf] {
        &self.paths.write
    }

    /// Whether a mandate bounds the call.
    pub fn has_mandate(&self) -> bool {
        self.mandated_paths.is_some()
    }

    /// Picks out the entries of a folder in full sight that may be out of sight themselves.
    pub fn gate_index(&self) -> GateIndex {
        self.gates.gate_index_from(Gate::Hidden)
    }

    /// How much the guest may see of a path in its own package, where an author may have left a `.env`.
    pub fn sight_in_package(&self, path: &Path) -> Sight {
        if self.gates.hides(path) { Sight::None } else { Sight::Full }
    }

    /// Allows reading `path`, or says why not.
    pub fn check_read(&self, path: &Path) -> Result<(), Denial> {
        let attempt = || format!("read {}", path.display());
        self.check_gates(path, Gate::Hidden, attempt)?;
        match (covers(&self.paths.read, path), covers(&self.skill_paths.read, path)) {
            (true, _) => Ok(()),
            _ if self.is_past_mandate(path) => Err(self.deny(attempt(), Mandate::RULE, None)),
            (false, true) => Err(self.deny_by_tool(&attempt())),
            (false, false) => Err(self.deny_path(&attempt(), &self.paths.read, "--allow-read", path)),
        }
    }

    /// Allows creating, changing, moving or deleting `path`, or says why not.
    pub fn check_write(&self, path: &Path) -> Result<(), Denial> {
        self.check_write_gates(path)?;
        self.check_write_rules(path)
    }

    /// The rules and the mode alone, for a caller that has dealt with the gates.
    pub fn check_write_rules(&self, path: &Path) -> Result<(), Denial> {
        let attempt = || format!("write {}", path.display());
        match (covers(&self.paths.write, path), covers(&self.skill_paths.write, path)) {
            (true, _) if self.mode == Mode::Plan => Err(self.deny_by_mode(&attempt())),
            (true, _) => Ok(()),
            _ if self.is_past_mandate(path) => Err(self.deny(attempt(), Mandate::RULE, None)),
            (false, true) => Err(self.deny_by_tool(&attempt())),
            (false, false) => Err(self.deny_path(&attempt(), &self.paths.write, "--allow-write", path)),
        }
    }

    /// Whether there is any path that the call may change.
    pub fn can_write_files(&self) -> bool {
        self.mode != Mode::Plan && !self.paths.write.is_empty()
    }

    /// Like [`Grant::check_write`], but a missing folder on the way to a writable one may be made too.
    pub fn check_create_folder(&self, path: &Path) -> Result<(), Denial> {
        let root = self.paths.write.iter().find(|root| root.starts_with(path));
        self.check_write(root.map_or(path, PathBuf::as_path))
    }

    /// The gates alone, for the name of a link through which a file is written.
    pub fn check_write_gates(&self, path: &Path) -> Result<(), Denial> {
        self.check_gates(path, Gate::ReadOnly, || format!("write {}", path.display()))
    }

    /// Whether a third party may be directing the call, so that a person is asked before it writes what later runs.
    pub fn is_third_partys(&self) -> bool {
        self.third_party
    }

    /// Whether a person is asked before this skill writes `path`.
    pub fn runs_later(&self, path: &Path) -> bool {
        self.third_party && self.gates.on(path).is_some()
    }

    fn is_past_mandate(&self, path: &Path) -> bool {
        self.mandated_paths.as_ref().is_some_and(|roots| !covers(roots, path))
    }

    fn check_gates(&self, path: &Path, mildest: Gate, attempt: impl Fn() -> String) -> Result<(), Denial> {
        let Some((gate, pattern)) = self.gates.on(path).filter(|(gate, _)| *gate >= mildest) else {
            return Ok(());
        };
        let remedy = self.gates.remedy(path);
        Err(match gate {
            Gate::OwnState => self.deny(attempt(), "gate: Skillcell's own state is closed to every skill", None),
            Gate::Hidden => self.deny(attempt(), format!("gate: `{pattern}` is hidden from every skill"), Some(remedy)),
            _ => self.deny(attempt(), format!("gate: `{pattern}` is read-only for every skill"), Some(remedy)),
        })
    }

    fn deny_path(&self, attempt: &str, granted: &[PathBuf], flag: &str, path: &Path) -> Denial {
        let granted: Vec<_> = granted.iter().map(|root| root.display().to_string()).collect();
        self.deny_as_ungranted(attempt, &granted, flag, &path.to_string_lossy())
    }
}
