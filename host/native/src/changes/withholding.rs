//! Saves the rest of a running program's changes when some cannot be made. A program that has ended can be run again, so it
//! loses all of them. An agent cannot, and one pause may hold minutes of its work.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use skillcell_policy::{Denial, Grant};

use super::{Action, Change, has_same_bytes};

const DEPENDS: &str = "it may belong with a change that was not made";

fn git_folder(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| folder.ends_with(".git"))
}

/// Whether a path is one of git's locks, which belongs to the process that made it and stays on its side of the overlay.
pub(crate) fn is_git_lock(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "lock") && git_folder(path).is_some()
}

/// The changes that are stale, once git's index is settled.
///
/// A mere `git status` writes the index, and editors run that all the time. So the program's index takes the place of the
/// user's if it has changed more of that repository, and otherwise is dropped.
pub(super) fn conflicts(changes: &mut Vec<Change>, is_stale: impl Fn(&Change) -> bool) -> Vec<&Change> {
    let is_index = |change: &Change| change.path.ends_with("index") && git_folder(&change.path).is_some();
    let others = changes.iter().filter(|change| !is_index(change));
    let worked_on: HashSet<_> = others.filter_map(|change| git_folder(&change.path).map(Path::to_owned)).collect();
    let is_worked_on = |change: &Change| git_folder(&change.path).is_some_and(|folder| worked_on.contains(folder));
    changes.retain(|change| !is_index(change) || is_worked_on(change) || !is_stale(change));
    changes.iter().filter(|change| !is_index(change) && is_stale(change)).collect()
}

/// Takes out the changes at and below the paths `withheld`, and those that would lose a file or break a repository without
/// them. Returns a denial for each of the latter. `changes` are sorted by path.
pub(super) fn take_out(changes: &mut Vec<Change>, withheld: &BTreeSet<PathBuf>, grant: &Grant) -> Vec<Denial> {
    if withheld.is_empty() {
        return Vec::new();
    }
    let is_withheld = |change: &Change| change.path.ancestors().any(|path| withheld.contains(path));
    let taken: Vec<_> = changes.extract_if(.., |change| is_withheld(change)).collect();
    let repositories: HashSet<_> = taken.iter().filter_map(|change| git_folder(&change.path)).collect();
    let drafts: Vec<_> = taken
        .iter()
        .filter_map(|change| match &change.action {
            Action::Write { draft, .. } if git_folder(&change.path).is_none() => Some(draft),
            _ => None,
        })
        .collect();
    let (mut denials, mut kept, mut reported) = (Vec::new(), HashSet::<PathBuf>::new(), HashSet::new());
    changes.retain(|change| {
        let (path, is_delete) = (&*change.path, super::is_delete(change));
        if let Some(folder) = git_folder(path).filter(|folder| repositories.contains(folder)) {
            // New objects harm nothing, and `git fsck` finds the program's commits among them.
            let is_new_object = !is_delete && path.starts_with(folder.join("objects"));
            if !is_new_object && reported.insert(folder.to_owned()) {
                denials.push(grant.deny(format!("change the repository in {}", folder.display()), DEPENDS, None));
            }
            return is_new_object;
        }
        // A file that is deleted or replaced may have been moved to a path that is withheld.
        let may_be_moved = match change.action {
            _ if git_folder(path).is_some() => false,
            Action::Delete { .. } => !drafts.is_empty() || withheld.iter().any(|it| it.starts_with(path)),
            Action::Write { .. } => drafts.iter().any(|draft| has_same_bytes(draft, path)),
            _ => false,
        };
        let is_below_kept = path.ancestors().any(|path| kept.contains(path));
        if may_be_moved && !is_below_kept {
            denials.push(grant.deny(change.effect(), DEPENDS, None));
            kept.insert(path.to_owned());
        }
        !may_be_moved && !is_below_kept
    });
    denials
}
