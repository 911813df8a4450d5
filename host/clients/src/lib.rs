//! Links Skillcell to the agents that people already use, and takes that back.
//!
//! A link registers the MCP server in a [`Client`]'s settings, and keeps a stub for each skill in the folder that the client
//! loads skills from. [`Links`] records each change, so that it can be undone.

mod client;
mod edit;
mod import;
mod jsonc;
mod links;
mod secret_signs;
mod stubs;
mod toml_file;

use std::path::{Path, PathBuf};

pub use client::{Client, TOKEN_VARIABLE, Transport};
pub use import::{ListedServer, ServerPlace};
pub use links::{Links, taken_over_copy};
pub use stubs::is_stub;

/// Why a client was not linked or unlinked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Skillcell's own state could not be read or written.
    #[error(transparent)]
    Library(#[from] skillcell_library::Error),
    /// One of the client's files could not be read, understood or written.
    #[error("{file}: {cause}", file = .0.display(), cause = .1)]
    File(PathBuf, String),
}

impl Error {
    fn at<E: ToString>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::File(path.to_owned(), cause.to_string())
    }
}
