//! Searches a granted folder for what a program must not see, and for git repositories.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use skillcell_policy::{Gate, GateIndex, Gates};

#[derive(Default)]
pub(crate) struct Survey {
    /// The topmost paths that a gate hides, and the sockets, pipes and devices.
    pub hidden: BTreeSet<PathBuf>,
    /// Each folder or file that is named `.git`.
    pub git_entries: Vec<PathBuf>,
}

impl Survey {
    /// The gates judge what is in `root` as if it were in `gated_as`.
    pub fn of(
        root: &Path,
        gated_as: &Path,
        gates: &Gates,
        gate_index: &GateIndex,
        on_folder: &mut dyn FnMut(&Path),
    ) -> Self {
        let (mut survey, mut ahead) = (Self::default(), vec![(root.to_owned(), false)]);
        let mut lifted = Vec::new();
        while let Some((folder, is_in_hidden)) = ahead.pop() {
            on_folder(&folder);
            let Ok(entries) = fs::read_dir(&folder) else {
                // A program could still open a file in it by name.
                survey.hidden.extend((folder != root).then_some(folder));
                continue;
            };
            for entry in entries.flatten() {
                let (Ok(kind), name) = (entry.file_type(), entry.file_name()) else { continue };
                let is_special = !(kind.is_file() || kind.is_dir() || kind.is_symlink());
                let may_differ = is_in_hidden || gate_index.catches(name.as_ref());
                if !(may_differ || is_special || kind.is_dir() || name == ".git") {
                    continue;
                }
                let path = entry.path();
                let gate = path
                    .strip_prefix(root)
                    .ok()
                    .filter(|_| may_differ)
                    .and_then(|inside| gates.on(&gated_as.join(inside)))
                    .map(|(gate, _)| gate);
                let is_hidden = is_special || gate >= Some(Gate::Hidden);
                if kind.is_dir() && (!is_hidden || (gates.has_lifts() && gate != Some(Gate::OwnState))) {
                    ahead.push((path.clone(), is_hidden));
                }
                if is_hidden {
                    survey.hidden.insert(path);
                } else if is_in_hidden {
                    lifted.push(path);
                } else if name == ".git" && !kind.is_symlink() {
                    survey.git_entries.push(path);
                }
            }
        }
        // The way to what the user has lifted shows only that way.
        lifted.iter().flat_map(|path| path.ancestors()).for_each(|way| _ = survey.hidden.remove(way));
        let mut topmost: Option<PathBuf> = None;
        survey.hidden.retain(|path| {
            let is_below = topmost.as_ref().is_some_and(|top| path.starts_with(top));
            topmost = if is_below { topmost.take() } else { Some(path.clone()) };
            !is_below
        });
        survey
    }
}
