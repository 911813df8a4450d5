//! Marks: text that changes when what is at a path does.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::Access;
use sha2::{Digest, Sha256};

/// The mark of any folder: what is in it has marks of its own.
pub(super) const FOLDER: &str = "folder";

/// No file has this mark, so what has it is restored only by force.
pub(super) const UNKNOWN: &str = "unknown";

/// Stands for the mark of a file that a call is changing in place, until the call is done with it.
pub(super) const IN_USE: &str = "in use";

/// How much is hashed of what one call moves, and of one file. Other files are told by size and time, so as not to hold it up.
pub(super) const HASHED_BYTES: u64 = 256 << 20;

/// `None` if nothing is there. A file is hashed if it fits in `room`, which that uses up.
pub(super) fn mark(path: &Path, room: &mut u64) -> io::Result<Option<String>> {
    let found = match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        found => found?,
    };
    Ok(Some(if found.is_dir() {
        FOLDER.to_owned()
    } else if found.is_symlink() {
        of_link(&fs::read_link(path)?)
    } else if found.is_file() && found.len() < *room && rustix::fs::access(path, Access::READ_OK).is_ok() {
        let mut hash = Sha256::new();
        *room = room.saturating_sub(io::copy(&mut File::open(path)?, &mut hash)?);
        hex::encode(hash.finalize())
    } else {
        format!("{} bytes at {}.{}", found.len(), found.mtime(), found.mtime_nsec())
    }))
}

pub(super) fn of_link(target: &Path) -> String {
    format!("link to {}", target.display())
}

/// Whether `path` still has a mark of either kind.
pub(super) fn holds(path: &Path, earlier: Option<&String>) -> io::Result<bool> {
    let is_hash = earlier.is_some_and(|mark| mark.len() == 64 && mark.bytes().all(|byte| byte.is_ascii_hexdigit()));
    Ok(mark(path, &mut if is_hash { u64::MAX } else { 0 })?.as_ref() == earlier)
}
