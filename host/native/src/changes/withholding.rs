//! Saves the rest of a running program's changes when some cannot be made. A program that has ended can be run again, so it
//! loses all of them. An agent cannot, and one pause may hold minutes of its work.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use skillcell_policy::{Denial, Grant};

use super::{Action, Change, has_same_bytes, is_delete};

const DEPENDS: &str = "it may belong with a change that was not made";

fn git_folder(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| folder.ends_with(".git"))
}

/// Whether a path is one of git's locks, which belongs to the process that made it and stays on its side of the overlay.
pub(crate) fn is_git_lock(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "lock") && git_folder(path).is_some()
}

/// Whether `path` is the file `name` that git keeps for each of a repository's work trees.
fn is_of_work_tree(path: &Path, name: &str) -> bool {
    let Some((folder, parent)) = git_folder(path).zip(path.parent()) else { return false };
    path.ends_with(name) && (parent == folder || parent.parent() == Some(&folder.join("worktrees")))
}

/// The changes that are stale, once git's index is settled.
///
/// A mere `git status` writes the index, and editors run that all the time. So a stale index is dropped if it stages the
/// same as the user's. It takes the place of the user's if the program has changed more of that repository, unless the user
/// has committed since.
pub(super) fn conflicts(
    changes: &mut Vec<Change>,
    is_stale: impl Fn(&Change) -> bool,
    stages_the_same: impl Fn(&Path, &Path) -> bool,
) -> Vec<&Change> {
    let is_index = |change: &Change| is_of_work_tree(&change.path, "index");
    changes.retain(|change| match &change.action {
        _ if !is_index(change) || !is_stale(change) => true,
        Action::Write { draft, .. } => !stages_the_same(&change.path, draft),
        action => !matches!(action, Action::Touch { .. }),
    });
    let others = changes.iter().filter(|change| !is_index(change));
    let worked_on: HashSet<_> = others.filter_map(|change| git_folder(&change.path)).collect();
    let prevails = |change: &Change| {
        let Action::Write { modified, .. } = change.action else { return false };
        let last_commit = || change.path.with_file_name("logs/HEAD").metadata().and_then(|log| log.modified());
        is_index(change)
            && git_folder(&change.path).is_some_and(|folder| worked_on.contains(folder))
            && !last_commit().is_ok_and(|time| time > modified)
    };
    changes.iter().filter(|change| is_stale(change) && !prevails(change)).collect()
}

/// Takes out the changes at and below the paths `withheld`, and those that would lose a file or break a repository without
/// them. Returns denials for the latter. `changes` are sorted by path.
pub(super) fn take_out(changes: &mut Vec<Change>, withheld: &BTreeSet<PathBuf>, grant: &Grant) -> Vec<Denial> {
    let mut held = Held::default();
    let is_withheld = |change: &mut Change| change.path.ancestors().any(|path| withheld.contains(path));
    changes.extract_if(.., is_withheld).for_each(|change| held.add(change));
    let (mut denials, mut reported) = (Vec::new(), HashSet::new());
    // What is held back can in turn be the only copy of another file.
    let mut may_be_more = !held.paths.is_empty();
    while std::mem::take(&mut may_be_more) {
        for change in std::mem::take(changes) {
            let Some(attempt) = held.hinders(&change) else {
                changes.push(change);
                continue;
            };
            let is_below_held = change.path.ancestors().skip(1).any(|path| held.paths.contains(path));
            if !is_below_held && reported.insert(attempt.clone()) {
                denials.push(grant.deny(attempt, DEPENDS, None));
            }
            held.add(change);
            may_be_more = true;
        }
    }
    denials
}

/// What is known of the changes that are not made.
#[derive(Default)]
struct Held {
    paths: BTreeSet<PathBuf>,
    /// The git folders that they are in.
    repositories: HashSet<PathBuf>,
    /// The files that they would have written, by size.
    drafts: HashMap<u64, Vec<PathBuf>>,
    /// Whether one is a stash or a switch of branches, which takes the user's work out of the work tree.
    moves_work_tree: bool,
}

impl Held {
    fn add(&mut self, change: Change) {
        if let Some(folder) = git_folder(&change.path) {
            let is_stash = ["refs/stash", "logs/refs/stash", "reftable"].map(|name| folder.join(name));
            self.moves_work_tree |= is_stash.iter().any(|path| change.path.starts_with(path))
                || (change.was.is_some() && is_of_work_tree(&change.path, "HEAD"));
            self.repositories.insert(folder.to_owned());
        }
        if let Action::Write { draft, .. } = change.action {
            self.drafts.entry(size(&draft)).or_default().push(draft);
        }
        self.paths.insert(change.path);
    }

    /// The attempt to deny, if `change` may not be made without these.
    fn hinders(&self, change: &Change) -> Option<String> {
        let path = &*change.path;
        if let Some(folder) = path.ancestors().find(|folder| self.repositories.contains(*folder)) {
            // New objects harm no repository that is there, and `git fsck` finds the program's commits among them.
            let is_new_object = !is_delete(change) && path.starts_with(folder.join("objects")) && folder.exists();
            return (!is_new_object).then(|| format!("change the repository in {}", folder.display()));
        }
        if self.moves_work_tree {
            return Some("change the files that git has stashed or checked out".to_owned());
        }
        // A file that is deleted or replaced may have been moved to a path that is not written.
        let may_be_moved = match change.action {
            _ if git_folder(path).is_some() => false,
            Action::Delete { .. } => {
                let next = self.paths.range(path.to_owned()..).next();
                !self.drafts.is_empty() || next.is_some_and(|held| held.starts_with(path))
            }
            Action::Write { .. } => {
                let drafts = self.drafts.get(&size(path)).filter(|_| size(path) > 0);
                drafts.into_iter().flatten().any(|draft| has_same_bytes(draft, path))
            }
            _ => false,
        };
        (may_be_moved || path.ancestors().any(|path| self.paths.contains(path))).then(|| change.effect().to_string())
    }
}

fn size(file: &Path) -> u64 {
    file.symlink_metadata().map_or(0, |found| found.len())
}
