//! Why a native program has no exit code.

use std::io;

/// Why a native program has no exit code. A program that ran and failed is not an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The compartment was built, and the program did not start in it.
    #[error("it could not be started: {0}")]
    Start(String),
    /// The compartment could not be built, so nothing ran.
    #[error("it was not run, since it could not be confined: {0}\n  to see why, and how to mend it: skillcell doctor")]
    Confine(String),
    /// The host could not prepare or follow the program. None of its changes was made.
    #[error("its compartment could not be prepared or read: {0}")]
    Io(#[from] io::Error),
}
