//! Operations on paths, made directly on WASI's root folder.
//!
//! The host walks the whole path for each operation. The C library adds one such operation, for the inode, to every
//! `stat` and to every entry of a listing. It also takes the empty path for the working folder.

use std::io;
use std::sync::LazyLock;

use jiff::Timestamp;
use program::modes;
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Datetime, Descriptor, DescriptorFlags, ErrorCode, NewTimestamp, OpenFlags, PathFlags};

use crate::{Kind, Status};

static ROOT: LazyLock<Descriptor> = LazyLock::new(|| preopens::get_directories().swap_remove(0).0);
static WORKING_FOLDER: LazyLock<String> =
    LazyLock::new(|| std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned());

/// The status of a path. A link at its end is followed only if `follows`.
pub fn status(path: &str, follows: bool) -> io::Result<Status> {
    ROOT.stat_at(flags(follows), &from_root(path)?).map(Status::from).map_err(error)
}

/// The status of what a link leads to, or of the link itself if it leads nowhere.
pub fn status_or_link(path: &str, follows: bool) -> io::Result<Status> {
    match status(path, follows) {
        Err(error) if follows && error.kind() == io::ErrorKind::NotFound => status(path, false),
        result => result,
    }
}

pub fn is_folder(path: &str) -> bool {
    status(path, true).is_ok_and(|status| status.kind == Kind::Folder)
}

/// A number that is equal for two names of one file.
pub fn inode(path: &str, follows: bool) -> io::Result<u64> {
    ROOT.metadata_hash_at(flags(follows), &from_root(path)?).map(|hash| hash.lower).map_err(error)
}

/// The names in a folder, without `.` and `..`, in the disk's order.
pub fn list(path: &str) -> io::Result<Vec<(String, Kind)>> {
    let folder = ROOT.open_at(flags(true), &from_root(path)?, OpenFlags::DIRECTORY, DescriptorFlags::READ);
    let folder = folder.map_err(error)?;
    let stream = folder.read_directory().map_err(error)?;
    let entries = std::iter::from_fn(|| stream.read_directory_entry().transpose());
    entries.map(|entry| entry.map(|entry| (entry.name, entry.type_.into())).map_err(error)).collect()
}

pub fn read_link(path: &str) -> io::Result<String> {
    ROOT.readlink_at(&from_root(path)?).map_err(error)
}

pub fn create_folder(path: &str) -> io::Result<()> {
    ROOT.create_directory_at(&from_root(path)?).map_err(error)
}

pub fn remove_file(path: &str) -> io::Result<()> {
    ROOT.unlink_file_at(&from_root(path)?).map_err(error)
}

pub fn remove_folder(path: &str) -> io::Result<()> {
    ROOT.remove_directory_at(&from_root(path)?).map_err(error)
}

pub fn rename(from: &str, to: &str) -> io::Result<()> {
    ROOT.rename_at(&from_root(from)?, &ROOT, &from_root(to)?).map_err(error)
}

/// Sets the times of last access and modification. One that is `None` stays as it is.
pub fn set_times(
    path: &str,
    follows: bool,
    accessed: Option<Timestamp>,
    modified: Option<Timestamp>,
) -> io::Result<()> {
    let convert = |time: Option<Timestamp>| match time {
        None => Ok(NewTimestamp::NoChange),
        Some(time) if time < Timestamp::UNIX_EPOCH => {
            Err(io::Error::other("a time before 1970 is not available in the sandbox"))
        }
        Some(time) => Ok(NewTimestamp::Timestamp(Datetime {
            seconds: time.as_second().unsigned_abs(),
            nanoseconds: time.subsec_nanosecond().unsigned_abs(),
        })),
    };
    ROOT.set_times_at(flags(follows), &from_root(path)?, convert(accessed)?, convert(modified)?).map_err(error)
}

/// Sets the chosen times by the file system's own clock, which lags the system's. A file that is written afterwards is
/// then never the older one.
pub fn set_times_to_now(path: &str, follows: bool, sets_accessed: bool, sets_modified: bool) -> io::Result<()> {
    let now = |is_set| if is_set { NewTimestamp::Now } else { NewTimestamp::NoChange };
    ROOT.set_times_at(flags(follows), &from_root(path)?, now(sets_accessed), now(sets_modified)).map_err(error)
}

fn flags(follows: bool) -> PathFlags {
    if follows { PathFlags::SYMLINK_FOLLOW } else { PathFlags::empty() }
}

fn from_root(path: &str) -> io::Result<String> {
    if path.is_empty() {
        return Err(error(ErrorCode::NoEntry));
    }
    let start = if path.starts_with('/') { "" } else { WORKING_FOLDER.trim_matches('/') };
    Ok(match (start, path.trim_start_matches('/')) {
        ("", "") => ".".to_owned(),
        ("", path) => path.to_owned(),
        (start, path) => [start, "/", path].concat(),
    })
}

/// Spells an error as the number that WASI's C library gives it.
fn error(code: ErrorCode) -> io::Error {
    modes::error(match code {
        ErrorCode::Access => 2,
        ErrorCode::BadDescriptor => 8,
        ErrorCode::Busy => 10,
        ErrorCode::Quota => 19,
        ErrorCode::Exist => 20,
        ErrorCode::IllegalByteSequence => 25,
        ErrorCode::Invalid => 28,
        ErrorCode::IsDirectory => 31,
        ErrorCode::Loop => 32,
        ErrorCode::NameTooLong => 37,
        ErrorCode::NoEntry => 44,
        ErrorCode::InsufficientSpace => 51,
        ErrorCode::NotDirectory => 54,
        ErrorCode::NotEmpty => 55,
        ErrorCode::Unsupported => 58,
        ErrorCode::Overflow => 61,
        ErrorCode::NotPermitted => 63,
        ErrorCode::ReadOnly => 69,
        ErrorCode::CrossDevice => 75,
        _ => 29,
    })
}
