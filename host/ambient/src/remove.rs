//! Removes folders whose content a third party's program chose.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::new_id;

/// A folder with a longer path than this, from the top, is moved up before it is entered.
const MAX_INNER_BYTES: usize = 1024;

/// Removes a folder with all that is in it, however deep that is nested and whatever its modes. No link is followed.
pub fn remove_tree(root: &Path) -> io::Result<()> {
    let open_up = |folder: &Path| fs::set_permissions(folder, Permissions::from_mode(0o700));
    let (mut ahead, mut emptied) = (vec![root.to_owned()], Vec::new());
    while let Some(mut folder) = ahead.pop() {
        open_up(&folder)?;
        if folder.as_os_str().len() > root.as_os_str().len() + MAX_INNER_BYTES {
            let near = root.join(new_id());
            fs::rename(&folder, &near)?;
            folder = near;
        }
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() { ahead.push(entry.path()) } else { fs::remove_file(entry.path())? }
        }
        emptied.push(folder);
    }
    emptied.iter().rev().try_for_each(fs::remove_dir)
}

/// A private folder that is removed when this is dropped.
#[derive(Debug)]
pub struct ScratchFolder(PathBuf);

impl ScratchFolder {
    /// Makes a new one in `parent`, with a name that starts with `prefix`.
    pub fn new(parent: &Path, prefix: &str) -> io::Result<Self> {
        let path = parent.join(format!("{prefix}{}", new_id()));
        DirBuilder::new().recursive(true).mode(0o700).create(&path).map(|()| Self(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        remove_tree(&self.0).ok();
    }
}

/// Removes the folders in `parent` that nothing has touched for a day, such as those of a process that was killed.
pub fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let age =
            entry.metadata().ok().filter(fs::Metadata::is_dir).and_then(|found| found.modified().ok()?.elapsed().ok());
        if age > Some(std::time::Duration::from_secs(24 * 3600)) {
            remove_tree(&entry.path()).ok();
        }
    }
}
