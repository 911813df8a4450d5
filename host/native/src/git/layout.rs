//! Which of a repository's files are only data, and which can make git run a program.

use std::fs;
use std::path::Path;

use super::worktree::is_worktree_metadata;
use crate::rules::Access;
use crate::survey::{Kind, Survey, TreeEntry};

/// Where hook managers keep what they run.
pub(crate) const HOOK_SOURCES: [&str; 4] = [".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.y*ml"];

const DATA: &str = "objects refs logs reftable rr-cache lfs index packed-refs shallow description gc.pid gc.log \
    HEAD COMMIT_EDITMSG TAG_EDITMSG NOTES_EDITMSG AUTO_MERGE SQUASH_MSG sequencer rebase-merge rebase-apply";
const DATA_PREFIXES: [&str; 6] = ["MERGE_", "BISECT_", "sharedindex.", "index.", "next-index-", "packed-refs."];

/// A longer list of steps is not read, and so not trusted.
const LONGEST_PLAN: u64 = 16 << 20;

/// Whether this is a `.git` folder or data in one. A link never is: git would write through it.
pub(crate) fn is_data(path: &Path, kind: Kind) -> bool {
    let path = path.to_string_lossy();
    let Some((_, inside)) = path.rsplit_once("/.git/").filter(|_| !path.ends_with("/.git")) else {
        return kind == Kind::Folder && path.ends_with("/.git");
    };
    // A linked work tree has data of its own. Whether its folder is open depends on what its pointers say.
    let inside = match inside.strip_prefix("worktrees/").map(|rest| rest.split_once('/')) {
        Some(Some((_, "commondir" | "gitdir" | "locked"))) => return kind == Kind::File,
        Some(Some((_, own))) if !own.starts_with("worktrees") => own,
        Some(_) => return false,
        None if inside == "worktrees" => return kind == Kind::Folder,
        None => inside,
    };
    // On a file system that ignores case, any spelling is the same file.
    let is_closed = ["objects/info/alternates", "objects/info/http-alternates", "rebase-merge/strategy"]
        .iter()
        .any(|closed| inside.eq_ignore_ascii_case(closed));
    let top = inside.split('/').next().unwrap_or_default();
    let top = top.strip_suffix(".lock").unwrap_or(top);
    let is_listed = DATA.split_ascii_whitespace().any(|name| name == top)
        || DATA_PREFIXES.iter().any(|prefix| top.starts_with(prefix))
        || top.ends_with("_HEAD")
        || matches!(inside, "branches" | "info" | "info/exclude" | "info/refs" | "info/sparse-checkout");
    matches!(kind, Kind::File | Kind::Folder) && is_listed && !is_closed
}

/// Whether this is the plan of an unfinished rebase or cherry-pick, which `--continue` carries out.
pub(crate) fn may_hold_orders(entry: &TreeEntry) -> bool {
    entry.is_in_git && {
        let path = entry.path.to_string_lossy().to_ascii_lowercase();
        ["/rebase-merge/git-rebase-todo", "/sequencer/todo", "/sequencer/opts"].iter().any(|plan| path.ends_with(plan))
    }
}

/// Whether such a plan has an `exec` step, or names a merge strategy, which is a program.
pub(crate) fn holds_orders(path: &Path) -> bool {
    let is_options = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("opts"));
    let is_order = |line: &str| {
        let line = line.trim_start().to_ascii_lowercase();
        if is_options { line.contains("strategy") } else { line.starts_with('x') || line.starts_with("exec") }
    };
    let is_readable = path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() <= LONGEST_PLAN);
    !is_readable || fs::read(path).map_or(true, |plan| String::from_utf8_lossy(&plan).lines().any(is_order))
}

/// The `.git` folders that a command may use.
pub(crate) fn repositories(survey: &Survey) -> impl Iterator<Item = &TreeEntry> {
    survey.0.iter().filter(|entry| entry.is_in_git && entry.access == Access::Open && entry.path.ends_with(".git"))
}

/// The `HEAD` of each ungated folder of another name that git would take for a repository, and obey the `config` of.
pub(crate) fn bare_heads(survey: &Survey) -> impl Iterator<Item = &TreeEntry> {
    survey.0.iter().filter(|entry| {
        let folder = &survey.0[entry.parent].path;
        let has = |name: &str| folder.join(name).symlink_metadata().is_ok();
        entry.access == Access::Open
            && entry.kind != Kind::Folder
            && entry.path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("HEAD"))
            && !folder.ends_with(".git")
            && !is_worktree_metadata(folder)
            && (has("commondir") || (has("objects") && has("refs")))
    })
}
