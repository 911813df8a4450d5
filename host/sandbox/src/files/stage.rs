//! The changes that a guest sees as made, and the disk does not have yet.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use cap_std::fs::{Metadata, MetadataExt};
use tempfile::TempPath;

use super::conflict::Version;
use super::handle::OpenFile;
use super::mode::ModeBounds;
use super::resolve::{Found, Place};

/// What all the instances of one call know of its changes. Each map is keyed by the path as it is now.
#[derive(Default)]
pub(super) struct Stage {
    pub(super) changes: BTreeMap<PathBuf, Staged>,
    /// Whether a draft was refused. The changes after it may count on it.
    pub(super) is_void: bool,
    /// The version of each file that the guest first read, or `None` if it looked and found no file.
    pub(super) read_versions: BTreeMap<PathBuf, Option<Version>>,
    /// The files and folders that the call created, or whose mode it changed.
    pub(super) modes: BTreeMap<PathBuf, ModeBounds>,
    /// The files whose writing has been reported. Writing one again is no new effect.
    pub(super) written: BTreeSet<PathBuf>,
    /// The files that the guest treats as a database does, and so changes in place.
    pub(super) patched: BTreeSet<PathBuf>,
    /// The files whose last channel has been dropped, and whose drafts may now be due.
    pub(super) released: Vec<PathBuf>,
    open_files: Vec<Weak<OpenFile>>,
}

pub(super) struct Staged {
    /// The new content. Without one, the change is a delete.
    pub(super) draft: Option<Draft>,
    pub(super) replaces: OnDisk,
    pub(super) runs_later: Vec<PathBuf>,
}

/// A file's next content, in a private file of the host's.
pub(super) struct Draft {
    pub(super) content: TempPath,
    /// Whether it waits for the call's end, and a person's yes. Otherwise it is saved when the guest closes it.
    pub(super) needs_approval: bool,
    /// The size of the file that it began as a copy of, if the guest is changing only part of that.
    pub(super) copied_bytes: Option<u64>,
    /// The permission bits that the guest is shown.
    pub(super) mode: u32,
    /// Whether the guest chose those bits. If not, a file that is replaced keeps its own.
    pub(super) is_mode_chosen: bool,
    /// Whether the guest has asked for it to be flushed, so that it must be on the disk once it is saved.
    pub(super) is_synced: bool,
    /// The device and inode of the file that it will replace. SQLite, for one, fails if those change under it.
    pub(super) identity: Option<(u64, u64)>,
}

/// What is really at a staged path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnDisk {
    Nothing,
    /// A regular file with one name, which a draft can replace.
    File,
    Other,
}

impl Stage {
    /// What the guest should find at `path`, if that is not what is on the disk.
    pub(super) fn look(&self, path: &Path) -> Option<io::Result<Metadata>> {
        let draft = self.changes.get(path)?.draft.as_ref().ok_or(io::ErrorKind::NotFound.into());
        Some(draft.and_then(|draft| fs::metadata(&draft.content)).map(Metadata::from_just_metadata))
    }

    pub(super) fn on_disk(&self, place: &Place) -> OnDisk {
        match (self.changes.get(&place.path), &place.found) {
            (Some(staged), _) => staged.replaces,
            (None, Found::Nothing) => OnDisk::Nothing,
            (None, Found::Entry(found)) if found.is_file() && found.nlink() == 1 => OnDisk::File,
            _ => OnDisk::Other,
        }
    }

    pub(super) fn draft(&self, path: &Path) -> Option<&Draft> {
        self.changes.get(path)?.draft.as_ref()
    }

    pub(super) fn draft_mut(&mut self, path: &Path) -> Option<&mut Draft> {
        self.changes.get_mut(path)?.draft.as_mut()
    }

    pub(super) fn awaits_approval(&self, path: &Path) -> bool {
        self.draft(path).is_some_and(|draft| draft.needs_approval)
    }

    pub(super) fn has_drafts_to_approve(&self) -> bool {
        self.changes.values().filter_map(|staged| staged.draft.as_ref()).any(|draft| draft.needs_approval)
    }

    /// The staged paths at or below `root`.
    pub(super) fn below(&self, root: &Path) -> Vec<PathBuf> {
        keys_below(&self.changes, root)
    }

    /// The names in `folder` that are staged, each with whether it is then there.
    pub(super) fn names_in(&self, folder: &Path) -> BTreeMap<String, bool> {
        let inside = self.below(folder).into_iter().filter(|path| path.parent() == Some(folder));
        inside.filter_map(|path| Some((path.file_name()?.to_str()?.to_owned(), self.draft(&path).is_some()))).collect()
    }

    pub(super) fn open_draft_ambient(&self, path: &Path) -> Option<io::Result<File>> {
        Some(File::options().read(true).write(true).open(&self.draft(path)?.content))
    }

    pub(super) fn add_open_file(&mut self, file: &Arc<OpenFile>) {
        self.open_files.retain(|file| file.strong_count() > 0);
        self.open_files.push(Arc::downgrade(file));
    }

    pub(super) fn open_files(&self) -> impl Iterator<Item = Arc<OpenFile>> {
        self.open_files.iter().filter_map(Weak::upgrade)
    }

    /// Notes that the guest has ended, and so holds no file open any more.
    pub(super) fn close_all(&mut self) {
        self.open_files.clear();
    }

    /// Whether the guest can still change a file at or below `root`.
    pub(super) fn is_being_written(&self, root: &Path) -> bool {
        self.open_files().any(|open| open.writes() && open.path().is_some_and(|path| path.starts_with(root)))
    }

    /// Points each handle on `path` at `file`, so that they all go on seeing one content.
    pub(super) fn share(&self, path: &Path, file: &Arc<File>, is_the_users: bool) {
        for open in self.open_files() {
            let mut backing = open.backing.lock();
            if backing.path.as_deref() == Some(path) {
                (backing.file, backing.is_the_users) = (file.clone(), is_the_users);
            }
        }
    }

    /// Forgets the file at `path`, which the guest has deleted or replaced. Its handles go on without a name.
    pub(super) fn forget(&mut self, path: &Path) {
        self.modes.remove(path);
        self.written.remove(path);
        self.patched.remove(path);
        for open in self.open_files() {
            open.backing.lock().path.take_if(|own| own == path);
        }
    }

    pub(super) fn follow_move(&mut self, from: &Path, to: &Path) {
        let renamed = |path: &Path| path.strip_prefix(from).ok().map(|inner| to.iter().chain(inner).collect());
        for open in self.open_files() {
            let path = &mut open.backing.lock().path;
            *path = path.as_deref().and_then(renamed).or(path.take());
        }
        for path in keys_below(&self.modes, from) {
            let bounds = self.modes.remove(&path);
            self.modes.extend(renamed(&path).zip(bounds));
        }
        for paths in [&mut self.written, &mut self.patched] {
            let below = paths.range(from.to_owned()..).take_while(|path| path.starts_with(from));
            for path in below.cloned().collect::<Vec<_>>() {
                paths.remove(&path);
            }
        }
    }
}

pub(super) fn keys_below<T>(entries: &BTreeMap<PathBuf, T>, root: &Path) -> Vec<PathBuf> {
    entries.range(root.to_owned()..).map(|(path, _)| path).take_while(|path| path.starts_with(root)).cloned().collect()
}
