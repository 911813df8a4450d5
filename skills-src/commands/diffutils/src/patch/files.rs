//! Writes what patching produces: the new files, their backups and the rejected hunks.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use program::{Failure, modes};

#[derive(Default)]
pub struct Files {
    /// The files that this run has begun. A second patch for the same file adds to its rejects and keeps its backup.
    begun: HashSet<PathBuf>,
}

pub fn with_suffix(path: &Path, suffix: impl AsRef<std::ffi::OsStr>) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Writes a file and the folders that lead to it. Without a mode, a file that exists keeps its own.
pub fn write(path: &Path, text: &[u8], mode: Option<u32>) -> Result<(), Failure> {
    let write = || -> io::Result<()> {
        if let Some(folder) = path.parent().filter(|folder| *folder != "" && !folder.is_dir()) {
            fs::create_dir_all(folder)?;
        }
        let mut file = File::create(path)?;
        mode.map_or(Ok(()), |mode| modes::set(path, mode & 0o777 & !modes::umask()))?;
        file.write_all(text)
    };
    write().map_err(|error| Failure::at(path, &error))
}

/// Removes a file, and the folders that this leaves empty.
pub fn remove(path: &Path) -> Result<(), Failure> {
    fs::remove_file(path).map_err(|error| Failure::at(path, &error))?;
    let mut folders = path.ancestors().skip(1).take_while(|folder| path.is_relative() && folder.file_name().is_some());
    let is_empty = |folder: &Path| fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    _ = folders.all(|folder| is_empty(folder) && fs::remove_dir(folder).is_ok());
    Ok(())
}

impl Files {
    /// Notes that a file is about to change, and copies it first if `is_wanted` and it has not changed before.
    pub fn back_up(&mut self, backup: PathBuf, text: &[u8], mode: Option<u32>, is_wanted: bool) -> Result<(), Failure> {
        if self.begun.insert(backup.clone()) && is_wanted { write(&backup, text, mode) } else { Ok(()) }
    }

    /// Adds to a file, which is emptied and given the mode the first time.
    pub fn append(&mut self, path: &Path, text: &[u8], mode: Option<u32>) -> Result<(), Failure> {
        if self.begun.insert(path.to_owned()) {
            return write(path, text, mode);
        }
        let file = File::options().append(true).open(path);
        file.and_then(|mut file| file.write_all(text)).map_err(|error| Failure::at(path, &error))
    }
}
