//! Writes and deletes that wait for a person's yes. The guest sees them as made; the disk does not.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use cap_std::fs::{Metadata, MetadataExt};
use tempfile::{NamedTempFile, TempPath};

use super::handle::OpenFile;
use super::resolve::{Found, Place};

/// One call's staged changes, by the path that each is to.
#[derive(Default)]
pub(super) struct Stage {
    pub(super) changes: BTreeMap<PathBuf, Staged>,
    /// Whether a draft was refused. The changes after it may count on it.
    pub(super) is_void: bool,
    /// The user's files and the drafts that were opened for writing, under their present names.
    pub(super) writers: Vec<(PathBuf, Weak<OpenFile>)>,
}

pub(super) struct Staged {
    /// The new content. Without one, it is a delete.
    pub(super) draft: Option<TempPath>,
    pub(super) replaces: OnDisk,
    pub(super) runs_later: Vec<PathBuf>,
}

/// What is really at a staged path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnDisk {
    Nothing,
    /// A regular file with one name, which a draft can be written into.
    File,
    Other,
}

impl Stage {
    /// What the guest should find at `path`, if that is not what is on the disk.
    pub(super) fn look(&self, path: &Path) -> Option<io::Result<Metadata>> {
        let draft = self.changes.get(path)?.draft.as_ref().ok_or(io::ErrorKind::NotFound.into());
        Some(draft.and_then(fs::metadata).map(Metadata::from_just_metadata))
    }

    pub(super) fn on_disk(&self, place: &Place) -> OnDisk {
        match (self.changes.get(&place.path), &place.found) {
            (Some(staged), _) => staged.replaces,
            (None, Found::Nothing) => OnDisk::Nothing,
            (None, Found::Entry(found)) if found.is_file() && found.nlink() == 1 => OnDisk::File,
            _ => OnDisk::Other,
        }
    }

    pub(super) fn has_drafts(&self) -> bool {
        self.changes.values().any(|staged| staged.draft.is_some())
    }

    /// The changes at or below `root`.
    pub(super) fn below(&self, root: &Path) -> impl Iterator<Item = (&PathBuf, &Staged)> {
        self.changes.range(root.to_owned()..).take_while(move |(path, _)| path.starts_with(root))
    }

    /// The names in `folder` that are staged, each with whether it is then there.
    pub(super) fn names_in(&self, folder: &Path) -> BTreeMap<String, bool> {
        let inside = self.below(folder).filter(|(path, _)| path.parent() == Some(folder));
        inside
            .filter_map(|(path, staged)| Some((path.file_name()?.to_str()?.to_owned(), staged.draft.is_some())))
            .collect()
    }

    pub(super) fn open_draft_ambient(&self, path: &Path) -> Option<io::Result<File>> {
        Some(File::options().read(true).write(true).open(self.changes.get(path)?.draft.as_ref()?))
    }

    /// Starts an empty draft of `path` in the folder `scratch`.
    pub(super) fn draft_ambient(
        &mut self,
        scratch: &Path,
        path: &Path,
        replaces: OnDisk,
        runs_later: Vec<PathBuf>,
    ) -> io::Result<File> {
        fs::create_dir_all(scratch)?;
        let (file, draft) = NamedTempFile::with_prefix_in("draft-", scratch)?.into_parts();
        self.changes.insert(path.to_owned(), Staged { draft: Some(draft), replaces, runs_later });
        Ok(file)
    }

    pub(super) fn add_writer(&mut self, file: &Arc<OpenFile>) {
        self.writers.retain(|(_, file)| file.strong_count() > 0);
        self.writers.push((file.path.clone(), Arc::downgrade(file)));
    }

    /// Whether the guest can still change a file at or below `root`, after a person has seen it.
    pub(super) fn is_being_written(&self, root: &Path) -> bool {
        self.writers.iter().any(|(path, file)| path.starts_with(root) && file.strong_count() > 0)
    }

    pub(super) fn follow_move(&mut self, from: &Path, to: &Path) {
        for (path, _) in &mut self.writers {
            if let Ok(inner) = path.strip_prefix(from) {
                *path = to.iter().chain(inner).collect();
            }
        }
    }
}
