//! Opens the files that are searched, and those that list patterns.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use program::jobs::{Access, Channel};
use program::{Failure, child, modes};
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{DescriptorType, PathFlags};

/// What standard input is. The standard library does not tell a pipe from a device.
pub fn standard_kind() -> Option<DescriptorType> {
    let (root, _) = preopens::get_directories().into_iter().next()?;
    root.stat_at(PathFlags::SYMLINK_FOLLOW, "dev/stdin").ok().map(|status| status.type_)
}

/// Reads no further than a line's terminator, so that the next command finds what the search leaves.
pub struct ByLine(Channel, u8);

impl ByLine {
    pub fn standard(terminator: u8) -> io::Result<Self> {
        Ok(Self(child::open("/dev/stdin", Access::Read)?, terminator))
    }
}

impl Read for ByLine {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let line = Channel::read(&self.0, buffer.len() as u32, Some(self.1), None).map_err(modes::error)?;
        buffer[..line.len()].copy_from_slice(&line);
        Ok(line.len())
    }
}

/// Opens a file to be read up to its present size. The file may be the one that receives the matches, and the
/// search would otherwise never end.
pub fn open(path: &Path, metadata: &Metadata) -> io::Result<impl Read + use<>> {
    Ok(File::open(path)?.take(if metadata.is_file() { metadata.len() } else { u64::MAX }))
}

/// The lines of a file, or of standard input for `-`.
pub fn lines_of(path: &Path) -> Result<Vec<Vec<u8>>, Failure> {
    let mut text = Vec::new();
    let read = if path == "-" { io::stdin().read_to_end(&mut text).map(|_| text) } else { fs::read(path) };
    let text = read.map_err(|error| Failure::at(path, &error))?;
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    Ok(lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line).to_vec()).collect())
}

/// Whether a link to a folder leads back to one of the `depth` folders through which the search reached it.
pub fn is_loop(link: &Path, depth: usize) -> bool {
    let resolve = |folder: &Path| fs::canonicalize(if folder == "" { Path::new(".") } else { folder }).ok();
    let mut entered = link.ancestors().skip(1).take(depth).filter_map(resolve);
    resolve(link).is_some_and(|target| entered.any(|folder| folder == target))
}
