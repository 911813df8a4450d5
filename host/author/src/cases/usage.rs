//! Which of the permissions that a skill asks for its cases have used.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillcell_format::{PathRule, Permissions};
use skillcell_policy::Effect;

/// Takes out of `unused` each rule that covers something that one case did.
pub(super) fn strike(unused: &mut Permissions, workspace: &Path, looked_at: &BTreeSet<PathBuf>, effects: &[Effect]) {
    let covers = |rule: &PathRule, path: &Path| {
        rule.is_in_workspace() && path.starts_with(rule.locate(workspace, Path::new("/")))
    };
    unused.read.retain(|rule| !looked_at.iter().any(|path| covers(rule, path)));
    unused.write.retain(|rule| !effects.iter().flat_map(Effect::paths).any(|path| covers(rule, path)));
    for effect in effects {
        if let Effect::Request { method, url, .. } = effect {
            unused.net.retain(|rule| !rule.allows(method, url));
        }
    }
}
