//! Why a package or a value could not be read.

use std::fmt::Display;

/// Why a package or a value could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// One line of a file is wrong or ambiguous.
    #[error("{file}:{line}: {cause}")]
    Line {
        /// The file, as the user knows it.
        file: String,
        /// Counted from 1.
        line: usize,
        /// What is wrong, and how to put it right.
        cause: String,
    },
    /// A file, folder or archive entry is wrong as a whole.
    #[error("{file}: {cause}")]
    File {
        /// The file, as the user knows it.
        file: String,
        /// What is wrong, and how to put it right.
        cause: String,
    },
    /// A rule, name or quantity is malformed.
    #[error("`{value}` is not {expected}")]
    Value {
        /// The text given.
        value: String,
        /// What would be accepted.
        expected: String,
    },
}

impl Error {
    /// An error about a whole file.
    pub fn file(file: impl Display, cause: impl Display) -> Self {
        Self::File { file: file.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn line(file: &str, line: usize, cause: impl Display) -> Self {
        Self::Line { file: file.to_owned(), line, cause: cause.to_string() }
    }

    /// An error about a value that is not what was `expected`.
    pub fn value(value: &str, expected: impl Display) -> Self {
        Self::Value { value: value.to_owned(), expected: expected.to_string() }
    }

    /// Names the file from the root of a source in which its skill sits at `folder`.
    #[must_use]
    pub fn within(mut self, folder: &str) -> Self {
        if let Self::Line { file, .. } | Self::File { file, .. } = &mut self
            && !folder.is_empty()
        {
            *file = format!("{folder}/{file}");
        }
        self
    }
}
