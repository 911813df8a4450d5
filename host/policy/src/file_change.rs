//! The steps by which an engine changes the user's files, as the journal is told of them.

use std::path::Path;

use crate::Effect;

/// One step by which the user's files change. One [`Effect::Write`] can take several.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant names its fields")]
pub enum FileChange<'a> {
    /// An empty file is created.
    Create { path: &'a Path },
    /// The file gets the bytes of the host file `content`, and `mode`. A new file takes its name, unless `in_place`.
    Replace { path: &'a Path, content: &'a Path, mode: u32, in_place: bool },
    /// A symbolic link to `target` is created.
    Link { path: &'a Path, target: &'a Path },
    /// The file grows by `bytes`.
    Append { path: &'a Path, bytes: &'a [u8] },
    /// Part of the file is overwritten with `new`, or its size is set.
    Patch { path: &'a Path, new: NewBytes<'a> },
    /// A folder is created, or something is deleted, moved, or given another mode or other times.
    Entry(&'a Effect),
}

impl<'a> FileChange<'a> {
    /// The paths that it changes. The last is the one that gets new content.
    pub fn paths(self) -> Vec<&'a Path> {
        match self {
            Self::Create { path }
            | Self::Replace { path, .. }
            | Self::Link { path, .. }
            | Self::Append { path, .. }
            | Self::Patch { path, .. } => vec![path],
            Self::Entry(effect) => effect.paths(),
        }
    }

    /// The bytes that it puts there.
    pub fn new_bytes(self) -> Option<NewBytes<'a>> {
        match self {
            Self::Replace { content, .. } => Some(NewBytes::File(content)),
            Self::Entry(Effect::Move { from, .. }) => Some(NewBytes::File(from)),
            Self::Append { bytes, .. } => Some(NewBytes::Slice(bytes)),
            Self::Patch { new, .. } => Some(new),
            Self::Create { .. } | Self::Link { .. } | Self::Entry(_) => None,
        }
    }
}

/// The bytes that a change puts in a file.
#[derive(Clone, Copy, Debug)]
pub enum NewBytes<'a> {
    /// These.
    Slice(&'a [u8]),
    /// Those of this host file.
    File(&'a Path),
}
