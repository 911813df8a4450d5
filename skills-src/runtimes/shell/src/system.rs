//! The programs and devices that scripts expect at fixed paths, which the sandbox does not have.

use std::path::Path;

use crate::internal;

const PROGRAM_FOLDERS: [&str; 3] = ["/bin", "/usr/bin", "/usr/local/bin"];
/// A file is read whole, so an endless device must end.
const DEVICE_BYTES: usize = 1 << 20;

pub fn provides(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<std::collections::HashSet<&str>> =
        std::sync::LazyLock::new(|| include_str!("../provides.txt").lines().collect());
    NAMES.contains(name)
}

pub enum Entry {
    Folder,
    Program(String),
    Null,
    Zero,
    Random,
    /// Nothing is there, and asking the host would report a denial for each search of `PATH`.
    Absent,
}

impl Entry {
    pub fn at(path: &Path) -> Option<Self> {
        let path = path.to_str()?;
        if let Some(name) = path.strip_prefix(internal::FOLDER) {
            return Some(Self::Program(internal::original_text(name)));
        }
        let (folder, name) = path.rsplit_once('/')?;
        Some(match path {
            "/dev/null" => Self::Null,
            "/dev/zero" => Self::Zero,
            "/dev/random" | "/dev/urandom" => Self::Random,
            "/dev" => Self::Folder,
            _ if PROGRAM_FOLDERS.contains(&path) => Self::Folder,
            _ if PROGRAM_FOLDERS.contains(&folder) && provides(name) => {
                Self::Program(format!("#!/bin/sh\nexec {name} \"$@\"\n"))
            }
            _ if PROGRAM_FOLDERS.contains(&folder) || (folder == "/dev" && name != "shm") => Self::Absent,
            _ => return None,
        })
    }

    pub fn read(self) -> std::io::Result<Vec<u8>> {
        match self {
            Self::Program(text) => Ok(text.into_bytes()),
            Self::Null => Ok(Vec::new()),
            Self::Zero => Ok(vec![0; DEVICE_BYTES]),
            Self::Random => Ok(wasip2::random::random::get_random_bytes(DEVICE_BYTES as u64 / 16)),
            Self::Folder => Err(std::io::Error::new(std::io::ErrorKind::IsADirectory, "Is a directory")),
            Self::Absent => Err(Self::not_found()),
        }
    }

    pub fn not_found() -> std::io::Error {
        std::io::Error::new(std::io::ErrorKind::NotFound, "No such file or directory")
    }
}
