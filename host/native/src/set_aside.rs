//! Finds what a command made at gated paths, where there was nothing to mask, and renames it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::git::{self, Git};
use crate::rules::{Access, Rules};
use crate::survey::{Identity, Kind, Survey, TreeEntry};

/// Leaves room for the suffix within the 255 bytes of a name.
const LONGEST_STEM: usize = 220;

pub(crate) struct Sweep<'a> {
    pub workspace: &'a Path,
    pub before: &'a Survey,
    pub rules: &'a Rules,
    pub git: &'a Git<'a>,
    /// Whether what was gated beforehand was masked, so that a change in it is another program's.
    pub was_confined: bool,
}

impl Sweep<'_> {
    /// Returns the workspace as it is left, and the new names.
    pub fn run(&self) -> Result<(Survey, Vec<PathBuf>), Error> {
        let after = self.survey_all()?;
        let planted = self.planted(&after);
        if planted.is_empty() {
            return Ok((after, Vec::new()));
        }
        // The deepest first, so that each is still at the path where it was found. One failure spares no other.
        let renames = planted.iter().rev().map(|(path, now)| {
            let name = now.file_name().unwrap_or_default();
            rename(path, name).map_err(|source| Error::SetAside { path: path.to_path_buf(), source })
        });
        renames.collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;
        let mut names: Vec<_> = planted.into_iter().map(|(_, now)| now).collect();
        names.sort();
        Ok((Survey::stamped(self.workspace, self.rules)?, names))
    }

    /// Reopens each folder that the command made unreadable, since that would hide what it put there.
    fn survey_all(&self) -> io::Result<Survey> {
        let unlisted = self.before.0.iter().filter(|entry| entry.is_unlisted);
        let mut tried: HashSet<_> = unlisted.map(|entry| entry.stamp.identity).collect();
        loop {
            let survey = Survey::stamped(self.workspace, self.rules)?;
            let shut = survey.0.iter().filter(|entry| entry.is_unlisted && tried.insert(entry.stamp.identity));
            if shut.filter(|entry| open_to_owner(&entry.path).is_ok()).count() == 0 {
                return Ok(survey);
            }
        }
    }

    /// Each path to rename, with the path that it has once it and its folders are renamed.
    fn planted<'s>(&self, after: &'s Survey) -> Vec<(&'s Path, PathBuf)> {
        let gated_before: HashMap<_, _> = (self.before.0.iter())
            .filter(|entry| entry.access != Access::Open || git::may_hold_orders(entry))
            .map(|entry| (place(self.before, entry), entry))
            .collect();
        let bare_before: HashSet<_> = git::bare_heads(self.before).map(|head| &head.path).collect();
        let bare_now: HashSet<_> = git::bare_heads(after).map(|head| &head.path).collect();
        let mut orphaned = self.orphaned_checkouts(after, |entry| gated_before.contains_key(&place(after, entry)));
        orphaned.extend(self.half_removed_checkouts(after));
        let trusted: HashMap<_, _> = gated_before.values().map(|entry| (entry.path.as_path(), *entry)).collect();
        let mut masked = HashSet::new();
        let mut moved: HashMap<usize, PathBuf> = HashMap::new();
        let mut planted = Vec::new();
        if self.was_confined && after.0[0].access != Access::Open {
            masked.insert(0);
        }
        for (index, entry) in after.0.iter().enumerate().skip(1) {
            let now = moved.get(&entry.parent).map(|folder| folder.join(entry.path.file_name().unwrap_or_default()));
            let earlier = || gated_before.get(&place(after, entry));
            let is_planted = if entry.access == Access::Open {
                let is_changed = || earlier().is_none_or(|was| was.stamp != entry.stamp);
                orphaned.contains(&index)
                    || (git::may_hold_orders(entry) && is_changed() && git::holds_orders(&entry.path))
                    || (!bare_now.is_empty() && bare_now.contains(&entry.path) && !bare_before.contains(&entry.path))
            } else if masked.contains(&entry.parent) || earlier().is_some_and(|was| is_same(was, entry)) {
                masked.extend(self.was_confined.then_some(index));
                false
            } else {
                // In a folder that is set aside, only a name that is gated in itself is left to rename.
                let is_gated = now.as_ref().is_none_or(|now| self.rules.by_name(now) != Access::Open);
                is_gated && !self.git.is_harmless(entry) && !self.is_copy_in_worktree(entry, &trusted)
            };
            if is_planted {
                let now = now.as_ref().unwrap_or(&entry.path).with_file_name(free_name(&entry.path, index));
                planted.push((entry.path.as_path(), now.clone()));
                moved.insert(index, now);
            } else if let Some(now) = now {
                moved.insert(index, now);
            }
        }
        planted
    }

    /// The new folders whose `.git` is a pointer that will be set aside. Git would take such a folder for a part of
    /// the repository around it and commit there, so the folder must not stay under its name either.
    fn orphaned_checkouts(&self, after: &Survey, was_there: impl Fn(&TreeEntry) -> bool) -> HashSet<usize> {
        let is_new = |folder: &usize| !self.before.0.iter().any(|was| was.path == after.0[*folder].path);
        let is_planted_pointer = |entry: &&TreeEntry| {
            entry.access != Access::Open
                && entry.kind != Kind::Folder
                && entry.path.ends_with(".git")
                && !was_there(entry)
        };
        after.0.iter().filter(is_planted_pointer).map(|entry| entry.parent).filter(is_new).collect()
    }

    /// The linked work trees that have lost their `.git` and still hold a masked path. Git would commit from such a
    /// folder to the repository around it, too.
    fn half_removed_checkouts(&self, after: &Survey) -> Vec<usize> {
        let tops: HashSet<_> = git::linked_checkouts(self.before).map(|top| top.stamp.lineage()).collect();
        let is_half_removed = |top: &TreeEntry| {
            tops.contains(&top.stamp.lineage())
                && top.path.join(".git").symlink_metadata().is_err()
                && !top.path.file_name().unwrap_or_default().to_string_lossy().contains(".set-aside")
                && after.0.iter().any(|entry| entry.access != Access::Open && entry.path.starts_with(&top.path))
        };
        (1..after.0.len()).filter(|index| is_half_removed(&after.0[*index])).collect()
    }

    /// Whether a read-only entry in a linked work tree only repeats what the main one had before the command.
    fn is_copy_in_worktree(&self, entry: &TreeEntry, gated_before: &HashMap<&Path, &TreeEntry>) -> bool {
        let original = git::in_main_worktree(&entry.path, self.workspace);
        let Some(original) = original.and_then(|path| gated_before.get(path.as_path()).copied()) else {
            return false;
        };
        let is_unchanged = || original.path.symlink_metadata().is_ok_and(|now| original.stamp == now.into());
        (original.access, original.kind) == (Access::ReadOnly, entry.kind)
            && (entry.kind == Kind::Folder
                || (entry.kind == Kind::File && is_unchanged() && has_same_bytes(original, entry)))
    }
}

