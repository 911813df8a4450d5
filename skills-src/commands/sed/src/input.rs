//! Reads the lines of several files as one stream.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use program::jobs::{Access, Channel};
use program::{Failure, child, modes, reason};

use crate::{IO_ERROR, MISSING_INPUT, Options};

const STANDARD: &str = "/dev/stdin";

/// Reads no further than a line's terminator, so that the next command finds what sed leaves.
struct ByLine(Channel, u8);

impl io::Read for ByLine {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let line = Channel::read(&self.0, buffer.len() as u32, Some(self.1), None).map_err(modes::error)?;
        buffer[..line.len()].copy_from_slice(&line);
        Ok(line.len())
    }
}

/// The pattern space or the hold space.
#[derive(Default)]
pub struct Line {
    pub text: Vec<u8>,
    /// The last line of a file may have no terminator, and is then written without one.
    pub lacks_terminator: bool,
}

pub struct Input<'a> {
    options: &'a Options,
    unopened: &'a [PathBuf],
    open: Option<(&'a Path, BufReader<Box<dyn io::Read>>)>,
    /// The file that the latest line came from.
    pub path: &'a Path,
    pub line_number: u64,
    /// The exit code that the files which could not be read have earned.
    pub status: u8,
}

impl<'a> Input<'a> {
    pub fn new(paths: &'a [PathBuf], options: &'a Options) -> Self {
        Self { options, unopened: paths, open: None, path: Path::new("-"), line_number: 0, status: 0 }
    }

    /// Opens the next file that can be read, and reports those that cannot. Returns whether there was one.
    pub fn open_next(&mut self) -> bool {
        self.open = None;
        while let Some(path) = self.unopened.split_off_first() {
            match self.reader(path) {
                Ok(reader) => {
                    self.open = Some((path, reader));
                    return true;
                }
                Err(error) => {
                    eprintln!("sed: can't read {}: {}", path.display(), reason(&error));
                    let status = if error.kind() == io::ErrorKind::IsADirectory { IO_ERROR } else { MISSING_INPUT };
                    self.status = self.status.max(status);
                }
            }
        }
        false
    }

    fn reader(&self, path: &Path) -> io::Result<BufReader<Box<dyn io::Read>>> {
        let is_standard = path == "-" && self.options.backup_suffix.is_none();
        let leaves_rest = || self.options.is_unbuffered || (self.options.may_quit && Path::new(STANDARD).is_file());
        Ok(if is_standard && leaves_rest() {
            BufReader::new(Box::new(ByLine(child::open(STANDARD, Access::Read)?, self.options.terminator)))
        } else if is_standard {
            BufReader::with_capacity(1 << 16, Box::new(io::stdin()))
        } else if path.metadata()?.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        } else {
            BufReader::with_capacity(1 << 16, Box::new(File::open(path)?))
        })
    }

    pub fn is_at_end(&mut self) -> Result<bool, Failure> {
        loop {
            if let Some((path, reader)) = &mut self.open
                && !reader.fill_buf().map_err(|error| Failure::at(path, &error))?.is_empty()
            {
                return Ok(false);
            } else if !self.open_next() {
                return Ok(true);
            }
        }
    }

    /// Adds the next line to the end of `line`. `is_at_end` must have said that there is one.
    pub fn read_onto(&mut self, line: &mut Line) -> Result<(), Failure> {
        let (path, reader) = self.open.as_mut().expect("a file is open");
        (self.path, self.line_number) = (*path, self.line_number + 1);
        loop {
            let block = reader.fill_buf().map_err(|error| Failure::at(&path, &error))?;
            let end = memchr::memchr(self.options.terminator, block);
            line.text.extend_from_slice(&block[..end.unwrap_or(block.len())]);
            let used = end.map_or(block.len(), |end| end + 1);
            reader.consume(used);
            if end.is_some() || used == 0 {
                line.lacks_terminator = end.is_none();
                return Ok(());
            }
        }
    }
}
