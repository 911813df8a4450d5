//! Finds the moves that belong to a command's held changes, takes them back, and makes them again after a yes.
//!
//! Holding only the runs-later end of a move would take the user's file out of the workspace, or split a folder.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use skillcell_policy::{Gate, Gates};

use super::{HeldChange, tree};
use crate::git;
use crate::rules::Access;
use crate::survey::{Kind, Survey, TreeEntry};

#[derive(Clone, Debug, PartialEq)]
struct Move {
    from: PathBuf,
    to: PathBuf,
    /// Whether the command also changed the file.
    is_edited: bool,
}

/// Each list has a folder before what is in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Moves {
    /// The folders that carried runs-later files with them.
    folders: Vec<Move>,
    /// The files, links and folders that went from an ordinary path to a held one.
    into_held: Vec<Move>,
}

impl Moves {
    pub fn find(before: &Survey, now: &Survey, changed: &BTreeSet<PathBuf>, gates: &Gates) -> Self {
        let mut moves = Self::default();
        if changed.is_empty() {
            return moves;
        }
        let earlier: HashMap<_, _> = before.0.iter().map(|entry| (entry.stamp.lineage(), entry)).collect();
        // Git has recorded a work tree's move or removal, so nothing goes back into one that is gone.
        let gone: Vec<_> = git::linked_checkouts(before).map(|top| &top.path).filter(|top| !top.exists()).collect();
        let is_held = |path: &Path| path.ancestors().any(|above| changed.contains(above));
        let has_held =
            |folder: &Path| changed.range(folder.to_owned()..).next().is_some_and(|path| path.starts_with(folder));
        let gate_index = gates.gate_index_from(Gate::RunsLater);
        // Moving `gh` back to `.github` would put whatever the command wrote in `gh/workflows` behind the gate.
        let would_be_gated = |entry: &TreeEntry, from: &Path, to: &Path| {
            let Ok(name) = entry.path.strip_prefix(to) else {
                return false;
            };
            let back = from.join(name);
            let is_gated = || match entry.kind {
                Kind::Folder => gate_index.catches(&back) && gates.on(&back).is_some(),
                // Nor may it stand where a copy is put back, or where the folder of one must be.
                _ if has_held(&back) => true,
                Kind::Link => gates.concerns(&back),
                _ => gate_index.catches(&back) && gates.on(&back).is_some(),
            };
            entry.access == Access::Open && !entry.is_in_git && is_gated() && !is_held(&entry.path)
        };
        for entry in &now.0 {
            let Some(was) = earlier.get(&entry.stamp.lineage()).filter(|was| was.path != entry.path) else {
                continue;
            };
            let (from, to) = (&was.path, &entry.path);
            let content = |entry: &TreeEntry| (entry.stamp.size, entry.stamp.modified, entry.stamp.mode);
            let is_edited = entry.kind != Kind::Folder && content(was) != content(entry);
            // With no time of creation, an edited file cannot be told from a new one that has the same inode.
            if was.kind != entry.kind || is_held(from) || (is_edited && entry.stamp.created.is_none()) {
                continue;
            }
            if gone.iter().any(|top| from.starts_with(top)) {
                continue;
            }
            let found = || Move { from: from.clone(), to: to.clone(), is_edited };
            if is_held(to) {
                moves.into_held.push(found());
            } else if entry.kind == Kind::Folder
                && (has_held(to) || has_held(from))
                && !moves
                    .folders
                    .iter()
                    .any(|outer| to.strip_prefix(&outer.to).is_ok_and(|it| outer.from.join(it) == *from))
                && gates.on(from).is_none()
                && !now.0.iter().any(|inner| would_be_gated(inner, from, to))
            {
                moves.folders.push(found());
            }
        }
        // A folder that went back into another moved one would travel on with it, to a path that was not checked.
        let ends: HashSet<_> = moves.folders.iter().map(|moved| moved.to.clone()).collect();
        moves.folders.retain(|moved| !moved.from.ancestors().any(|above| ends.contains(above)));
        moves
    }

