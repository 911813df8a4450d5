//! Settles whose index counts when the user and a running program have both written it. A mere `git status` writes the
//! index, and editors run that all the time, so what matters is who has staged something since the two last agreed.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags};
use skillcell_ambient::ScratchFolder;
use skillcell_policy::Grant;

use super::{HostGit, index, is_of_work_tree};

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
pub(crate) struct AgreedIndexes(HashMap<PathBuf, Arc<File>>);

impl AgreedIndexes {
    /// If `path` is an index, notes that the program has the version that is now in the host file `content`.
    pub fn note(&mut self, path: &Path, content: &Path) {
        if !is_of_work_tree(path, "index") {
            return;
        }
        self.0.remove(path);
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        if self.0.len() < MOST_INDEXES
            && let Ok(file) = rustix::fs::open(content, flags, Mode::empty())
        {
            self.0.insert(path.to_owned(), Arc::new(file.into()));
        }
    }

    /// Compares the user's index at `path` with the program's `draft` of it. What cannot be read is a conflict.
    pub fn stager(&self, grant: &Grant, user_home: &Path, path: &Path, draft: &Path) -> Stager {
        let compare = || {
            let git = HostGit::find(grant, user_home)?;
            let [empty, copies] = ["empty-", "agreed-"].map(|name| ScratchFolder::new(draft.parent()?, name).ok());
            let (empty, copies) = empty.zip(copies)?;
            let staged = |file: &Path| index::staged(&git, path.parent()?, empty.path(), file).ok();
            let (users, programs) = (staged(path)?, staged(draft)?);
            if users == programs {
                return Some(Stager::User);
            }
            let (mut agreed, copy) = (&**self.0.get(path)?, copies.path().join("index"));
            agreed.rewind().and_then(|()| io::copy(&mut agreed, &mut File::create_new(&copy)?)).ok()?;
            let agreed = staged(&copy)?;
            if programs == agreed { Some(Stager::User) } else { (users == agreed).then_some(Stager::Program) }
        };
        compare().unwrap_or(Stager::Both)
    }
}
