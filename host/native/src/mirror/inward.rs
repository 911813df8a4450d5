//! Makes one path in a running program's overlay what it is on the disk.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use cap_std::fs::{Dir, MetadataExt as _, OpenOptions, OpenOptionsExt as _, Permissions, PermissionsExt as _};
use rustix::fs::OFlags;
use skillcell_policy::Sight;

use super::Mirror;
use super::overlay::Stamp;
use crate::direct::open;
use crate::git::{is_git_lock, is_of_work_tree};
use crate::view::Layer;

impl Mirror {
    /// An error means that the program may see what it must not.
    pub(super) fn bring_in(&mut self, path: &Path, has_changed: bool) -> io::Result<()> {
        let layers = self.view.layers.iter().enumerate().filter(|(_, layer)| path.starts_with(&layer.root));
        let nearest = layers.max_by_key(|(_, layer)| &layer.root).map(|(index, _)| index);
        let is_nearest = |overlay: &super::Overlay| Some(overlay.layer) == nearest && overlay.mounted().is_some();
        let Some(index) = self.overlays.iter().position(is_nearest) else { return Ok(()) };
        let (overlay, real) =
            (&self.overlays[index], open(path, OFlags::PATH | OFlags::NOFOLLOW).and_then(|it| it.metadata()).ok());
        let (layer, stamp) = (&self.view.layers[overlay.layer], overlay.stamp(path));
        let (is_folder, is_root) = (real.as_ref().is_some_and(Metadata::is_dir), path == layer.root);
        if layer.is_partial() && !is_root && self.grant.sight(path) == Sight::None {
            // Only the program can have put something there.
            if stamp.is_some() && !self.has_own_change(index, path) {
                self.show(index, path, None);
            }
            return Ok(());
        }

        let is_new_folder = is_folder && self.outside.watch(path)?;
        let (overlay, layer) = (&self.overlays[index], &self.view.layers[self.overlays[index].layer]);
        if !is_root && real.as_ref().is_some_and(|real| self.must_hide(layer, path, real, is_new_folder)) {
            return self.hide(index, path);
        }
        // To replace the program's index for nothing could cost it what it stages in that instant.
        if is_git_lock(path) || self.indexes.is_only_refreshed(&self.view.repositories, path, self.view.folder.path()) {
            return Ok(());
        }
        let seen = overlay.mounted().and_then(|mounted| mounted.symlink_metadata(overlay.inner(path)).ok());
        // A git that holds its lock has read the old index, and is about to replace it.
        let is_staging = has_changed
            && is_of_work_tree(path, "index")
            && matches!(overlay.stamp(&path.with_extension("lock")), Some(Stamp::Other { .. }));
        if !is_root && !is_staging && !self.has_own_change(index, path) {
            self.show(index, path, real.as_ref());
        } else if has_changed && !is_folder {
            self.contested.insert(path.to_owned());
        }
        if is_new_folder || (is_folder && !seen.is_some_and(|seen| seen.is_dir())) {
            self.look_inside(index, path, has_changed);
        }
        Ok(())
    }

    fn has_own_change(&self, index: usize, path: &Path) -> bool {
        self.overlays[index].stamp(path) != self.overlays[index].known.get(path).copied()
    }

    fn must_hide(&self, layer: &Layer, path: &Path, real: &Metadata, is_new_folder: bool) -> bool {
        // The survey has left a hidden folder in sight if it is the way to something that the user has lifted.
        let is_way = real.is_dir() && !is_new_folder && self.grant.gates().has_lifts() && !layer.hidden.contains(path);
        let is_plain = real.is_file() || real.is_symlink() || (real.is_dir() && fs::read_dir(path).is_ok());
        let is_gated = self.grant.gates().hides(&self.view.repositories.gated_as(path));
        !is_plain || (is_gated && !is_way && !layer.has_stand_in(path))
    }

    fn hide(&mut self, index: usize, path: &Path) -> io::Result<()> {
        let overlay = &mut self.overlays[index];
        overlay.mounted().map_or(Ok(()), |mounted| remove(mounted, &overlay.inner(path)))?;
        overlay.cover(path)?;
        overlay.note(path, overlay.stamp(path));
        self.view.layers[overlay.layer].hidden.insert(path.to_owned());
        Ok(())
    }

    /// Has all that is in a folder looked at, on the disk or in the overlay.
    fn look_inside(&mut self, index: usize, folder: &Path, has_changed: bool) {
        let overlay = &self.overlays[index];
        let real = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let own = overlay
            .upper
            .read_dir(overlay.inner(folder))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        real.for_each(|name| self.outside.look_at(folder.join(name), has_changed));
        // The folder may be the program's own, which has just reached the disk while the program goes on filling it.
        own.for_each(|name| self.outside.look_at(folder.join(name), false));
    }

    /// Makes the overlay show `real`, or nothing. If the program is in the way, it cannot change that path until it has seen it.
    fn show(&mut self, index: usize, path: &Path, real: Option<&Metadata>) {
        let before = self.overlays[index].stamp(path);
        match self.write_through(index, path, real) {
            Ok(()) => {
                self.contested.remove(path);
                self.indexes.note(path, path);
            }
            Err(_) => _ = self.contested.insert(path.to_owned()),
        }
        let overlay = &mut self.overlays[index];
        let (layer, stamp) = (&mut self.view.layers[overlay.layer], overlay.stamp(path));
        if real.is_some() && !layer.has_stand_in(path) {
            layer.hidden.remove(path);
        }
        if stamp != before {
            overlay.note(path, stamp);
        }
        match stamp.and(real) {
            Some(real) => self.inodes.insert(path.to_owned(), real.ino()),
            None => self.inodes.remove(path),
        };
    }

