//! The copy of a workspace's runs-later files from before a command, and how the workspace differs from it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use skillcell_policy::Gates;

use super::{mark, runs_later, tree};
use crate::rules::Access;
use crate::survey::{Kind, Survey, TreeEntry};

/// The most entries, and the most bytes, that are copied of one gated file or folder.
const MAX_ENTRIES: usize = 2000;
const MAX_BYTES: u64 = 32 << 20;

/// Lists the exempt paths. It exists from when the copy is whole until the workspace has been put right.
const UNSETTLED: &str = "unsettled";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Baseline {
    pub(super) workspace: PathBuf,
    pub(super) folder: PathBuf,
    /// The paths that were not copied and are not compared, since they are allowed or masked.
    exempt: HashSet<PathBuf>,
}

impl Baseline {
    /// Makes the copy. Also returns the gated paths that could not be copied, which the caller must mask.
    pub fn take(
        folder: &Path,
        allowed: &[PathBuf],
        survey: &Survey,
        gates: &Gates,
    ) -> io::Result<(Self, Vec<PathBuf>)> {
        let is_closed =
            |entry: &&TreeEntry| entry.access != Access::Open && survey.0[entry.parent].access == Access::Open;
        let closed = survey.0.iter().filter(is_closed).map(|entry| &entry.path);
        let exempt = closed.chain(allowed).cloned().collect();
        let mut own = Self { workspace: survey.0[0].path.clone(), folder: folder.to_owned(), exempt };
        fs::create_dir_all(own.copy_of(&own.workspace))?;

        let (marks, mut tops) = (mark(survey, gates), Vec::from_iter(0..survey.0.len()));
        let mut groups: BTreeMap<usize, Vec<&TreeEntry>> = BTreeMap::new();
        for (index, entry) in survey.0.iter().enumerate().skip(1).filter(|(index, _)| marks[*index]) {
            if entry.parent != 0 && marks[entry.parent] {
                tops[index] = tops[entry.parent];
            }
            if !allowed.iter().any(|path| entry.path.starts_with(path)) {
                groups.entry(tops[index]).or_default().push(entry);
            }
        }
        groups.retain(|_, entries| !own.copy(entries));
        let uncopied: Vec<_> = groups.into_keys().map(|top| survey.0[top].path.clone()).collect();
        own.exempt.extend(uncopied.iter().cloned());

        let list: Vec<_> = own.exempt.iter().map(|path| path.as_os_str().as_bytes()).collect();
        let draft = own.marker().with_extension("new");
        fs::write(&draft, list.join(&0))?;
        fs::rename(draft, own.marker())?;
        Ok((own, uncopied))
    }

    /// The baseline in `folder`, if the host died before it had put the workspace right.
    pub(super) fn unsettled(folder: &Path, workspace: &Path) -> Option<Self> {
        let list = fs::read(folder.join(UNSETTLED)).ok()?;
        let paths = list.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        let exempt = paths.map(|path| OsStr::from_bytes(path).into()).collect();
        Some(Self { workspace: workspace.to_owned(), folder: folder.to_owned(), exempt })
    }

    pub(super) fn marker(&self) -> PathBuf {
        self.folder.join(UNSETTLED)
    }

    /// Where the copy of a path in the workspace is, if there is one.
    pub(super) fn copy_of(&self, path: &Path) -> PathBuf {
        self.folder.join("before").join(path.strip_prefix(&self.workspace).unwrap_or(Path::new("")))
    }

    /// Returns whether all of the entries were copied.
    fn copy(&self, entries: &[&TreeEntry]) -> bool {
        let copy = |entry: &&TreeEntry| {
            let to = self.copy_of(&entry.path);
            to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| tree::copy_one(&entry.path, &to)).is_ok()
        };
        entries.len() <= MAX_ENTRIES
            && entries.iter().map(|entry| entry.stamp.size).sum::<u64>() <= MAX_BYTES
            && entries.iter().all(|entry| !entry.is_unlisted && entry.kind != Kind::Special)
            && entries.iter().all(copy)
    }

    /// The topmost paths that differ from the copy. `marks` says which of the survey's entries may not be new.
    pub(super) fn changed(&self, now: &Survey, marks: &[bool], gates: &Gates) -> io::Result<BTreeSet<PathBuf>> {
        let (mut changed, mut folders) = (BTreeSet::new(), vec![self.workspace.clone()]);
        while let Some(folder) = folders.pop() {
            for copy in fs::read_dir(self.copy_of(&folder))? {
                let copy = copy?;
                let path = folder.join(copy.file_name());
                match (copy.file_type()?.is_dir(), path.symlink_metadata()) {
                    _ if self.exempt.contains(&path) => {}
                    (true, Ok(found)) if found.is_dir() => folders.push(path),
                    (true, Err(_)) if !runs_later(gates, &path) => folders.push(path),
                    // This takes in a link that stands where a folder was, so that nothing is put back through it.
                    _ => changed.extend((!tree::is_same(&copy.path(), &path)).then_some(path)),
                }
            }
        }
        for (entry, _) in now.0.iter().zip(marks).skip(1).filter(|(_, is_marked)| **is_marked) {
            let is_covered = entry.path.ancestors().any(|path| self.exempt.contains(path) || changed.contains(path));
            if !is_covered && self.copy_of(&entry.path).symlink_metadata().is_err() {
                changed.insert(entry.path.clone());
            }
        }
        Ok(changed)
    }
}
