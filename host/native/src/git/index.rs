//! Tells whether git tracks a file, without running git on an index that a command may have written.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const LARGEST_INDEX: u64 = 256 << 20;

pub(crate) struct Index(Vec<u8>);

impl Index {
    /// Empty if it cannot be read.
    pub fn of(work_tree: &Path) -> Self {
        let path = work_tree.join(".git/index");
        let is_readable = path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_INDEX);
        Self(is_readable.then(|| fs::read(path).ok()).flatten().unwrap_or_default())
    }

    /// Whether it may have a file below `folder`. This is far quicker than asking about each of them.
    pub fn may_have_below(&self, folder: &Path) -> bool {
        let prefix = [folder.as_os_str().as_bytes(), b"/"].concat();
        self.0.windows(prefix.len()).any(|run| run == prefix)
    }

    /// Looks for the entry as versions 2 and 3 spell it: the low byte of the name's length, the name, and a NUL.
    pub fn has(&self, name: &Path) -> bool {
        let name = name.as_os_str().as_bytes();
        let entry = [&name.len().to_le_bytes()[..1], name].concat();
        self.0.split(|&byte| byte == 0).any(|run| run.ends_with(&entry))
    }
}
