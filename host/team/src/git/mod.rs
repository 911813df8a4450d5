//! The host's own git, on a ticket's worktree.
//!
//! A guest wrote the files, so git is told where its directory is and never looks for one. That directory is in
//! Skillcell's state, and no other config is read, so no hook, filter or monitor is defined that a file could name.

mod command;
mod merge;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub(crate) use merge::Conflicts;
use skillcell_format::sha256;
use skillcell_library::durable;
use skillcell_policy::Secret;
use url::Url;

use crate::Result;

const SET_ASIDE: &str = ".git.set-aside";

/// Where a repository is, and the token for it.
pub(crate) struct Remote {
    pub(crate) url: Url,
    pub(crate) token: Option<Secret>,
}

/// One ticket's worktree and branch. While this exists, no other git of ours works on the repository.
pub(crate) struct Worktree {
    remote: Remote,
    /// The bare clone that the repository's tickets share.
    clone: PathBuf,
    folder: PathBuf,
    branch: String,
    lock: File,
}

impl Worktree {
    /// Waits for the repository's lock. `clones` is the folder of the bare clones.
    pub(crate) fn lock(clones: &Path, remote: Remote, folder: &Path, branch: &str) -> Result<Self> {
        let clone = clones.join(&sha256(remote.url.as_str().as_bytes())[..16]);
        durable::create_private_folder(&clone)?;
        let own = Self {
            lock: durable::lock(&clone.with_extension("lock"))?,
            remote,
            clone,
            folder: folder.to_owned(),
            branch: branch.to_owned(),
        };
        // So any lock file is one that a killed git left.
        for folder in [own.directory(), own.clone.clone(), own.clone.join("refs/heads"), own.clone.join("refs/remote")]
        {
            for name in durable::names(&folder)?.iter().filter(|name| name.ends_with(".lock")) {
                durable::remove(&folder.join(name))?;
            }
        }
        own.set_aside_repositories().map_err(skillcell_library::Error::at(&own.folder))?;
        Ok(own)
    }

    /// Makes the worktree at the tip of `base`, in the place of any half-made one, and returns that commit.
    pub(crate) fn create(&self, base: &str) -> Result<String> {
        self.remove()?;
        self.folder.parent().map(durable::create_private_folder).transpose()?;
        self.init()?;
        self.fetch(base, "refs/remote/base")?;
        self.in_clone(&[
            "worktree",
            "add",
            "--quiet",
            "-B",
            &self.branch,
            "--",
            &self.folder.to_string_lossy(),
            "refs/remote/base",
        ])?;
        self.in_worktree(&["rev-parse", "HEAD"])
    }

    /// Makes the worktree at the tip of its own branch. Returns false if that has never been pushed.
    pub(crate) fn restore(&self) -> Result<bool> {
        self.init()?;
        Ok(self.is_pushed()? && self.create(&self.branch).map(|_| true)?)
    }

    /// Commits any changes, and returns the branch's last commit.
    pub(crate) fn commit(&self, message: &str) -> Result<String> {
        let left_out = [format!(":(exclude,glob)**/{SET_ASIDE}*/**"), format!(":(exclude,glob)**/{SET_ASIDE}*")];
        let add_all = || self.in_worktree(&["add", "--all", "--", ".", &left_out[0], &left_out[1]]);
        add_all()?;
        // A native git may have written the index, and marked in it a file that the gates never saw. Reading a tree
        // drops all marks and recorded times, so the second pass goes by the files alone.
        self.in_worktree(&["read-tree", &self.in_worktree(&["write-tree"])?])?;
        add_all()?;
        if self.is_merging() || !self.in_worktree(&["diff", "--cached", "--name-only", "--no-ext-diff"])?.is_empty() {
            let message = format!("{:.4000}", message.replace('\0', ""));
            self.in_worktree(&["commit", "--quiet", "--no-verify", "--allow-empty-message", "--message", &message])?;
        }
        self.in_worktree(&["rev-parse", "HEAD"])
    }

    /// Pushes its own branch and no other, and never by force.
    pub(crate) fn push(&self) -> Result<()> {
        let own = format!("{0}:{0}", self.reference());
        self.in_clone(&["push", "--quiet", "--no-verify", "--", self.remote.url.as_str(), &own]).map(drop)
    }

    /// Git would go into a repository that a native command made in the folder, and obey that one's config.
    fn set_aside_repositories(&self) -> std::io::Result<()> {
        let mut folders = Vec::from_iter(self.folder.exists().then(|| self.folder.clone()));
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(&folder)?.collect::<Result<Vec<_>, _>>()? {
                if entry.file_name().eq_ignore_ascii_case(".git") && folder != self.folder {
                    fs::rename(entry.path(), folder.join(format!("{SET_ASIDE}-{}", skillcell_ambient::new_id())))?;
                } else if entry.file_type()?.is_dir() {
                    folders.push(entry.path());
                }
            }
        }
        Ok(())
    }

    /// Removes the worktree, unless it holds changes that were never committed. Its commits stay in the clone.
    pub(crate) fn tidy(&self) -> Result<()> {
        if self.in_worktree(&["status", "--porcelain", "--ignore-submodules"])?.is_empty() {
            self.remove()
        } else {
            Ok(())
        }
    }

    fn init(&self) -> Result<()> {
        self.in_clone(&["init", "--quiet", "--bare", "--template="]).map(drop)
    }

    fn is_pushed(&self) -> Result<bool> {
        Ok(!self.in_clone(&["ls-remote", "--", self.remote.url.as_str(), &self.reference()])?.is_empty())
    }

    fn remove(&self) -> Result<()> {
        Ok([&self.folder, &self.directory()].into_iter().try_for_each(|folder| durable::remove(folder))?)
    }

    fn fetch(&self, branch: &str, into: &str) -> Result<()> {
        self.in_clone(&[
            "fetch",
            "--quiet",
            "--no-tags",
            "--",
            self.remote.url.as_str(),
            &format!("+refs/heads/{branch}:{into}"),
        ])
        .map(drop)
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// Git names a worktree's own directory after its folder.
    fn directory(&self) -> PathBuf {
        self.clone.join("worktrees").join(self.folder.file_name().unwrap_or_default())
    }
}