    fn write_through(&self, index: usize, path: &Path, real: Option<&Metadata>) -> io::Result<()> {
        let overlay = &self.overlays[index];
        let (layer, inner) = (&self.view.layers[overlay.layer], overlay.inner(path));
        let mounted = overlay.mounted().ok_or(ErrorKind::NotFound)?;
        let seen = mounted.symlink_metadata(&inner).ok();
        let Some(real) = real else {
            remove(mounted, &inner)?;
            return if layer.is_partial() && !path.exists() { renew_lower_copy(layer, path) } else { Ok(()) };
        };
        let mode = real.mode() & 0o777;
        if real.is_dir() {
            if !seen.as_ref().is_some_and(|seen| seen.is_dir()) {
                remove(mounted, &inner).and_then(|()| mounted.create_dir(&inner))?;
            }
            // The owner keeps all rights to an upper folder.
            if seen.is_none_or(|seen| seen.mode() & 0o077 != mode & 0o077) {
                mounted.set_permissions(&inner, Permissions::from_mode(mode | 0o700))?;
            }
        } else if real.is_symlink() {
            let target = path.read_link()?;
            if mounted.read_link_contents(&inner).ok().as_ref() != Some(&target) {
                remove(mounted, &inner).and_then(|()| mounted.symlink_contents(target, &inner))?;
            }
        } else if layer.has_stand_in(path) {
            let copy = self.view.folder.path().join("stand-in");
            self.view.repositories.write_stand_in(layer, path, &copy)?;
            replace(mounted, &inner, File::open(copy)?)?;
        } else {
            let is_same = seen.is_some_and(|seen| {
                // An overlay may put its own bits into the upper half of an inode's number.
                let shows_through = overlay.stamp(path).is_none() && seen.ino() as u32 == real.ino() as u32;
                let facts = (seen.len(), seen.mode(), seen.mtime(), seen.mtime_nsec());
                shows_through || facts == (real.len(), real.mode(), real.mtime(), real.mtime_nsec())
            });
            if !is_same {
                let content = || open(path, OFlags::RDONLY | OFlags::NONBLOCK);
                // Git never writes a file in place, and may have the old one mapped. Its inodes are soon used again.
                let was_changed_in_place = overlay.stamp(path).is_some()
                    && self.inodes.get(path).is_none_or(|inode| *inode == real.ino())
                    && !path.iter().any(|name| name == ".git");
                if !was_changed_in_place || rewrite(mounted, &inner, content()?).is_err() {
                    replace(mounted, &inner, content()?)?;
                }
            }
        }
        if layer.is_partial() { renew_lower_copy(layer, path) } else { Ok(()) }
    }
}

/// A partial layer's lower folder holds copies, against which the program's changes are read.
pub(super) fn renew_lower_copy(layer: &Layer, path: &Path) -> io::Result<()> {
    let (copy, real) = (layer.original(path), path.symlink_metadata().ok());
    match copy.symlink_metadata().ok() {
        Some(old) if old.is_dir() && real.as_ref().is_some_and(Metadata::is_dir) => {
            return fs::set_permissions(&copy, fs::Permissions::from_mode(path.metadata()?.mode() & 0o777 | 0o700));
        }
        Some(old) if old.is_dir() => skillcell_ambient::remove_tree(&copy)?,
        Some(_) => fs::remove_file(&copy)?,
        None => {}
    }
    real.map_or(Ok(()), |_| layer.show(path))
}

fn remove(mounted: &Dir, inner: &Path) -> io::Result<()> {
    let removed = match mounted.symlink_metadata(inner) {
        Ok(found) if found.is_dir() => mounted.remove_dir_all(inner),
        found => found.and_then(|_| mounted.remove_file(inner)),
    };
    removed.or_else(|error| {
        if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) { Ok(()) } else { Err(error) }
    })
}

/// Changes a file of the program's in place, so that what the program later writes through an open handle still lands in it.
fn rewrite(mounted: &Dir, inner: &Path, mut content: File) -> io::Result<()> {
    let found = Some(content.metadata()?).filter(Metadata::is_file).ok_or(ErrorKind::NotFound)?;
    let mut options = OpenOptions::new();
    options.write(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let mut own = mounted.open_with(inner, &options)?.into_std();
    // Another name of the same file would change with it.
    let before = Some(own.metadata()?).filter(|it| it.is_file() && it.nlink() == 1).ok_or(ErrorKind::Unsupported)?;
    let length = io::copy(&mut content, &mut own)?;
    if length < before.len() {
        own.set_len(length)?;
    }
    own.set_modified(found.modified()?)?;
    own.set_permissions(fs::Permissions::from_mode(found.mode() & 0o777))
}

fn replace(mounted: &Dir, inner: &Path, mut content: File) -> io::Result<()> {
    let found = Some(content.metadata()?).filter(Metadata::is_file).ok_or(ErrorKind::NotFound)?;
    if mounted.symlink_metadata(inner).is_ok_and(|seen| seen.is_dir()) {
        mounted.remove_dir_all(inner)?;
    }
    let spare = inner.with_file_name(format!(".skillcell-{}", skillcell_ambient::new_id()));
    let mut copy = mounted.open_with(&spare, OpenOptions::new().write(true).create_new(true))?.into_std();
    let written = io::copy(&mut content, &mut copy).and_then(|_| {
        copy.set_modified(found.modified()?)?;
        copy.set_permissions(fs::Permissions::from_mode(found.mode() & 0o777))?;
        mounted.rename(&spare, mounted, inner)
    });
    written.inspect_err(|_| drop(mounted.remove_file(&spare)))
}
