//! Finds the files that go into an archive.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use file_status::root;
use program::Failure;

pub struct Found {
    /// The path as the user would write it.
    pub name: String,
    /// The path from the working folder.
    pub path: PathBuf,
    pub metadata: Metadata,
}

#[derive(Default)]
pub struct Walk {
    pub recurses: bool,
    pub follows_links: bool,
    pub sorts: bool,
    /// Each folder comes before its contents.
    pub found: Vec<Found>,
    pub failures: Vec<Failure>,
}

impl Walk {
    /// Adds `name`, which is relative to `base`, and all that is below it.
    pub fn visit(&mut self, base: &Path, name: &str, is_excluded: &dyn Fn(&str) -> bool) {
        if is_excluded(name) {
            return;
        }
        match self.add(base.join(name), name) {
            Ok(children) => {
                let separator = if name.ends_with('/') { "" } else { "/" };
                children.iter().for_each(|child| self.visit(base, &format!("{name}{separator}{child}"), is_excluded));
            }
            Err(error) => self.failures.push(Failure::at(name, &error)),
        }
    }

    /// Adds one file, and returns the names to visit inside it.
    fn add(&mut self, path: PathBuf, name: &str) -> io::Result<Vec<String>> {
        let metadata = if self.follows_links { fs::metadata(&path) } else { fs::symlink_metadata(&path) }?;
        let mut children = Vec::new();
        if metadata.is_dir() && self.recurses {
            for child in fs::read_dir(&path)? {
                children.push(child?.file_name().into_string().map_err(|_| io::ErrorKind::InvalidFilename)?);
            }
        }
        if self.sorts {
            children.sort();
        }
        self.found.push(Found { name: name.to_owned(), path, metadata });
        Ok(children)
    }

    /// Leaves out the archive that is being written, under any of its names.
    pub fn forget(&mut self, archive: &str) {
        // If the archive is named by a link, both the link and the file are left out.
        for follows in [false, true] {
            let (Ok(status), Ok(inode)) = (root::status(archive, follows), root::inode(archive, follows)) else {
                return;
            };
            let is_archive =
                |path: &str| root::inode(path, follows && self.follows_links).is_ok_and(|other| other == inode);
            // Comparing sizes first saves a call to the host for nearly every file.
            self.found
                .retain(|found| found.metadata.len() != status.size || !found.path.to_str().is_some_and(is_archive));
        }
    }
}
