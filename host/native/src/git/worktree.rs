//! Recognises a linked work tree as `git worktree add` makes one.
//!
//! Three small files tie it to its repository. With any other content, they would make git take its settings and hooks
//! from a folder of a program's choice.

use std::path::{Component, Path, PathBuf};

use super::small_text;

/// The user's files, as they are or as they would be after a program's changes.
pub(crate) trait Files {
    /// The host path that holds what is at `path`, if anything is there.
    fn find(&self, path: &Path) -> Option<PathBuf>;

    /// The one line that a small file holds.
    fn line(&self, path: &Path) -> Option<String> {
        let text = small_text(&self.find(path)?)?;
        text.strip_suffix('\n').filter(|line| !line.contains(char::is_control)).map(str::to_owned)
    }

    /// Whether `path` is absolute, with no link or `..` on the way.
    fn is_direct(&self, path: &Path) -> bool {
        path.is_absolute()
            && !path.components().any(|part| part == Component::ParentDir)
            && !path.ancestors().any(|above| self.find(above).is_some_and(|found| found.is_symlink()))
    }
}

/// The files as they are.
pub(crate) struct Disk;

impl Files for Disk {
    fn find(&self, path: &Path) -> Option<PathBuf> {
        path.symlink_metadata().ok().map(|_| path.to_owned())
    }
}

/// The `.git` file that the folder `.git/worktrees/NAME` names, if that folder is as git writes it.
pub(super) fn pointer_of(metadata: &Path, files: &dyn Files) -> Option<PathBuf> {
    let (all, repository) = (metadata.parent()?, metadata.ancestors().nth(2)?);
    let is_sound = all.ends_with("worktrees")
        && (repository.ends_with(".git") || is_bare(repository, &Disk))
        && files.is_direct(metadata)
        && files.line(&metadata.join("commondir"))? == "../..";
    let pointer = PathBuf::from(is_sound.then(|| files.line(&metadata.join("gitdir")))??);
    (pointer.ends_with(".git") && files.is_direct(&pointer)).then_some(pointer)
}

/// The folder that a `.git` file names, if that names the file in turn.
pub(super) fn metadata_of(pointer: &Path, files: &dyn Files) -> Option<PathBuf> {
    let metadata = PathBuf::from(files.line(pointer)?.strip_prefix("gitdir: ")?);
    (pointer_of(&metadata, files)? == pointer).then_some(metadata)
}

/// Whether git would take a folder of any name for a repository, and obey its `config`.
pub(super) fn is_bare(folder: &Path, files: &dyn Files) -> bool {
    let has = |name: &str| files.find(&folder.join(name)).is_some();
    // A repository that is reached through a work tree needs no `HEAD` of its own.
    (has("HEAD") && has("commondir")) || (has("objects") && has("refs") && (has("HEAD") || has("worktrees")))
}

/// Whether the user has nothing at or below `folder`.
pub(super) fn is_vacant(folder: &Path) -> bool {
    Disk.find(folder).is_none() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}
