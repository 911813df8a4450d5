//! Keeps a command from changing, without a yes, the files that later run outside the sandbox.
//!
//! Those files are copied before the command starts. Once it is dead, whatever differs from the copy is moved out of
//! the workspace, and the copy is put back. What the command moved to such a path goes back to where it was. The
//! caller can then show the changes, and apply them.

mod baseline;
mod heartbeat;
mod held;
mod moves;
mod tree;
mod worktrees;

use std::path::{Path, PathBuf};

pub(crate) use baseline::Baseline;
pub(crate) use heartbeat::Heartbeat;
pub use held::{Held, HeldChange};
use skillcell_policy::{Gate, Gates};

use crate::rules::Access;
use crate::survey::{Kind, Survey};

/// Has a command's changes behind the runs-later gate held back.
#[derive(Clone, Copy, Debug)]
pub struct RunsLaterGuard<'a> {
    /// A private folder for this command alone, in which the copies and the held changes are kept.
    pub folder: &'a Path,
    /// The paths at and below which the command may change anything.
    pub allowed: &'a [PathBuf],
}

fn runs_later(gates: &Gates, path: &Path) -> bool {
    matches!(gates.on(path), Some((Gate::RunsLater, _)))
}

/// For each entry of the survey, whether it runs later and no stricter gate protects it.
fn mark(survey: &Survey, gates: &Gates) -> Vec<bool> {
    let (gate_index, mut marks) = (gates.gate_index_from(Gate::RunsLater), Vec::<bool>::with_capacity(survey.0.len()));
    for (index, entry) in survey.0.iter().enumerate() {
        let may_differ = index == 0 || gate_index.catches(&entry.path);
        let is_gated = if may_differ { runs_later(gates, &entry.path) } else { marks[entry.parent] };
        // `.gitea -> elsewhere` would put ungated files under gated names.
        let leads_to_gate = || entry.kind == Kind::Link && !entry.is_in_git && gates.concerns(&entry.path);
        marks.push(entry.access == Access::Open && (is_gated || leads_to_gate()));
    }
    marks
}
