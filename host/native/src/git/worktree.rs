//! Recognises a linked work tree that lies wholly in the workspace, as `git worktree add` makes one.
//!
//! Three small files tie it to its repository. They are open to a command only while they say what git writes
//! into them, since other content would make git take its settings and hooks from a folder of the command's choice.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use crate::survey::{Kind, Survey, TreeEntry};

const LONGEST_POINTER: u64 = 8 << 10;
const LOCK_REASON: &str = "Skillcell lets no command delete the protected files in this work tree, such as AGENTS.md \
    or .env. Forcing or unlocking would remove only a part of it, so ask the user to remove it.";

/// Whether this is the `.git` file of such a work tree, or the folder that its repository keeps for it.
pub(crate) fn is_part_of_worktree(path: &Path, kind: Kind, workspace: &Path) -> bool {
    match kind {
        Kind::Folder => pointer_of(path, workspace).is_some(),
        Kind::File => path.ends_with(".git") && metadata_of(path, workspace).is_some(),
        Kind::Link | Kind::Special => false,
    }
}

/// The linked work trees, in the workspace, of the repository whose main work tree is `main`.
pub(crate) fn linked_worktrees(main: &Path, workspace: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(main.join(".git/worktrees")).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(pointer_of(&entry.path(), workspace)?.parent()?.to_owned())).collect()
}

/// The top folder of each checkout whose `.git` is a pointer, as that of a linked work tree is.
pub(crate) fn linked_checkouts(survey: &Survey) -> impl Iterator<Item = &TreeEntry> {
    let pointers = survey.0.iter().filter(|entry| entry.kind == Kind::File && entry.path.ends_with(".git"));
    pointers.map(|pointer| &survey.0[pointer.parent])
}

/// Git's own lock on a work tree, which makes git refuse to remove it. Dropping this lifts the lock.
pub(crate) struct WorktreeLock(PathBuf);

impl WorktreeLock {
    /// `None` if the user has locked the work tree. A lock that a killed host left is taken over.
    pub fn take(work_tree: &Path, workspace: &Path) -> Option<Self> {
        let file = metadata_of(&work_tree.join(".git"), workspace)?.join("locked");
        let is_ours = read_line(&file).is_some_and(|reason| reason == LOCK_REASON)
            || fs::File::create_new(&file).and_then(|mut lock| writeln!(lock, "{LOCK_REASON}")).is_ok();
        is_ours.then(|| Self(file))
    }
}

impl Drop for WorktreeLock {
    fn drop(&mut self) {
        if !self.0.ancestors().any(Path::is_symlink) && read_line(&self.0).is_some_and(|reason| reason == LOCK_REASON) {
            fs::remove_file(&self.0).ok();
        }
    }
}

/// Removes the metadata of each work tree that a command added in a folder that ended with the command, such as its
/// own `/tmp`. Returns whether there was one.
pub(crate) fn forget_vanished_worktrees(main: &Path, before: &Survey) -> bool {
    let workspace = &before.0[0].path;
    let has_vanished = |metadata: &PathBuf| {
        let pointer = read_line(&metadata.join("gitdir")).map(PathBuf::from);
        pointer.is_some_and(|pointer| pointer.is_absolute() && !pointer.starts_with(workspace) && !pointer.exists())
            && is_inside(metadata, workspace)
            && !before.0.iter().any(|was| was.path == *metadata)
    };
    let entries = fs::read_dir(main.join(".git/worktrees")).into_iter().flatten().flatten();
    let vanished: Vec<_> = entries.map(|entry| entry.path()).filter(has_vanished).collect();
    vanished.iter().for_each(|metadata| drop(fs::remove_dir_all(metadata)));
    !vanished.is_empty()
}

/// For a file or folder that is checked out in a linked work tree, the path of the same name in the main one.
pub(crate) fn in_main_worktree(path: &Path, workspace: &Path) -> Option<PathBuf> {
    let mut folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(workspace));
    let (top, metadata) = folders.find_map(|folder| Some((folder, metadata_of(&folder.join(".git"), workspace)?)))?;
    let name = path.strip_prefix(top).ok().filter(|name| !name.iter().any(|part| part.eq_ignore_ascii_case(".git")))?;
    Some(metadata.ancestors().nth(3)?.join(name))
}

/// Whether `folder` is named like `.git/worktrees/NAME`.
pub(super) fn is_worktree_metadata(folder: &Path) -> bool {
    folder.parent().is_some_and(|parent| parent.ends_with(".git/worktrees"))
}

/// The `.git` file that a work tree's metadata names, if that metadata is as git writes it.
fn pointer_of(metadata: &Path, workspace: &Path) -> Option<PathBuf> {
    let is_sound = is_worktree_metadata(metadata)
        && is_inside(metadata, workspace)
        && read_line(&metadata.join("commondir"))? == "../..";
    let pointer = PathBuf::from(is_sound.then(|| read_line(&metadata.join("gitdir")))??);
    is_inside(&pointer, workspace).then_some(pointer)
}

/// The metadata that a `.git` file names, if that names the file in turn.
fn metadata_of(pointer: &Path, workspace: &Path) -> Option<PathBuf> {
    let metadata = PathBuf::from(read_line(pointer)?.strip_prefix("gitdir: ")?);
    (pointer_of(&metadata, workspace)? == pointer).then_some(metadata)
}

/// Whether `path`, which need not exist, is in the workspace with no link or `..` on the way.
fn is_inside(path: &Path, workspace: &Path) -> bool {
    path.starts_with(workspace)
        && !path.components().any(|part| part == Component::ParentDir)
        && !path.ancestors().any(Path::is_symlink)
}

fn read_line(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= LONGEST_POINTER)?;
    let text = fs::read_to_string(path).ok()?;
    text.strip_suffix('\n').filter(|line| !line.contains(char::is_control)).map(str::to_owned)
}
