//! Opens one of the user's paths. What was decided on is this path and no other, so no link is followed.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};

pub(crate) fn open(path: &Path, flags: OFlags) -> io::Result<File> {
    Ok(rustix::fs::openat2(CWD, path, flags | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)?.into())
}
