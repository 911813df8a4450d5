//! Opens the files that are searched, and those that list patterns.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use program::Failure;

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
