//! The differences in runs-later files that only come of adding, moving or removing a linked work tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Baseline, tree};
use crate::git;
use crate::survey::Survey;

/// Leaves those differences out of `changed`. They put nothing in the workspace that it did not hold before.
pub(super) fn exempt(changed: &mut BTreeSet<PathBuf>, baseline: &Baseline, before: &Survey, now: &Survey) {
    let repeats = |path: &Path, original: &Path| {
        let copy = baseline.copy_of(original);
        copy.symlink_metadata().is_ok() && tree::is_same(&copy, path)
    };
    changed.retain(|path| !git::in_main_worktree(path, &baseline.workspace).is_some_and(|main| repeats(path, &main)));
    for top in git::linked_checkouts(before).filter(|top| top.path.symlink_metadata().is_err()) {
        let moved = now.0.iter().find(|entry| entry.stamp.lineage() == top.stamp.lineage());
        let was_carried = |path: &Path| {
            let name = moved.and_then(|moved| path.strip_prefix(&moved.path).ok());
            name.is_some_and(|name| repeats(path, &top.path.join(name)))
        };
        changed.retain(|path| !path.starts_with(&top.path) && !was_carried(path));
    }
}
