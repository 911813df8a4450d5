//! Why a command has no result.

use std::io;
use std::path::PathBuf;

/// Why a command has no result. A program that ran and failed is not an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The argv cannot be given to a program.
    #[error("a command needs a program's name, and its arguments cannot hold a NUL character")]
    Argv,
    /// The working folder cannot be used.
    #[error("{} cannot be the working folder: {why}", folder.display())]
    Folder {
        /// As it was given.
        folder: PathBuf,
        /// The cause.
        why: String,
    },
    /// There is no such program.
    #[error("the program `{0}` was not found; name one that is installed, with each argument apart from it")]
    NotFound(String),
    /// The program exists, but not in the confinement.
    #[error(
        "the program {} was not found in the folders that a confined command sees\n  to allow it: add its folder, and its interpreter's, to `readable` under [native] in your config",
        .0.display()
    )]
    OutOfSight(PathBuf),
    /// The program was found and did not start.
    #[error("`{program}` could not be started: {why}")]
    Start {
        /// As it was given.
        program: String,
        /// The cause.
        why: String,
    },
    /// The confinement could not be built, so nothing ran.
    #[error("the command was not run, since it could not be confined: {0}")]
    Confine(String),
    /// The command ran, and something that it made at a gated path is still there.
    #[error("the command made the gated path {}, which could not be set aside: {source}\n  look at it, and remove it", path.display())]
    SetAside {
        /// The first such path.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// Held changes were not applied, since they would replace newer work.
    #[error("{} changed while the user was being asked", .0.display())]
    ChangedMeanwhile(PathBuf),
    /// The host could not prepare or follow the command.
    #[error("the command could not be prepared or followed: {0}")]
    Io(#[from] io::Error),
}
