//! Lists a tree without following links: what is there, how it is gated, and the marks that a change would move.

use std::fs::{self, FileType, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::rules::{Access, Rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
    /// A socket, a pipe or a device.
    Special,
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Special,
        }
    }
}

/// A device and an inode.
pub(crate) type Identity = (u64, u64);

/// A program can put back a file's size and modification time, but not the time of its last change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub identity: Identity,
    pub mode: u32,
    pub size: u64,
    pub modified: (i64, i64),
    pub changed: (i64, i64),
    /// When it was created, if the file system records that.
    pub created: Option<SystemTime>,
}

/// Stays the same when a file is moved. A new file can get a deleted one's inode, but not its time of creation.
pub(crate) type Lineage = (Identity, Option<SystemTime>);

impl Stamp {
    pub fn lineage(&self) -> Lineage {
        (self.identity, self.created)
    }
}

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        Self {
            identity: (file.dev(), file.ino()),
            mode: file.mode(),
            size: file.size(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
            created: file.created().ok(),
        }
    }
}

pub(crate) struct TreeEntry {
    pub path: PathBuf,
    /// The index of its folder. The root is its own.
    pub parent: usize,
    pub kind: Kind,
    pub stamp: Stamp,
    pub access: Access,
    /// Whether it is a `.git` folder, or below one.
    pub is_in_git: bool,
    /// A folder that could not be listed, so anything may be in it.
    pub is_unlisted: bool,
}

/// Each folder comes before what is in it.
pub(crate) struct Survey(pub Vec<TreeEntry>);

impl Survey {
    pub fn stamped(root: &Path, rules: &Rules) -> io::Result<Self> {
        Self::take(root, rules, true)
    }

    /// Much quicker, since only folders are opened.
    pub fn unstamped(root: &Path, rules: &Rules) -> io::Result<Self> {
        Self::take(root, rules, false)
    }

    fn take(root: &Path, rules: &Rules, with_stamps: bool) -> io::Result<Self> {
        let file = root.symlink_metadata()?;
        let mut entries = vec![TreeEntry {
            path: root.to_owned(),
            parent: 0,
            kind: file.file_type().into(),
            stamp: file.into(),
            access: rules.by_name(root),
            is_in_git: false,
            is_unlisted: false,
        }];
        let mut index = 0;
        while let Some(entry) = entries.get(index) {
            if entry.kind == Kind::Folder && entry.access != Access::OwnState {
                match list(entry, index, rules, with_stamps) {
                    Ok(inside) => entries.extend(inside),
                    Err(error) => entries[index].is_unlisted = error.kind() != io::ErrorKind::NotFound,
                }
            }
            index += 1;
        }
        Ok(Self(entries))
    }
}

fn list(folder: &TreeEntry, parent: usize, rules: &Rules, with_stamps: bool) -> io::Result<Vec<TreeEntry>> {
    let mut entries = Vec::new();
    for found in fs::read_dir(&folder.path)? {
        let found = found?;
        let stamp = match with_stamps.then(|| found.metadata()).transpose() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            file => file?.map(Stamp::from).unwrap_or_default(),
        };
        let (path, kind) = (found.path(), found.file_type()?.into());
        let access = rules.within(folder, &path, kind);
        let is_in_git = folder.is_in_git || (kind == Kind::Folder && path.ends_with(".git"));
        entries.push(TreeEntry { path, parent, kind, stamp, access, is_in_git, is_unlisted: false });
    }
    Ok(entries)
}
