//! Goes through a folder and those below it, in name order, until the call's time is nearly up.
//!
//! It reads folders through WASI itself, since the C library looks each entry up again for its inode's number.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use globset::{GlobBuilder, GlobMatcher};
use skillcell_sdk::Result;
use wasip2::filesystem::preopens::get_directories;
pub use wasip2::filesystem::types::DescriptorType as Kind;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, DirectoryEntry, ErrorCode, OpenFlags, PathFlags};

/// A walk does not go down into these, unless it starts there.
const SKIPPED: [&str; 2] = [".git", "node_modules"];
/// The share of the call's time limit that a walk may take. The rest is for its last file and for the result.
const TIME_SHARE: f64 = 0.8;

pub struct Walk {
    /// The sandbox's root, and the workspace's path in it.
    root: (Descriptor, PathBuf),
    start: PathBuf,
    is_deep: bool,
    glob: Option<GlobMatcher>,
    /// Each open folder's path from `start`, and its entries that are still ahead, the next one last.
    levels: Vec<(String, Vec<DirectoryEntry>)>,
    /// The folder to go down into next, as a path from `start`.
    descent: Option<String>,
    deadline: Option<Instant>,
    /// The first path that it did not get to, if its time ran out.
    pub stopped_at: Option<PathBuf>,
}

/// A path as the caller would spell it, with its kind or with why that folder could not be read.
pub type Step = (PathBuf, io::Result<Kind>);

impl Walk {
    pub fn new(start: &str, is_deep: bool, glob: Option<String>) -> Result<Self> {
        let glob = glob.map(|glob| if glob.contains('/') { glob } else { format!("**/{glob}") });
        let glob = glob
            .map(|glob| GlobBuilder::new(glob.trim_start_matches("./")).literal_separator(true).build())
            .transpose()?;
        let limit = std::env::var("SKILLCELL_TIMEOUT_MS").ok().and_then(|millis| millis.parse().ok());
        let (root, _) = get_directories().pop().ok_or("the sandbox has no root folder")?;
        Ok(Self {
            root: (root, std::env::current_dir()?),
            start: start.into(),
            glob: glob.map(|glob| glob.compile_matcher()),
            levels: Vec::new(),
            descent: Some(String::new()),
            deadline: limit.map(|millis| Instant::now() + Duration::from_millis(millis).mul_f64(TIME_SHARE)),
            stopped_at: None,
            is_deep,
        })
    }

    fn read(&self, folder: &Path) -> Result<Vec<DirectoryEntry>, ErrorCode> {
        let (root, workspace) = &self.root;
        let path = format!(".{}", workspace.join(folder).display());
        let opened = root.open_at(PathFlags::SYMLINK_FOLLOW, &path, OpenFlags::DIRECTORY, DescriptorFlags::READ)?;
        let stream = opened.read_directory()?;
        let mut entries =
            std::iter::from_fn(|| stream.read_directory_entry().transpose()).collect::<Result<Vec<_>, _>>()?;
        entries.sort_unstable_by(|first, second| second.name.cmp(&first.name));
        Ok(entries)
    }

    /// Notes where it stopped, if its time is up.
    fn stops_at(&mut self, path: &Path) -> bool {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            (self.stopped_at, self.descent, self.levels) = (Some(path.to_owned()), None, Vec::new());
        }
        self.stopped_at.is_some()
    }
}

impl Iterator for Walk {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            if let Some(below) = self.descent.take() {
                let folder = if below.is_empty() { self.start.clone() } else { self.start.join(&below) };
                if self.stops_at(&folder) {
                    return None;
                }
                match self.read(&folder) {
                    Ok(entries) => self.levels.push((below, entries)),
                    // The standard library has the words for the error.
                    Err(code) => {
                        let error = std::fs::read_dir(&folder).err().unwrap_or_else(|| io::Error::other(code.name()));
                        return Some((folder, Err(error)));
                    }
                }
            }
            let (folder, ahead) = self.levels.last_mut()?;
            let Some(DirectoryEntry { type_: kind, name }) = ahead.pop() else {
                self.levels.pop();
                continue;
            };
            let goes_down = self.is_deep && kind == Kind::Directory && !SKIPPED.contains(&&*name);
            let below = if folder.is_empty() { name } else { [folder, "/", &name].concat() };
            let path = self.glob.as_ref().is_none_or(|glob| glob.is_match(&below)).then(|| self.start.join(&below));
            self.descent = goes_down.then_some(below);
            if let Some(path) = path {
                return (!self.stops_at(&path)).then_some((path, Ok(kind)));
            }
        }
    }
}