    pub fn is_empty(&self) -> bool {
        self.folders.is_empty() && self.into_held.is_empty()
    }

    /// Takes back each move whose first path is still free, and forgets the others. `changes` are out of the workspace.
    pub fn take_back(&mut self, changes: &[HeldChange]) {
        let can_return = |to: &Path| is_free(to) && tree::open_folder_of(to).is_ok();
        self.folders.reverse();
        self.folders.retain(|Move { from, to, .. }| can_return(from) && fs::rename(to, from).is_ok());
        self.folders.reverse();
        // The held file is what a yes applies, so the user's goes back as a copy.
        self.into_held.retain(|Move { from, to, .. }| {
            can_return(from) && made_at(changes, to).is_some_and(|made| tree::copy_one(&made, from).is_ok())
        });
    }

    /// A path of the moves that is no longer as [`Self::take_back`] left it.
    pub fn changed_since(&self, changes: &[HeldChange]) -> Option<&Path> {
        let is_folder = |path: &Path| path.is_dir() && !path.ancestors().any(Path::is_symlink);
        let is_same = |Move { from, to, .. }: &Move| {
            made_at(changes, to).is_some_and(|made| match is_folder(&made) {
                true => is_folder(from),
                false => tree::is_same(&made, from),
            })
        };
        let file = self.into_held.iter().find(|moved| !is_same(moved));
        let folder = || self.folders.iter().find(|moved| !is_folder(&moved.from) || !is_free(&moved.to));
        file.or_else(folder).map(|moved| moved.from.as_path())
    }

    /// Empties the paths that the moves started from. The caller then puts the held files in place.
    pub fn make_again(&self) -> io::Result<()> {
        for Move { from, .. } in self.into_held.iter().rev() {
            match from.symlink_metadata()?.is_dir() {
                // It stays if someone has put something in it since.
                true => drop(fs::remove_dir(from)),
                false => fs::remove_file(from)?,
            }
        }
        self.folders
            .iter()
            .try_for_each(|Move { from, to, .. }| tree::open_folder_of(to).and_then(|()| fs::rename(from, to)))
    }

    /// Whether a path is at or below an end of one of the moves.
    pub fn touches(&self) -> impl Fn(&Path) -> bool + '_ {
        let files = self.into_held.iter().map(|moved| &moved.from);
        let ends: HashSet<_> =
            self.folders.iter().flat_map(|moved| [&moved.from, &moved.to]).chain(files).map(PathBuf::as_path).collect();
        move |path| path.ancestors().any(|above| ends.contains(above))
    }

    /// The paths that came back as copies, and hold what they held before.
    pub fn unedited(&self) -> impl Iterator<Item = &Path> {
        self.into_held.iter().filter(|moved| !moved.is_edited).map(|moved| moved.from.as_path())
    }

    /// The topmost moves, each as the path that it started from and the path that it led to.
    pub fn topmost(&self) -> Vec<(&Path, &Path)> {
        let all = || self.folders.iter().chain(&self.into_held).map(|moved| (moved.from.as_path(), moved.to.as_path()));
        let starts: HashSet<_> = all().map(|(from, _)| from).collect();
        all().filter(|(from, _)| !from.ancestors().skip(1).any(|above| starts.contains(above))).collect()
    }
}

/// Whether nothing is at `path`, and no link is on the way to it.
fn is_free(path: &Path) -> bool {
    path.symlink_metadata().is_err() && !path.ancestors().any(Path::is_symlink)
}

/// Where what the command left at `path` is kept.
fn made_at(changes: &[HeldChange], path: &Path) -> Option<PathBuf> {
    let change = changes[..changes.partition_point(|change| change.path.as_path() <= path)].last()?;
    Some(change.made.as_ref()?.components().chain(path.strip_prefix(&change.path).ok()?.components()).collect())
}
