//! Takes in what others have pushed to a ticket's branch, and finds the conflicts that this leaves.

use std::collections::BTreeMap;
use std::fs;

use skillcell_library::durable;

use super::Worktree;
use crate::Result;

const THEIRS: &str = "refs/remote/own";
/// Exists from before a merge until its conflicts without markers are settled. No worker runs in that time.
const UNSORTED: &str = "SKILLCELL_UNSORTED";

/// The files in which others' commits conflict with the worker's.
#[derive(Default)]
pub(crate) struct Conflicts {
    /// Those with conflict markers in them.
    pub(crate) marked: Vec<String>,
    /// Those that git could not mark, such as a binary or a deleted file. Each is now as the others left it.
    pub(crate) replaced: Vec<String>,
}

impl Conflicts {
    pub(crate) fn is_empty(&self) -> bool {
        self.marked.is_empty() && self.replaced.is_empty()
    }
}

impl Worktree {
    /// Merges what others have pushed to its branch.
    pub(crate) fn catch_up(&self) -> Result<Conflicts> {
        if !self.is_merging() && self.is_pushed()? {
            self.fetch(&self.branch, THEIRS)?;
            if self.in_worktree(&["rev-list", "--count", &format!("HEAD..{THEIRS}")])? != "0" {
                self.commit("Keep unfinished work")?;
                durable::replace(&self.directory().join(UNSORTED), b"")?;
                if let Err(error) = self.in_worktree(&["merge", "--quiet", "--no-edit", "--no-verify", THEIRS]) {
                    self.is_merging().then_some(()).ok_or(error)?;
                }
            }
        }
        self.conflicts()
    }

    /// The conflicts that are left. Straight after a merge, a file with no markers gets the others' version, since
    /// a commit of the file as it stands would replace their work with nobody having looked.
    pub(crate) fn conflicts(&self) -> Result<Conflicts> {
        let (unsorted, mut conflicts) = (self.directory().join(UNSORTED), Conflicts::default());
        for (name, theirs) in self.unmerged()? {
            if self.has_markers(&name) {
                conflicts.marked.push(name);
            } else if unsorted.exists() {
                self.take_theirs(&name, theirs)?;
                conflicts.replaced.push(name);
            }
        }
        durable::remove(&unsorted)?;
        Ok(conflicts)
    }

    pub(super) fn is_merging(&self) -> bool {
        self.directory().join("MERGE_HEAD").exists()
    }

    /// Each unmerged file, with the mode and the object of the others' version if they have one.
    fn unmerged(&self) -> Result<BTreeMap<String, Option<String>>> {
        let (listed, mut files) = (self.in_worktree(&["ls-files", "--unmerged", "-z"])?, BTreeMap::new());
        // A line has a mode, an object and a stage, of which the third is theirs.
        for (version, name) in listed.split('\0').filter_map(|line| line.split_once('\t')) {
            let theirs: &mut Option<String> = files.entry(name.to_owned()).or_default();
            *theirs = version.strip_suffix(" 3").map(|version| version.replace(' ', ",")).or(theirs.take());
        }
        Ok(files)
    }

    fn has_markers(&self, name: &str) -> bool {
        let path = self.folder.join(name);
        let is_marker = |line: &[u8]| line.starts_with(b"<<<<<<<") && line.windows(6).any(|run| run == b"< HEAD");
        path.symlink_metadata().is_ok_and(|found| found.is_file())
            && fs::read(path).is_ok_and(|bytes| bytes.split(|&byte| byte == b'\n').any(is_marker))
    }

    fn take_theirs(&self, name: &str, theirs: Option<String>) -> Result<()> {
        // The file goes first, so that a crash between the steps cannot leave the worker's version to be committed.
        let Some(version) = theirs else {
            return self.in_worktree(&["rm", "--quiet", "--force", "--", &format!(":(literal){name}")]).map(drop);
        };
        self.in_worktree(&["checkout-index", "--force", "--stage=3", "--", name])?;
        self.in_worktree(&["update-index", "--add", "--cacheinfo", &format!("{version},{name}")]).map(drop)
    }
}
