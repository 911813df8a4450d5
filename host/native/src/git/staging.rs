//! Settles whose index counts when the user and a running program have both written it. A mere `git status` writes the
//! index, and editors run that all the time, so what matters is who has staged something since the two last agreed.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags};
use skillcell_ambient::ScratchFolder;
use skillcell_policy::Grant;

use super::{HostGit, Repositories, index, is_of_work_tree};

/// Each takes a file descriptor. In a repository past this number, two indexes that differ are a conflict.
const MOST_INDEXES: usize = 128;

/// Who has changed what an index stages.
#[derive(PartialEq)]
pub(crate) enum Stager {
    /// The program has staged nothing that the user's index lacks.
    User,
    Program,
    Both,
}

/// Each of the user's indexes as the program last saw it. Git never writes an index in place, so an open file keeps that
/// version.
#[derive(Clone, Default)]
pub(crate) struct AgreedIndexes {
    files: HashMap<PathBuf, Arc<File>>,
    /// Those of which the program still sees a version of its own that was not made.
    diverged: HashSet<PathBuf>,
}

impl AgreedIndexes {
    /// If `path` is an index, notes that the program has the version that is now in the host file `content`.
    pub fn note(&mut self, path: &Path, content: &Path) {
        if !is_of_work_tree(path, "index") {
            return;
        }
        self.files.remove(path);
        self.diverged.remove(path);
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        if self.files.len() < MOST_INDEXES
            && let Ok(file) = rustix::fs::open(content, flags, Mode::empty())
        {
            self.files.insert(path.to_owned(), Arc::new(file.into()));
        }
    }

    /// Notes that the program's change at `path` was not made.
    pub fn note_refusal(&mut self, path: &Path) {
        self.diverged.extend(self.files.contains_key(path).then(|| path.to_owned()));
    }

    /// Whether `path` is an index in which the user's git has staged nothing that the program has not seen. `scratch` is a
    /// folder of the host's.
    pub fn is_only_refreshed(&self, repositories: &Repositories, path: &Path, scratch: &Path) -> bool {
        let compare = || {
            let git = repositories.git.as_ref()?;
            Some(self.staged_when_agreed(git, path, scratch)? == staged(git, path, path, scratch)?)
        };
        !self.diverged.contains(path) && compare().unwrap_or(false)
    }

    /// Compares the user's index at `path` with the program's `draft` of it. What cannot be read is a conflict.
    pub fn stager(&self, grant: &Grant, user_home: &Path, path: &Path, draft: &Path) -> Stager {
        let compare = || {
            let (git, scratch) = (HostGit::find(grant, user_home)?, draft.parent()?);
            let (users, programs) = (staged(&git, path, path, scratch)?, staged(&git, path, draft, scratch)?);
            if users == programs {
                return Some(Stager::User);
            }
            let agreed = self.staged_when_agreed(&git, path, scratch)?;
            if programs == agreed { Some(Stager::User) } else { (users == agreed).then_some(Stager::Program) }
        };
        compare().unwrap_or(Stager::Both)
    }

    fn staged_when_agreed(&self, git: &HostGit, path: &Path, scratch: &Path) -> Option<Vec<u8>> {
        let (agreed, folder) = (self.files.get(path)?, ScratchFolder::new(scratch, "agreed-").ok()?);
        // Clones share the open file, so it is read without moving its position.
        let (mut bytes, copy) = (vec![0; agreed.metadata().ok()?.len().try_into().ok()?], folder.path().join("index"));
        agreed.read_exact_at(&mut bytes, 0).and_then(|()| fs::write(&copy, bytes)).ok()?;
        staged(git, path, &copy, scratch)
    }
}

/// What the file `version` of the index at `path` stages.
fn staged(git: &HostGit, path: &Path, version: &Path, scratch: &Path) -> Option<Vec<u8>> {
    index::staged(git, path.parent()?, ScratchFolder::new(scratch, "empty-").ok()?.path(), version).ok()
}
