//! Saves the rest of a running program's changes when some cannot be made. A program that has ended can be run again, so it
//! loses all of them. An agent cannot, and one pause may hold minutes of its work.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use skillcell_policy::{Denial, Grant};

use super::{Action, Change, Version, has_same_bytes, is_delete};
use crate::git::{Stager, git_folder, is_of_work_tree, small_text};

const DEPENDS: &str = "it may belong with a change that was not made";

/// The changes that are stale, once each index is settled. The program's is dropped if only the user has staged something,
/// and takes the place of the user's if only the program has.
pub(super) fn conflicts(
    changes: &mut Vec<Change>,
    is_stale: impl Fn(&Change) -> bool,
    stager: impl Fn(&Path, &Path) -> Stager,
) -> Vec<&Change> {
    let mut stale = HashSet::new();
    changes.retain_mut(|change| {
        if !is_stale(change) {
            return true;
        }
        change.was = Version::at(&change.path);
        let stager = match &change.action {
            _ if !is_of_work_tree(&change.path, "index") => Stager::Both,
            Action::Write { draft, .. } => stager(&change.path, draft),
            Action::Touch { .. } => Stager::User,
            _ => Stager::Both,
        };
        stale.extend((stager == Stager::Both).then(|| change.path.clone()));
        stager != Stager::User
    });
    changes.iter().filter(|change| stale.contains(&change.path)).collect()
}

/// If `change` is to git's list of stashes, their commits before it and after it.
fn stashes(change: &Change) -> Option<[HashSet<String>; 2]> {
    let draft = if let Action::Write { draft, .. } = &change.action { Some(&**draft) } else { None };
    let commits = |file: Option<&Path>| {
        let list = file.and_then(small_text).unwrap_or_default();
        list.lines().filter_map(|line| line.split(' ').nth(1)).map(str::to_owned).collect()
    };
    change.path.ends_with(".git/logs/refs/stash").then(|| [Some(&*change.path), draft].map(commits))
}

/// Whether a change belongs to a new stash or a switch of branches, which takes the user's work out of the work tree.
fn moves_work_tree(change: &Change) -> bool {
    stashes(change).is_some_and(|[before, after]| !after.is_subset(&before))
        || git_folder(&change.path).is_some_and(|folder| change.path.starts_with(folder.join("reftable")))
        || (change.was.is_some() && is_of_work_tree(&change.path, "HEAD"))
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
    /// Whether one belongs to a new stash or a switch of branches.
    moves_work_tree: bool,
}

impl Held {
    fn add(&mut self, change: Change) {
        self.moves_work_tree |= moves_work_tree(&change);
        self.repositories.extend(git_folder(&change.path).map(Path::to_owned));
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
        // A stash that is dropped may be the only copy of what is not written.
        if stashes(change).is_some_and(|[before, after]| !before.is_subset(&after)) {
            return Some("drop a stash".to_owned());
        }
        if self.moves_work_tree && change.was.is_some() {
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
