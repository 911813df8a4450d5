//! A file that the search has reached. Its status is fetched only if needed, since each fetch walks the whole path.

use std::cell::Cell;
use std::io;

use file_status::name::last;
use file_status::{Kind, Status, root};

pub struct Entry<'a> {
    /// The operand under which it was found.
    pub start: &'a str,
    pub path: String,
    pub depth: usize,
    pub kind: Kind,
    /// Whether a link at this path would have been followed.
    pub follows: bool,
    status: Cell<Option<Status>>,
}

impl<'a> Entry<'a> {
    pub fn new(start: &'a str, path: String, depth: usize, kind: Kind, follows: bool) -> Self {
        Self { start, path, depth, kind, follows, status: Cell::new(None) }
    }

    pub fn name(&self) -> &str {
        last(&self.path)
    }

    /// The folder and the last name as `%h` and `%f` give them. The name keeps any slash after it.
    pub fn split(&self) -> (&str, &str) {
        match self.path.trim_end_matches('/').rfind('/') {
            Some(slash) => (&self.path[..slash], &self.path[slash + 1..]),
            None if self.path.starts_with('/') => ("", "/"),
            None => (".", &self.path),
        }
    }

    pub fn status(&self) -> io::Result<Status> {
        let status = self.status.get().map_or_else(|| root::status_or_link(&self.path, self.follows), Ok)?;
        self.status.set(Some(status));
        Ok(status)
    }

    pub fn mode(&self) -> io::Result<u32> {
        self.kind.mode_at(&self.path)
    }

    pub fn inode(&self) -> io::Result<u64> {
        root::inode(&self.path, self.kind != Kind::Link)
    }

    /// Where it leads, if it is a link.
    pub fn target(&self) -> io::Result<Option<String>> {
        (self.kind == Kind::Link).then(|| root::read_link(&self.path)).transpose()
    }
}

/// The letter by which `-type` knows a kind.
pub fn type_letter(kind: Kind) -> io::Result<char> {
    match kind {
        Kind::File => Ok('f'),
        Kind::Special => Err(io::Error::other("the sandbox does not say whether it is a pipe, a socket or a device")),
        other => Ok(other.letter()),
    }
}
