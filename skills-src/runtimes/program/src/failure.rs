//! Why a command stops.

use std::fmt::Display;
use std::io;

/// A message, which is shown after the command's name, and an exit code.
#[derive(Debug)]
pub struct Failure {
    pub code: u8,
    pub message: String,
}

impl Failure {
    pub fn new(code: u8, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    /// Refuses something that the real command does and ours cannot.
    pub fn unavailable(what: impl Display) -> Self {
        Self::new(2, format_args!("{what} is not available in the sandbox"))
    }

    /// An error that concerns one file.
    pub fn at(path: impl AsRef<std::path::Path>, error: &io::Error) -> Self {
        Self::new(1, format_args!("{}: {}", path.as_ref().display(), reason(error)))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(1, reason(&error))
    }
}

impl From<lexopt::Error> for Failure {
    fn from(error: lexopt::Error) -> Self {
        match error {
            lexopt::Error::UnexpectedOption(option) => {
                Self::new(2, format_args!("option '{option}' is unknown, or not available in the sandbox"))
            }
            other => Self::new(2, other),
        }
    }
}

/// An error as the usual commands word it, without Rust's "(os error 44)".
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}
