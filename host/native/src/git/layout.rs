//! Which of a repository's files are only data, and which can make git run a program.
//!
//! Each function takes a path inside a `.git` folder, such as `refs/heads/main`.

use std::path::Path;

use super::small_text;

const DATA: &str = "objects refs logs reftable rr-cache lfs index packed-refs shallow description gc.pid gc.log \
    HEAD COMMIT_EDITMSG TAG_EDITMSG NOTES_EDITMSG AUTO_MERGE SQUASH_MSG sequencer rebase-merge rebase-apply";
const DATA_PREFIXES: [&str; 6] = ["MERGE_", "BISECT_", "sharedindex.", "index.", "next-index-", "packed-refs."];
/// The data that all of a repository's work trees share.
const SHARED: [&str; 8] = ["objects", "refs", "logs", "reftable", "rr-cache", "lfs", "packed-refs", "shallow"];

fn top(inside: &str) -> &str {
    let top = inside.split('/').next().unwrap_or_default();
    top.strip_suffix(".lock").unwrap_or(top)
}

pub(super) fn is_data(inside: &str) -> bool {
    // On a file system that ignores case, any spelling is the same file.
    let is_closed = ["objects/info/alternates", "objects/info/http-alternates", "rebase-merge/strategy"]
        .iter()
        .any(|closed| inside.eq_ignore_ascii_case(closed));
    let top = top(inside);
    let is_listed = DATA.split_ascii_whitespace().any(|name| name == top)
        || DATA_PREFIXES.iter().any(|prefix| top.starts_with(prefix))
        || top.ends_with("_HEAD")
        || matches!(inside, "branches" | "info" | "info/exclude" | "info/refs" | "info/sparse-checkout");
    is_listed && !is_closed
}

pub(super) fn is_shared(inside: &str) -> bool {
    SHARED.contains(&top(inside)) || top(inside) == "info"
}

/// Whether the host file `content` is the plan of an unfinished rebase or cherry-pick that has an `exec` step or names a
/// merge strategy. The user's `--continue` would run that program.
pub(super) fn holds_orders(inside: &str, content: &Path) -> bool {
    let is_order: fn(&str) -> bool = match &*inside.to_ascii_lowercase() {
        "rebase-merge/git-rebase-todo" | "sequencer/todo" => |line| line.starts_with('x') || line.starts_with("exec"),
        "sequencer/opts" => |line| line.contains("strategy"),
        _ => return false,
    };
    small_text(content).is_none_or(|plan| plan.to_ascii_lowercase().lines().any(|line| is_order(line.trim_start())))
}