fn has_same_bytes(a: &TreeEntry, b: &TreeEntry) -> bool {
    a.stamp.size == b.stamp.size && matches!((fs::read(&a.path), fs::read(&b.path)), (Ok(a), Ok(b)) if a == b)
}

/// Its name in its folder, which stays the same when that folder is moved.
fn place<'a>(survey: &Survey, entry: &'a TreeEntry) -> (Identity, Option<&'a OsStr>) {
    (survey.0[entry.parent].stamp.identity, entry.path.file_name())
}

/// A link cannot be masked, so it may have been replaced.
fn is_same(was: &TreeEntry, is: &TreeEntry) -> bool {
    was.access != Access::Open && was.kind == is.kind && (was.kind != Kind::Link || was.stamp == is.stamp)
}

/// A suffix, so that `.env` stays hidden under its new name. `index` tells apart names that are cut to the same.
fn free_name(path: &Path, index: usize) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = match name.len() <= LONGEST_STEM && !name.contains(char::REPLACEMENT_CHARACTER) {
        true => name.into_owned(),
        false => format!("{}-{index}", &name[..name.floor_char_boundary(LONGEST_STEM)]),
    };
    let mut free = format!("{stem}.set-aside");
    for number in 2.. {
        if path.with_file_name(&free).symlink_metadata().is_err() {
            break;
        }
        free = format!("{stem}.set-aside-{number}");
    }
    free
}

fn rename(path: &Path, name: &OsStr) -> io::Result<()> {
    let to = path.with_file_name(name);
    match (fs::rename(path, &to), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::PermissionDenied => {
            open_to_owner(folder)?;
            fs::rename(path, &to)
        }
        (result, _) => result,
    }
}

fn open_to_owner(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(folder.metadata()?.permissions().mode() | 0o700))
}
