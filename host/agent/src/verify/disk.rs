//! Looks for the file that a name in an answer stands for.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use skillcell_ambient::{differ_only_in_case, ignores_case};

use super::endings::{WHOLE, has};
use super::names::Name;
use crate::Toolbox;

/// The most entries of the workspace that are searched for a name that lacks its folder.
const MAX_SEARCHED: usize = 50_000;
/// Folders of other people's files, in which almost any name could be found.
const BULK: [&str; 4] = [".git", "node_modules", "target", ".venv"];

/// What a name stands for.
#[derive(Debug, PartialEq)]
pub(super) enum Found {
    /// A file that this task wrote.
    Written(PathBuf),
    Folder,
    /// A file that this task did not write.
    Unwritten(PathBuf),
    /// The same, but in a folder that the name does not give.
    Elsewhere(PathBuf),
    /// A file that was there before this task deleted or moved it.
    Removed,
    Missing,
    /// A path behind a gate. Whether it exists is not looked up, since the model would learn that.
    Hidden,
    /// A path outside the workspace, which is not looked up either.
    Outside,
}

impl Found {
    /// The file, if there is one.
    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::Written(path) | Self::Unwritten(path) | Self::Elsewhere(path) => Some(path),
            _ => None,
        }
    }
}

/// The workspace, and what this task did to it.
pub(super) struct Disk<'a> {
    toolbox: &'a dyn Toolbox,
    pub(super) written: BTreeSet<PathBuf>,
    removed: BTreeSet<PathBuf>,
    /// The workspace's files and folders, listed when they are first needed.
    files: OnceLock<Vec<PathBuf>>,
}

impl<'a> Disk<'a> {
    pub(super) fn new(toolbox: &'a dyn Toolbox, written: BTreeSet<PathBuf>, removed: BTreeSet<PathBuf>) -> Self {
        Self { toolbox, written, removed, files: OnceLock::new() }
    }

    pub(super) fn find(&self, name: &Name) -> Found {
        let paths: Vec<_> = name.spellings.iter().map(|spelling| self.located(spelling.as_ref())).collect();
        // A name that starts with `./` gives its folder, and so is the end of no other path. "README" can be README.md.
        let is_its_end = |path: &&PathBuf| {
            name.spellings.iter().any(|spelling| path.ends_with(spelling))
                || (has(WHOLE, &name.text) && path.file_stem().is_some_and(|stem| stem == name.text.as_str()))
        };
        let written = paths.iter().find(|path| self.written.contains(*path));
        if let Some(path) = written.or_else(|| self.written.iter().find(is_its_end)) {
            return Found::Written(path.clone());
        }
        if let Some(path) = paths.iter().find(|path| self.can_see(path) && path.is_file()) {
            return Found::Unwritten(path.clone());
        }
        let path = self.located(name.text.as_ref());
        let was_removed = paths.iter().any(|path| self.removed.iter().any(|removed| path.starts_with(removed)))
            || self.removed.iter().any(|removed| is_its_end(&removed));
        match () {
            () if was_removed => Found::Removed,
            () if !path.starts_with(self.toolbox.workspace()) => Found::Outside,
            () if self.toolbox.hides(&path) => Found::Hidden,
            () if path.is_dir() => Found::Folder,
            () => match self.files().iter().find(is_its_end) {
                Some(found) if found.is_dir() => Found::Folder,
                Some(found) if found.with_extension("") == path => Found::Unwritten(found.clone()),
                Some(found) => Found::Elsewhere(found.clone()),
                None => Found::Missing,
            },
        }
    }

    /// Whether a name may be that of a written file, with other words run on before it.
    pub(super) fn ends_like_a_written_file(&self, name: &Name) -> bool {
        self.written.iter().filter_map(|path| path.file_name()?.to_str()).any(|file| name.text.ends_with(file))
    }

    /// Whether the folder that a name gives is one in the workspace.
    pub(super) fn has_folder_of(&self, name: &Name) -> bool {
        self.located(name.text.as_ref()).parent().is_some_and(|folder| self.can_see(folder) && folder.is_dir())
    }

    /// Where a path leads. On a disk that ignores letter case, a written file keeps the spelling of its effect.
    pub(super) fn located(&self, path: &Path) -> PathBuf {
        let path = self.resolved(path);
        if self.written.contains(&path) || !path.exists() || !ignores_case(&path) {
            return path;
        }
        let is_same = |written: &&PathBuf| differ_only_in_case(written.as_os_str(), path.as_os_str());
        self.written.iter().find(is_same).cloned().unwrap_or(path)
    }

    /// A path as effects spell it: absolute, with no links.
    fn resolved(&self, path: &Path) -> PathBuf {
        let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or_else(|| self.toolbox.workspace().join(path));
        path.canonicalize().unwrap_or_else(|_| {
            let mut plain = PathBuf::new();
            for part in path.components() {
                match part {
                    Component::ParentDir => drop(plain.pop()),
                    part => plain.push(part),
                }
            }
            plain
        })
    }

    fn can_see(&self, path: &Path) -> bool {
        path.starts_with(self.toolbox.workspace()) && !self.toolbox.hides(path)
    }

    fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| {
            let (mut files, mut folders) = (Vec::new(), VecDeque::from([self.toolbox.workspace().to_owned()]));
            let mut searched = 0;
            while let Some(folder) = folders.pop_front().filter(|_| searched < MAX_SEARCHED) {
                for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                    searched += 1;
                    let path = entry.path();
                    match entry.file_type() {
                        _ if BULK.iter().any(|bulk| path.ends_with(bulk)) || self.toolbox.hides(&path) => {}
                        Ok(kind) if kind.is_dir() => {
                            folders.push_back(path.clone());
                            files.push(path);
                        }
                        _ => files.push(path),
                    }
                }
            }
            files
        })
    }
}
