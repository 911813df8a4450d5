//! The private `/tmp` of one session.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A folder that is made on first use.
#[derive(Debug)]
pub struct SessionTemp {
    /// The folder around it, whose time no guest can set.
    holder: PathBuf,
    is_kept: bool,
}

impl SessionTemp {
    /// The folder of the session `id`. It is removed when this is dropped, unless it `is_kept` for the session's next task.
    pub fn new(scratch: &Path, id: &str, is_kept: bool) -> Self {
        Self { holder: scratch.join(format!("session-{id}")), is_kept }
    }

    /// Makes the folder, and dates it so that it is not taken for one that was left behind.
    pub fn open(&self) -> io::Result<PathBuf> {
        let path = self.holder.join("tmp");
        DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
        File::open(&self.holder)?.set_modified(SystemTime::now()).map(|()| path)
    }
}

impl Drop for SessionTemp {
    fn drop(&mut self) {
        if !self.is_kept {
            skillcell_ambient::remove_tree(&self.holder).ok();
        }
    }
}
