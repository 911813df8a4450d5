//! Finds the files that go into an archive.

use std::fs::{self, Metadata};
use std::io;
use std::path::{self, Component, Path, PathBuf};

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

    /// Leaves out the archive that is being written.
    pub fn forget(&mut self, archive: &Path) {
        let whole = normalise(archive);
        self.found.retain(|found| found.path.file_name() != archive.file_name() || normalise(&found.path) != whole);
    }
}

/// Works on the text alone, because resolving links would look at folders that the grant may not cover.
fn normalise(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for component in path::absolute(path).unwrap_or_default().components() {
        if component == Component::ParentDir {
            whole.pop();
        } else {
            whole.push(component);
        }
    }
    whole
}
