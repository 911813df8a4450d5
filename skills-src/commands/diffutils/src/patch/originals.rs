//! Remembers files as they were before a patch. Git's renames and copies refer to those, whatever the order of the parts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use program::{Failure, modes};

use super::reader::Move;

#[derive(Clone)]
pub struct Content {
    pub text: Vec<u8>,
    pub mode: u32,
}

impl Content {
    /// Returns `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Failure> {
        let read = || Ok(Self { text: std::fs::read(path)?, mode: modes::get(path)? });
        path.try_exists().and_then(|exists| exists.then(read).transpose()).map_err(|error| Failure::at(path, &error))
    }
}

struct Original {
    content: Option<Content>,
    /// Whether a rename or a copy has taken the file away or put another in its place.
    is_displaced: bool,
}

#[derive(Default)]
pub struct Originals(HashMap<PathBuf, Original>);

impl Originals {
    /// Notes a file that is about to change.
    pub fn remember(&mut self, path: &Path, is_displaced: bool) -> Result<(), Failure> {
        if !self.0.contains_key(path) {
            self.0.insert(path.to_owned(), Original { content: Content::read(path)?, is_displaced });
        }
        Ok(())
    }

    /// What a rename or a copy starts from, if that is no longer on the disk. No single Git patch edits a file and
    /// then renames it, so such a rename is from a later patch and takes the edit with it.
    pub fn source_of(&self, moves: Option<Move>, path: &Path) -> Option<&Content> {
        let (moves, original) = (moves?, self.0.get(path)?);
        original.content.as_ref().filter(|_| moves == Move::Copy || original.is_displaced)
    }

    /// Starts afresh if these lines begin a commit, since each commit of a series builds on the one before.
    pub fn forget_at_commit(&mut self, lines: &[&[u8]]) {
        if lines.iter().any(|line| line.starts_with(b"From ") || line.starts_with(b"commit ")) {
            self.0.clear();
        }
    }
}
