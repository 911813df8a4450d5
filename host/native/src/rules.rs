//! What a command may do to each path: the gates, less git's data and plus git's hooks.

use std::path::{Path, PathBuf};

use skillcell_policy::{Gate, GateIndex, GatePattern, Gates};

use crate::git;
use crate::survey::{Kind, TreeEntry};

/// From the most open to the most closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Open,
    ReadOnly,
    Hidden,
    /// Hidden, and not looked into: the host changes it while a command runs.
    OwnState,
}

pub(crate) struct Rules {
    gates: Gates,
    gate_index: GateIndex,
    workspace: PathBuf,
}

impl Rules {
    pub fn new(gates: &Gates, workspace: &Path) -> Self {
        let mut gates = gates.clone();
        for pattern in git::HOOK_SOURCES.iter().filter_map(|name| GatePattern::try_from(name.to_string()).ok()) {
            gates.add(Gate::ReadOnly, pattern);
        }
        Self { gate_index: gates.gate_index(), gates, workspace: workspace.to_owned() }
    }

    pub fn gates(&self) -> &Gates {
        &self.gates
    }

    /// Gates one absolute path.
    pub fn close(&mut self, gate: Gate, path: &Path) {
        // What a pattern cannot spell is left to a wildcard.
        let written = path.to_string_lossy().replace('\\', "*");
        let written = written.split('*').filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("*");
        if let Ok(pattern) = GatePattern::try_from(written) {
            self.gates.add(gate, pattern);
            self.gate_index = self.gates.gate_index();
        }
    }

    /// By the gates alone. What only runs later is open, and left to the command's guard.
    pub fn by_name(&self, path: &Path) -> Access {
        match self.gates.on(path) {
            None | Some((Gate::RunsLater, _)) => Access::Open,
            Some((Gate::ReadOnly, _)) => Access::ReadOnly,
            Some((Gate::Hidden, _)) => Access::Hidden,
            Some((Gate::OwnState, _)) => Access::OwnState,
        }
    }

    /// For something in `folder`. The gates are slow to ask, so most paths take their folder's answer.
    pub fn within(&self, folder: &TreeEntry, path: &Path, kind: Kind) -> Access {
        let is_caught = self.gate_index.catches(path);
        let may_differ = is_caught || (folder.is_in_git && folder.access == Access::Open);
        let is_open_to_git = || git::is_data(path, kind) || git::is_part_of_worktree(path, kind, &self.workspace);
        if folder.access == Access::Open && may_differ && is_open_to_git() {
            let is_only_git = || self.gates.on(path).is_some_and(|(_, pattern)| pattern.to_string() == ".git");
            if !is_caught || is_only_git() {
                return Access::Open;
            }
        }
        let access = if may_differ { self.by_name(path) } else { folder.access };
        // `.github -> elsewhere` would put ungated files under gated names.
        if access == Access::Open && kind == Kind::Link && self.gates.leads_to_closed(path) {
            return Access::ReadOnly;
        }
        access
    }
}
