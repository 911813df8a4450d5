//! Finds the repository that the workspace belongs to, if its data is outside the workspace.

use std::path::{Path, PathBuf};

use skillcell_policy::{Gate, Grant, Sight};

use super::worktree::{Disk, metadata_of};

/// The repository of a workspace that is a subfolder, a linked work tree, or a subfolder of one.
pub(crate) struct OuterRepository {
    /// The top of the work tree.
    pub top: PathBuf,
    /// The `.git` folder.
    pub common: PathBuf,
    /// The folder that holds the work tree's own `HEAD` and index. For the main work tree it is `common`.
    pub own: PathBuf,
    /// What a program is shown of all that.
    pub shown: Vec<PathBuf>,
}

impl OuterRepository {
    /// The path by which the gates judge `path`. Wherever the data is, they take it for the work tree's `.git`.
    pub fn gated_as(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.common)
            .map_or_else(|_| path.to_owned(), |inside| self.top.join(".git").iter().chain(inside).collect())
    }
}

/// The user's home folder is left out, since a repository there holds their settings and not their work.
pub(crate) fn outer_repository(grant: &Grant, user_home: &Path) -> Option<OuterRepository> {
    let workspace = Some(grant.workspace()).filter(|workspace| grant.sight(workspace) == Sight::Full)?;
    let top = workspace.ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok())?;
    let entry = top.join(".git");
    let (own, common) = match entry.symlink_metadata().ok()?.is_dir() {
        true => (entry.clone(), entry.clone()),
        false => metadata_of(&entry, &Disk).and_then(|own| Some((own.clone(), own.parent()?.parent()?.to_owned())))?,
    };
    let is_homes = user_home.starts_with(top) || user_home.ancestors().any(|folder| folder.join(".git") == common);
    // The one part of Skillcell's state that a program ever sees is the clone that a ticket's own folder belongs to.
    let is_closed = match grant.gates().on(&common) {
        Some((Gate::OwnState, _)) => !grant.has_mandate(),
        gate => gate.is_some_and(|(gate, _)| gate == Gate::Hidden),
    };
    if is_homes || is_closed || grant.sight(&common) == Sight::Full {
        return None;
    }
    let above = workspace.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    let rules = above.flat_map(|folder| [".gitignore", ".gitattributes"].map(|name| folder.join(name)));
    let shown = rules.filter(|file| file.is_file()).chain([entry, common.clone()]).collect();
    Some(OuterRepository { top: top.to_owned(), common, own, shown })
}
