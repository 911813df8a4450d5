//! One step of a journal: what is at a path now, and what undo or redo would put there.

use std::path::Path;

use serde::{Deserialize, Serialize};
use skillcell_policy::Effect;

use super::kept::Kept;

/// Undoing a step exchanges what is at its path with what is kept, and so does redoing it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Step {
    /// What the call did.
    pub(super) effect: Effect,
    pub(super) is_undone: bool,
    /// What the next exchange puts at the path.
    pub(super) kept: Kept,
    /// The mark of what should be at the path now, or `None` if nothing should.
    pub(super) mark: Option<String>,
    /// The mode that it should have. Any other was the user's choice, and stays.
    pub(super) mode: Option<u32>,
    pub(super) kind: StepKind,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum StepKind {
    /// The whole entry is exchanged.
    Exchange,
    /// What has this mark was moved to the path. The step's other fields are about what it replaced there.
    Move { moved: Option<String> },
    /// The file grew from this length by the bytes in the file `added`, beside the journal. A copy of its earlier
    /// content is kept only if it was small.
    Append { length: u64, added: String },
    /// The next exchange gives the path this mode.
    Mode { other: u32 },
}

impl Step {
    pub(super) fn new(effect: Effect, kind: StepKind, kept: Kept) -> Self {
        Self { effect, is_undone: false, kept, mark: None, mode: None, kind }
    }

    /// The path whose entry it changes.
    pub(super) fn path(&self) -> &Path {
        self.effect.paths().pop().unwrap_or(Path::new(""))
    }

    /// Whether it has come to nothing, as the creation of a file does when the same call deletes that file.
    pub(super) fn is_void(&self) -> bool {
        self.kind == StepKind::Exchange && self.kept == Kept::Nothing && self.mark.is_none()
    }

    pub(super) fn voided(&self) -> Self {
        Self::new(self.effect.clone(), StepKind::Exchange, Kept::Nothing)
    }

    /// The files beside the journal that it needs.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        let added = match &self.kind {
            StepKind::Append { added, .. } => Some(added.as_str()),
            _ => None,
        };
        self.kept.file().into_iter().chain(added)
    }
}
