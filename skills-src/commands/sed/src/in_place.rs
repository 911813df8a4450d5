//! Editing in place. The new version is written beside the file and renamed over it, so a failure leaves it whole.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

use program::{Failure, bytes, modes};

use crate::IO_ERROR;

/// The new version of a file. It is removed unless it is saved.
pub struct Draft<'a> {
    original: &'a Path,
    path: PathBuf,
    mode: u32,
    is_saved: bool,
}

impl<'a> Draft<'a> {
    pub fn create(original: &'a Path) -> Result<(Self, File), Failure> {
        let failure = |error| Failure::at(original, &error);
        if !original.is_file() {
            return Err(Failure::new(
                IO_ERROR,
                format_args!("couldn't edit {}: not a regular file", original.display()),
            ));
        }
        let mode = modes::get(original).map_err(failure)? & 0o777;
        let path = original.with_file_name(format!("sed{:08x}", RandomState::new().hash_one(original) as u32));
        let file = File::create_new(&path).map_err(failure)?;
        let draft = Self { original, path, mode, is_saved: false };
        modes::set(&draft.path, mode).map_err(failure)?;
        Ok((draft, file))
    }

    /// Replaces the original, after making a backup if there is a suffix for one.
    pub fn save(mut self, suffix: &OsStr) -> Result<(), Failure> {
        let backup = backup_path(self.original, bytes(suffix));
        if !is_same_entry(&backup, self.original) {
            self.copy_original(&backup).map_err(|error| Failure::at(&backup, &error))?;
        }
        fs::rename(&self.path, self.original).map_err(|error| Failure::at(self.original, &error))?;
        self.is_saved = true;
        Ok(())
    }

    /// The backup is a copy, because the host lets a draft take on a wide mode only from the file that it replaces.
    fn copy_original(&self, backup: &Path) -> io::Result<()> {
        if backup.symlink_metadata().is_ok() {
            fs::remove_file(backup)?;
        }
        let mut copy = File::create_new(backup)?;
        modes::set(backup, self.mode & !modes::umask())?;
        io::copy(&mut File::open(self.original)?, &mut copy).map(drop)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if !self.is_saved {
            // The failure that led here is the one to report.
            _ = fs::remove_file(&self.path);
        }
    }
}

/// Each `*` in the suffix stands for the file's path. A suffix without one is added to the end.
fn backup_path(original: &Path, suffix: &[u8]) -> PathBuf {
    let mut pieces: Vec<_> = suffix.split(|&byte| byte == b'*').collect();
    if pieces.len() == 1 {
        pieces.insert(0, b"");
    }
    program::os_string(pieces.join(bytes(original))).into()
}

/// A backup under another spelling of the file's own path would remove the file.
fn is_same_entry(one: &Path, other: &Path) -> bool {
    let folder = |path: &Path| fs::canonicalize(path.with_file_name(".")).ok();
    one == other || (one.file_name() == other.file_name() && folder(one) == folder(other))
}
