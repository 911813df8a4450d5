//! Finds out whether this machine can confine a command.

use std::path::PathBuf;

/// What holds a command in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Confinement {
    /// The `bwrap` at this path.
    Bubblewrap(PathBuf),
    /// Nothing, and why, in words for the user. The command can do all that the user can.
    Unavailable(String),
}

impl Confinement {
    /// Looks for `bwrap` in the absolute entries of `PATH`, and runs a trial command in it.
    #[cfg(target_os = "linux")]
    pub fn detect() -> Self {
        let Some(bwrap) = crate::environment::on_path("bwrap").next() else {
            return Self::Unavailable("bubblewrap is not installed: install the package `bubblewrap`".into());
        };
        match crate::bubblewrap::try_out(&bwrap) {
            Ok(()) => Self::Bubblewrap(bwrap),
            Err(why) => Self::Unavailable(format!("{} does not work on this machine: {why}", bwrap.display())),
        }
    }

    /// Only Linux has bubblewrap.
    #[cfg(not(target_os = "linux"))]
    pub fn detect() -> Self {
        Self::Unavailable("commands can be confined only on Linux".into())
    }
}
