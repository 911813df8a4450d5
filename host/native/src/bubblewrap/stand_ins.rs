//! Files that take the place of hidden ones in a repository, so that git neither trips on a mask nor commits one.

use std::collections::HashMap;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::git;
use crate::job::{Job, Repositories};
use crate::rules::Access;
use crate::survey::{Kind, Survey, TreeEntry};

/// Submodules keep their data in the hidden `.git/modules`, so git must not look into them.
const SKIP_SUBMODULES: &str = "[diff]\nignoreSubmodules = dirty\n";

/// Only the size and the modification time, which are all that a lookalike shares with its file.
const COMPARE_LESS: &str = "[core]\ncheckStat = minimal\ntrustctime = false\n";

/// The stand-in for each file that needs one, among the `hidden` files and those in the `hidden` folders.
pub(super) fn for_git<'a>(
    hidden: impl Iterator<Item = &'a TreeEntry>,
    survey: &'a Survey,
    repositories: &Repositories,
    job: &Job,
) -> io::Result<HashMap<&'a Path, PathBuf>> {
    let mut by_work_tree: HashMap<_, Vec<_>> = HashMap::new();
    for entry in hidden.filter(|entry| matches!(entry.kind, Kind::File | Kind::Folder)) {
        if let Some(work_tree) = entry.path.ancestors().find(|folder| repositories.contains_key(*folder)) {
            by_work_tree.entry(work_tree).or_default().push(entry);
        }
    }
    let mut stand_ins = HashMap::new();
    for (work_tree, entries) in by_work_tree {
        let index = git::Index::of(work_tree);
        let (mut files, folders): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.kind == Kind::File);
        for folder in folders {
            if folder.path.strip_prefix(work_tree).is_ok_and(|name| index.may_have_below(name)) {
                let inside = survey.0.iter().filter(|entry| entry.path.starts_with(&folder.path));
                let hidden = inside.filter(|entry| entry.kind == Kind::File && entry.access >= Access::Hidden);
                files.extend(hidden.filter(|file| file.path.strip_prefix(work_tree).is_ok_and(|name| index.has(name))));
            }
        }
        let names: Vec<_> = files.iter().map(|file| file.path.strip_prefix(work_tree).unwrap_or(&file.path)).collect();
        let tracked: Vec<_> = files.iter().zip(&names).filter(|(_, name)| index.has(name)).collect();
        for (file, _) in &tracked {
            stand_ins.insert(file.path.as_path(), lookalike(file, job)?);
        }
        if let Some(file) = files.iter().find(|file| file.path == work_tree.join(".git/config")) {
            let comparing = if tracked.is_empty() { "" } else { COMPARE_LESS };
            let settings = repositories[work_tree].plain() + SKIP_SUBMODULES + comparing;
            stand_ins.insert(file.path.as_path(), config(&settings, &names, job)?);
        }
    }
    Ok(stand_ins)
}

/// These settings, and an ignore file that keeps `git add -A` away from the masks.
fn config(settings: &str, hidden: &[&Path], job: &Job) -> io::Result<PathBuf> {
    let mut ignored = job.ignored.clone();
    for name in hidden {
        ignored.extend(b"\n/");
        for &byte in name.as_os_str().as_bytes() {
            match byte {
                b'\n' | b'\r' => ignored.push(b'?'),
                b'\\' | b'*' | b'?' | b'[' | b' ' => ignored.extend([b'\\', byte]),
                _ => ignored.push(byte),
            }
        }
    }
    let (mut file, ignore_file) = NamedTempFile::with_prefix_in(".gitignore-", job.scratch.home())?.keep()?;
    file.write_all(&ignored)?;
    let (mut file, path) = job.scratch.file()?;
    writeln!(file, "{settings}[core]\nexcludesFile = {}", git::quoted(&ignore_file.to_string_lossy()))?;
    Ok(path)
}

/// An unreadable file of holes that git takes for the tracked file, unchanged.
fn lookalike(entry: &TreeEntry, job: &Job) -> io::Result<PathBuf> {
    let (file, path) = job.scratch.file()?;
    file.set_len(entry.stamp.size)?;
    file.set_modified(entry.path.symlink_metadata()?.modified()?)?;
    file.set_permissions(Permissions::from_mode(entry.stamp.mode & 0o100))?;
    Ok(path)
}
