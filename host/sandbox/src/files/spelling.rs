//! Gives each file one path on a file system that ignores letter case.
//!
//! The grant, the stage and the undo journal all know a file by its path. So the walk replaces each name that the guest
//! wrote with the spelling that is already in use, and that spelling is what it then decides on and opens.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cap_std::fs::Dir;
use parking_lot::Mutex;
use skillcell_ambient::{differ_only_in_case, fold_case, ignores_case};
use skillcell_policy::Sight;

use super::Files;

/// The most names that are remembered. Past that, folders are listed again.
const MAX_REMEMBERED: usize = 100_000;

#[derive(Default)]
pub(super) struct Spellings {
    /// The workspace and the granted folders, as far as they ignore case.
    roots: OnceLock<Vec<PathBuf>>,
    /// The spelling of each path that was seen, by its folder and its folded name. It spares a listing for each walk.
    remembered: Mutex<HashMap<(PathBuf, String), OsString>>,
}

impl Files {
    /// Whether one of the user's folders may take two spellings for one name.
    pub(super) fn may_ignore_case(&self, folder: &Path) -> bool {
        let roots = self
            .spellings
            .roots
            .get_or_init(|| self.roots().filter(|root| ignores_case(root)).map(Into::into).collect());
        roots.iter().any(|root| folder.starts_with(root))
    }

    /// The spelling of `name` in the user's folder `here`, which is open as `folder`. That is the grant's spelling,
    /// or else that of a staged change, or else the disk's. `None` if the disk finds a file under a name that it does not
    /// list in any spelling, such as a short name of Windows. No gate could judge that name. It is also `None` if only the disk
    /// could tell `name` from a staged one, as with `maße` and `masse`, and the disk has neither yet.
    pub(super) fn spelling_in_use(&self, here: &Path, folder: &Dir, name: OsString) -> Option<OsString> {
        if !self.may_ignore_case(here) {
            return Some(name);
        }
        let staged = self.stage.lock().below(here);
        let paths = self.roots().chain(staged.iter().map(PathBuf::as_path));
        let known = paths.filter_map(|path| path.strip_prefix(here).ok()?.iter().next());
        let folded = fold_case(&name);
        let alike: Vec<_> = known.filter(|known| fold_case(known) == folded).collect();
        let is_absent = |name: &OsStr| folder.symlink_metadata(name).is_err();
        // A grant can spell one folder in two ways, and then each spelling keeps its own rules.
        let spelling = match alike
            .iter()
            .copied()
            .filter(|known| differ_only_in_case(known, &name))
            .min_by_key(|known| *known != name)
        {
            // A volume that minds case can be mounted below one that does not.
            Some(known) if known == name || ignores_case(here) => known.to_owned(),
            None if alike.iter().any(|known| is_absent(known)) && is_absent(&name) && ignores_case(here) => {
                return None;
            }
            _ => self.spellings.on_disk(here, folder, name.clone())?,
        };
        // A denial must not show how a file that is out of sight is spelled.
        let is_unseen = |name: &OsStr| self.watch.grant.sight(&here.join(name)) == Sight::None;
        Some(if spelling != name && is_unseen(&spelling) && is_unseen(&name) { name } else { spelling })
    }

    fn roots(&self) -> impl Iterator<Item = &Path> {
        let grant = &self.watch.grant;
        [grant.workspace()].into_iter().chain(grant.writable().iter().chain(grant.readable()).map(PathBuf::as_path))
    }
}

impl Spellings {
    fn on_disk(&self, here: &Path, folder: &Dir, name: OsString) -> Option<OsString> {
        let (mut remembered, key) = (self.remembered.lock(), (here.to_owned(), fold_case(&name)));
        if remembered.len() >= MAX_REMEMBERED {
            remembered.clear();
        }
        let mut spelling = name.clone();
        // A name that is absent is remembered too, since it is about to be created or will not be found again.
        if remembered.get(&key) != Some(&name) && folder.symlink_metadata(&name).is_ok() {
            let mut alike = Vec::new();
            for listed in folder.entries().into_iter().flatten().flatten().map(|entry| entry.file_name()) {
                let folded = fold_case(&listed);
                alike.extend((folded == key.1).then(|| listed.clone()));
                if remembered.len() < MAX_REMEMBERED {
                    remembered.insert((here.to_owned(), folded), listed);
                }
            }
            if !alike.contains(&name) {
                spelling = alike.into_iter().max_by_key(|listed| differ_only_in_case(listed, &name))?;
            }
        }
        remembered.insert(key, spelling.clone());
        Some(spelling)
    }
}
