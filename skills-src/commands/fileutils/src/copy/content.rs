//! Copies the bytes and the attributes of one file.

use std::fs::File;
use std::io::{self, BufReader};

use file_status::name::quote;
use file_status::{Kind, Status, cannot, root};
use program::{Failure, modes, reason};

use super::placement::Source;
use crate::create;

const BUFFER_SIZE: usize = 256 << 10;

/// Opens a source. This comes before any change to the destination, which an unreadable source must not destroy.
pub fn open(source: Source) -> Result<File, Failure> {
    if source.status.kind == Kind::Link {
        let message = format!("cannot copy the link {}: links are not available in the sandbox", quote(source.path));
        return Err(Failure::new(1, message));
    }
    File::open(source.path).map_err(cannot("open", source.path))
}

/// Opens a destination. A new one is given `new_mode`, and one that exists has none and keeps its own.
pub fn create(path: &str, new_mode: Option<u32>) -> Result<File, Failure> {
    let mut options = File::options();
    options.write(true).create(true).truncate(true);
    let opened = new_mode.map_or_else(|| options.open(path), |mode| create::file(path, &options, mode));
    opened.map_err(cannot("create regular file", path))
}

/// Copies all that is in `input`, and closes both files.
pub fn transfer(input: File, mut output: File, path: &str) -> Result<(), Failure> {
    let copied = io::copy(&mut BufReader::with_capacity(BUFFER_SIZE, input), &mut output);
    copied
        .map(drop)
        .map_err(|error| Failure::new(1, format_args!("error copying to {}: {}", quote(path), reason(&error))))
}

pub fn mode_of(source: Source) -> Result<u32, Failure> {
    source.status.kind.mode_at(source.path).map_err(cannot("stat", source.path))
}

/// Gives a file a mode, unless it has it already.
pub fn ensure_mode(path: &str, mode: u32) -> Result<(), Failure> {
    let set = modes::get(path).and_then(|present| if present == mode { Ok(()) } else { modes::set(path, mode) });
    set.map_err(cannot("set the permissions of", path))
}

pub fn copy_times(original: Status, path: &str) -> Result<(), Failure> {
    root::set_times(path, true, Some(original.accessed), Some(original.modified))
        .map_err(cannot("preserve the times of", path))
}
