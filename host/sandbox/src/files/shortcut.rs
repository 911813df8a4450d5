//! Resolves a plain name in the folder that the last walk ended in, without walking there again.
//!
//! A grant does not change, so that folder stays in full sight. It is still opened afresh for each name, and with no link
//! on the way, so the answer is the one that a walk would give. Whatever is in doubt is left to the walk.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use cap_std::fs::Dir;
use parking_lot::Mutex;
use skillcell_policy::{GateIndex, Sight};

use super::resolve::{Found, Intent, Place};
use super::{Files, Zone};

#[derive(Default)]
pub(super) struct Shortcut {
    /// One of the user's folders that is in full sight, minds letter case, and has no mount below it.
    folder: Mutex<Option<PathBuf>>,
    gate_index: OnceLock<Arc<GateIndex>>,
}

impl Files {
    /// The grant's index of gates, which is made once for a call.
    pub(super) fn gate_index(&self) -> &Arc<GateIndex> {
        self.shortcut.gate_index.get_or_init(|| self.watch.grant.gate_index().into())
    }

    /// Notes that a walk found something in full sight in this folder of the user's.
    pub(super) fn remember_folder(&self, folder: &Path) {
        let is_plain = || {
            self.mounts.iter().all(|(mount, _)| !mount.starts_with(folder))
                && self.watch.grant.sight(folder) == Sight::Full
                && !self.may_ignore_case(folder)
        };
        let mut known = self.shortcut.folder.lock();
        if known.as_deref() != Some(folder) && is_plain() {
            *known = Some(folder.to_owned());
        }
    }

    /// The place of a file or folder that the guest wants to read, if it can be had without a walk.
    pub(super) fn by_shortcut(&self, base: &Path, path: &str, intent: Intent) -> Option<Place> {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        let known = self
            .shortcut
            .folder
            .lock()
            .clone()
            .filter(|_| intent == Intent::Read && !matches!(name, "" | "." | ".."))?;
        let is_gated = || self.gate_index().catches(name.as_ref());
        if base.join(parent) != known || !self.stage.lock().changes.is_empty() || is_gated() {
            return None;
        }
        let (folder, path) = (open_without_links_ambient(&known)?, known.join(name));
        let found = folder.symlink_metadata(name).ok().filter(|found| !found.is_symlink())?;
        if !found.is_dir() {
            self.watch.hook.reading_private_data();
            self.watch.hook.looked_at(&path);
        }
        let (folder, found) = (Some(folder), Found::Entry(found));
        Some(Place {
            path,
            zone: Zone::Host,
            folder,
            name: name.into(),
            found,
            aliases: Vec::new(),
            must_be_folder: false,
        })
    }
}

#[cfg(target_os = "linux")]
fn open_without_links_ambient(folder: &Path) -> Option<Dir> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    openat2(CWD, folder, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).ok().map(Dir::from)
}

/// Only Linux can open a whole path and refuse each link in it.
#[cfg(not(target_os = "linux"))]
fn open_without_links_ambient(_: &Path) -> Option<Dir> {
    None
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::open_without_links_ambient;

    #[test]
    fn folder_that_another_program_has_put_behind_a_link_is_not_opened() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("outer/inner")).unwrap();
        assert!(open_without_links_ambient(&root.join("outer/inner")).is_some());
        std::fs::rename(root.join("outer"), root.join("elsewhere")).unwrap();
        std::os::unix::fs::symlink("elsewhere", root.join("outer")).unwrap();
        assert!(open_without_links_ambient(&root.join("outer/inner")).is_none());
    }
}
