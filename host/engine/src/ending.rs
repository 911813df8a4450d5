//! How a call ends.

use std::path::PathBuf;

use skillcell_policy::Limit;

/// How a call ended.
#[derive(Debug)]
pub struct Finished {
    /// What the tool returned.
    pub result: Result<Vec<Content>, Failure>,
    /// Its log messages, standard output and standard error.
    pub logs: String,
}

impl From<Failure> for Finished {
    fn from(failure: Failure) -> Self {
        Self { result: Err(failure), logs: String::new() }
    }
}

/// One item of a tool's result.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// Text.
    Text(String),
    /// One well-formed JSON value, as the guest wrote it.
    Json(String),
    /// Bytes.
    Blob {
        /// Such as `image/png`.
        media_type: String,
        /// The content.
        data: Vec<u8>,
    },
}

/// Why a call has no result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    /// The guest refused the arguments.
    #[error("wrong arguments: {0}")]
    InvalidArguments(String),
    /// The tool ran and reported an error.
    #[error("{0}")]
    Failed(String),
    /// A script ended with a code other than 0.
    #[error("it exited with {0}")]
    Exited(u8),
    /// The guest trapped, exited or broke the contract.
    #[error("it crashed: {0}")]
    Crashed(String),
    /// It hit a limit.
    #[error("it was stopped because {0}")]
    Limit(Limit),
    /// It was about to replace a file that someone else had changed since it read it.
    #[error("it was stopped because {} was changed by something else while it ran", path.display())]
    Conflict {
        /// The file.
        path: PathBuf,
        /// Whether it had used its store, whose changes are not taken back.
        used_store: bool,
    },
    /// What it wrote could not take the file's place.
    #[error("it was stopped because {} could not be saved: {cause}", path.display())]
    NotSaved {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: String,
    },
    /// The caller cancelled it.
    #[error("it was cancelled")]
    Cancelled,
}
