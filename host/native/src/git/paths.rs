//! Tells what a path is to git, by its name alone.

use std::path::Path;

/// The `.git` folder that `path` is in.
pub(crate) fn git_folder(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| folder.ends_with(".git"))
}

/// Whether a path is one of git's locks, which belongs to the process that made it and stays on its side of the overlay.
pub(crate) fn is_git_lock(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "lock") && git_folder(path).is_some()
}

/// Whether `path` is the file `name` that git keeps for each of a repository's work trees.
pub(crate) fn is_of_work_tree(path: &Path, name: &str) -> bool {
    let Some((folder, parent)) = git_folder(path).zip(path.parent()) else { return false };
    path.ends_with(name) && (parent == folder || parent.parent() == Some(&folder.join("worktrees")))
}
