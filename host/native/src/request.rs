//! What a caller says of a program that is to stay.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use crate::{Installed, Terminal};

/// A program to start as a [`Resident`](crate::Resident).
pub struct ResidentRequest {
    /// The program first.
    pub arguments: Vec<OsString>,
    /// Its variables, besides those that every native program gets.
    pub environment: Vec<(OsString, OsString)>,
    /// Its working folder.
    pub folder: PathBuf,
    /// Its standard input, output and error, as far as `terminal` does not take their place.
    pub streams: [OwnedFd; 3],
    /// Its terminal, if it gets one.
    pub terminal: Option<Terminal>,
    /// The programs that it is shown, wherever they are installed.
    pub programs: Vec<Installed>,
    /// Folders that it expects to find and is not granted. They are shown with nothing in them.
    pub empty_folders: Vec<PathBuf>,
}
