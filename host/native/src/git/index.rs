//! Keeps git from taking the tracked files that a program cannot see for deleted, and committing that.
//!
//! The program gets a copy of the index in which those files are marked as not checked out. If it changes the copy, the
//! marks are taken off again before the copy becomes the user's index.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{HostGit, output};
use crate::view::Layer;

pub(super) struct MaskedIndex {
    /// The folder that holds the index.
    git_folder: PathBuf,
    pub top: PathBuf,
    /// The marked files, by their paths in the work tree.
    pub names: BTreeSet<PathBuf>,
}

impl MaskedIndex {
    /// Marks the files for which `is_out_of_sight` holds, if the index has any.
    pub fn new(
        git: &HostGit,
        layer: &mut Layer,
        git_folder: &Path,
        top: &Path,
        is_out_of_sight: impl Fn(&Path) -> bool,
    ) -> io::Result<Option<Self>> {
        let mut own = Self { git_folder: git_folder.to_owned(), top: top.to_owned(), names: BTreeSet::new() };
        // If the user's git cannot read the repository, nor can the program's.
        let tracked = own.list(git, layer, &own.path()).unwrap_or_default();
        own.names = tracked
            .into_iter()
            .filter(|(name, is_marked)| !is_marked && is_out_of_sight(&top.join(name)))
            .map(|it| it.0)
            .collect();
        if own.names.is_empty() {
            return Ok(None);
        }
        let (index, empty) = (own.path(), layer.empty_folder()?);
        layer.stand_in(&index, |copy| {
            fs::copy(&index, copy)?;
            own.mark(git, &empty, copy, "--skip-worktree", own.names.iter())
        })?;
        Ok(Some(own))
    }

    pub fn path(&self) -> PathBuf {
        self.git_folder.join("index")
    }

    /// Writes the user's index as it is now, with the marks, to the host file `copy`.
    pub fn write_masked(&self, git: &HostGit, layer: &Layer, copy: &Path) -> io::Result<()> {
        let (empty, modified) = (layer.empty_folder()?, self.path().metadata()?.modified()?);
        fs::copy(self.path(), copy)?;
        let tracked = self.list(git, layer, copy)?;
        let names = tracked.iter().map(|(name, _)| name).filter(|name| self.names.contains(*name));
        self.mark(git, &empty, copy, "--skip-worktree", names)?;
        File::open(copy)?.set_modified(modified)
    }

    /// Takes the marks off the program's version of the index, which is the host file `draft`.
    pub fn unmask(&self, git: &HostGit, layer: &Layer, draft: &Path) -> io::Result<()> {
        let (tracked, modified) = (self.list(git, layer, draft)?, draft.metadata()?.modified()?);
        let marked = tracked.iter().filter(|(name, is_marked)| *is_marked && self.names.contains(name));
        self.mark(git, &layer.empty_folder()?, draft, "--no-skip-worktree", marked.map(|(name, _)| name))?;
        // Git trusts the recorded size and time of a file that is older than the index.
        File::open(draft)?.set_modified(modified)
    }

    /// Each tracked file, and whether it is marked.
    fn list(&self, git: &HostGit, layer: &Layer, index: &Path) -> io::Result<Vec<(PathBuf, bool)>> {
        let listed =
            run(git, &self.git_folder, &layer.empty_folder()?, index, &["ls-files", "-z", "-t", "--sparse"], &[])?;
        let entries = listed.split(|byte| *byte == 0).filter_map(|entry| entry.split_at_checked(2));
        let merged = entries.filter(|(tag, _)| *tag != b"M ");
        Ok(merged.map(|(tag, name)| (OsStr::from_bytes(name).into(), tag == b"S ")).collect())
    }

    fn mark<'a>(
        &self,
        git: &HostGit,
        empty: &Path,
        index: &Path,
        option: &str,
        names: impl Iterator<Item = &'a PathBuf>,
    ) -> io::Result<()> {
        let names: Vec<u8> = names.flat_map(|name| name.as_os_str().as_bytes().iter().chain(&[0])).copied().collect();
        run(git, &self.git_folder, empty, index, &["update-index", "--no-split-index", option, "-z", "--stdin"], &names)
            .map(drop)
    }
}

/// What `index` stages, without what git has noted about the files on the disk.
pub(super) fn staged(git: &HostGit, git_folder: &Path, empty: &Path, index: &Path) -> io::Result<Vec<u8>> {
    run(git, git_folder, empty, index, &["ls-files", "-z", "-v", "--stage"], &[])
}

/// With an empty work tree, git reads no file, and so runs none of the repository's filters.
fn run(
    git: &HostGit,
    git_folder: &Path,
    empty: &Path,
    index: &Path,
    arguments: &[&str],
    input: &[u8],
) -> io::Result<Vec<u8>> {
    let mut command = git.command(arguments);
    command.env("GIT_DIR", git_folder).env("GIT_WORK_TREE", empty).env("GIT_INDEX_FILE", index);
    output(command.current_dir(empty), input)
}
