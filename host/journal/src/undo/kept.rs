//! Keeps what is at a path beside a journal, and puts it back.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use skillcell_ambient::{Replacement, new_id};

use super::mark::{self, HASHED_BYTES};

/// Up to this size a file is cheap to copy.
pub(super) const SMALL_BYTES: u64 = 1 << 20;

/// What was at a path.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kept {
    Nothing,
    /// `copy` is a file beside the journal. If `is_original`, it is the very file, under a new name.
    File {
        copy: String,
        mode: u32,
        owner: (u32, u32),
        #[serde(default)]
        is_original: bool,
    },
    /// A file with no content.
    Empty {
        mode: u32,
    },
    Folder {
        mode: u32,
    },
    Link {
        target: PathBuf,
    },
    /// It could not be kept, and the user agreed to that.
    Lost,
}

/// How a file may be kept.
#[derive(Clone, Copy)]
pub(super) struct Keeping {
    /// Whether the file is about to lose its name and stay as it is, so that a second name keeps it at no cost.
    pub(super) can_link: bool,
    /// Whether that is better than a copy even for a small file.
    pub(super) prefers_link: bool,
    /// The most bytes that may be copied.
    pub(super) room: u64,
}

impl Kept {
    /// Keeps what is at `path` in `folder`.
    pub(super) fn keep(
        path: &Path,
        folder: &Path,
        Keeping { can_link, prefers_link, room }: Keeping,
    ) -> io::Result<Self> {
        let found = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::Nothing),
            found => found?,
        };
        let mode = found.mode() & 0o777;
        if found.is_dir() {
            return Ok(Self::Folder { mode: found.mode() & 0o7777 });
        }
        if found.is_symlink() {
            return Ok(Self::Link { target: fs::read_link(path)? });
        }
        let (copy, can_copy) = (new_id(), found.is_file() && found.len() <= room);
        // A file that has other names can go on changing through them.
        let is_link_better = found.nlink() == 1 && (prefers_link || found.len() > SMALL_BYTES);
        let is_original = can_link && (is_link_better || !can_copy) && fs::hard_link(path, folder.join(&copy)).is_ok();
        if !is_original {
            if !can_copy {
                return Ok(Self::Lost);
            }
            let mut kept = File::create_new(folder.join(&copy))?;
            let copied = File::open(path).and_then(|mut file| io::copy(&mut file, &mut kept));
            copied.inspect_err(|_| drop(fs::remove_file(folder.join(&copy))))?;
            kept.set_modified(found.modified()?)?;
        }
        Ok(Self::File { copy, mode, owner: (found.uid(), found.gid()), is_original })
    }

    pub(super) fn file(&self) -> Option<&str> {
        match self {
            Self::File { copy, .. } => Some(copy),
            _ => None,
        }
    }

    pub(super) fn mode(&self) -> Option<u32> {
        match self {
            Self::File { mode, .. } | Self::Empty { mode } => Some(*mode),
            _ => None,
        }
    }

    /// The mark that a path has once this is put back there.
    pub(super) fn mark(&self, folder: &Path) -> io::Result<Option<String>> {
        Ok(match self {
            Self::Nothing | Self::Lost => None,
            Self::File { copy, .. } => mark::mark(&folder.join(copy), &mut { HASHED_BYTES })?,
            Self::Empty { .. } => Some(skillcell_format::sha256(b"")),
            Self::Folder { .. } => Some(mark::FOLDER.to_owned()),
            Self::Link { target } => Some(mark::of_link(target)),
        })
    }

    /// Puts it at `path`, a file with `mode`. A file takes another's place in one step, by way of `spare_name`.
    pub(super) fn put_back(&self, path: &Path, folder: &Path, mode: Option<u32>, spare_name: &str) -> io::Result<()> {
        let present = path.symlink_metadata().ok();
        let is_folder = present.as_ref().is_some_and(fs::Metadata::is_dir);
        // A folder goes only if it is empty: what is in it is not the call's.
        let clear = || match present {
            None => Ok(()),
            Some(_) if is_folder => fs::remove_dir(path),
            Some(_) => fs::remove_file(path),
        };
        let replace = |content: &File, modified| {
            let parent = File::open(path.parent().unwrap_or(path))?;
            let (name, mode) = (path.file_name().unwrap_or_default(), mode.unwrap_or(0o600));
            Replacement { folder: parent.as_fd(), name, spare_name, content, mode, modified, syncs: true }.make()
        };
        if is_folder && self.mode().is_some() {
            clear()?;
        }
        match self {
            Self::Nothing | Self::Lost => clear(),
            Self::Link { target } => clear().and_then(|()| std::os::unix::fs::symlink(target, path)),
            Self::Folder { .. } if is_folder => Ok(()),
            Self::Folder { mode } => clear()
                .and_then(|()| fs::create_dir(path))
                .and_then(|()| fs::set_permissions(path, Permissions::from_mode(*mode))),
            Self::Empty { .. } => replace(&tempfile::tempfile_in(folder)?, None).map(drop),
            Self::File { copy, owner: (user, group), is_original, mode: own_mode } => {
                let (copy, found) = (folder.join(copy), folder.join(copy).symlink_metadata()?);
                // Build tools must see an overwritten file as changed. A very large one is known by its time, though.
                let keeps_time = present.is_none() || !found.is_file() || found.len() >= HASHED_BYTES;
                if *is_original {
                    if !keeps_time {
                        File::open(&copy).and_then(|file| file.set_modified(SystemTime::now())).ok();
                    }
                    let other_mode = mode.filter(|mode| mode != own_mode).map(Permissions::from_mode);
                    other_mode.into_iter().try_for_each(|mode| fs::set_permissions(&copy, mode))?;
                    if fs::rename(&copy, path).is_ok() {
                        return Ok(());
                    }
                }
                let file = replace(&File::open(&copy)?, keeps_time.then_some(found.modified()?))?;
                // Only some users may give a file away.
                std::os::unix::fs::fchown(file, Some(*user), Some(*group)).ok();
                Ok(())
            }
        }
    }
}

/// Whether the file at `path` could get a second name in `folder`, as far as can be told without giving it one.
pub(super) fn can_link(path: &Path, found: &fs::Metadata, folder: &Path) -> bool {
    let user = rustix::process::geteuid();
    // Two mounts of one device count as different. The system says so before it finds that there is nothing to rename.
    let absent = format!(".skillcell-{}", new_id());
    let crosses_mounts = fs::rename(path.with_file_name(&absent), folder.join(&absent))
        .is_err_and(|error| error.kind() == ErrorKind::CrossesDevices);
    (user.is_root() || found.uid() == user.as_raw())
        && folder.metadata().is_ok_and(|folder| folder.dev() == found.dev())
        && !crosses_mounts
}
