//! Copies what a running program has changed into a folder of the host's, which then stands for the upper folder of a
//! program that has ended.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{CWD, FileType, Mode};
use rustix::time::{ClockId, clock_gettime};

use super::overlay::{Overlay, Stamp, Stamps, has_moved_on};
use crate::git::{git_folder, is_git_lock};
use crate::view::Layer;

/// The longest tick of the kernel's coarse clock, in milliseconds.
const LONGEST_TICK: u32 = 10;
/// A file that has doubled since the scan and is larger than this waits until the limit on the disk has been checked again.
const MOST_UNSCANNED_BYTES: u64 = 1 << 20;

/// Fills the new folder `copy.upper` with the entries of `now` that differ from the known ones, and returns their paths.
pub(super) fn copy_changes(overlay: &Overlay, now: &mut Stamps, copy: &Layer) -> io::Result<BTreeSet<PathBuf>> {
    fs::create_dir(&copy.upper)?;
    let differs = |(path, stamp): &(&PathBuf, &Stamp)| overlay.known.get(*path) != Some(stamp);
    let changed: Vec<_> = now.iter().filter(differs).map(|(path, stamp)| (path.clone(), *stamp)).collect();
    let deleted = deleted_without_whiteout(overlay, now, copy);
    wait_for_next_tick(changed.iter().map(|(_, stamp)| stamp));

    let mut paths = BTreeSet::new();
    for (path, stamp) in changed {
        make_way(&path, now, copy)?;
        match copy_entry(overlay, &path, stamp, &copy.draft(&path)) {
            Err(error) if has_moved_on(&error) => continue,
            copied => copied?,
        }
        // A folder of the program's own never shows the real one, so no gated file that is later put there can appear in it.
        let was_opaque = matches!(overlay.known.get(&path), Some(Stamp::Folder { is_opaque: true, .. }));
        if let Stamp::Folder { mode, is_opaque: false } = stamp
            && (was_opaque || !is_folder(&copy.original(&path)))
            && overlay.make_opaque(&path).is_ok()
        {
            now.insert(path.clone(), Stamp::Folder { mode, is_opaque: true });
        }
        paths.insert(path);
    }
    for path in deleted {
        make_way(&path, now, copy)?;
        copy_entry(overlay, &path, Stamp::Whiteout, &copy.draft(&path))?;
        paths.insert(path);
    }
    Ok(paths)
}

/// The paths that are gone with no mark of it: those in a folder that shows nothing of the lower one.
fn deleted_without_whiteout(overlay: &Overlay, now: &Stamps, copy: &Layer) -> BTreeSet<PathBuf> {
    let is_there = |folder: &Path| folder == copy.root || matches!(now.get(folder), Some(Stamp::Folder { .. }));
    let mut deleted: BTreeSet<_> =
        overlay.known.keys().filter(|path| path.parent().is_some_and(is_there)).cloned().collect();
    let is_opaque = |stamp: Option<&Stamp>| matches!(stamp, Some(Stamp::Folder { is_opaque: true, .. }));
    let mut remade = BTreeSet::new();
    for (folder, stamp) in now.iter().filter(|(_, stamp)| matches!(stamp, Stamp::Folder { .. })) {
        let is_in_remade = folder.parent().is_some_and(|parent| remade.contains(parent));
        let is_remade = is_in_remade || (is_opaque(Some(stamp)) && !is_opaque(overlay.known.get(folder)));
        if is_remade && !copy.hidden.contains(folder) && is_folder(&copy.original(folder)) {
            remade.insert(folder.as_path());
            let entries = fs::read_dir(copy.original(folder)).into_iter().flatten().flatten();
            deleted.extend(entries.map(|entry| folder.join(entry.file_name())));
        }
    }
    // A scan can miss an entry that is being renamed.
    deleted.retain(|path| !now.contains_key(path) && !is_git_lock(path) && overlay.stamp(path).is_none());
    deleted
}

/// Whether the disk has at `path` what its `copy` says.
pub(super) fn is_like(copy: &Path, path: &Path) -> bool {
    match (copy.symlink_metadata(), path.symlink_metadata()) {
        (Ok(own), Ok(real)) if own.is_file() && real.is_file() => {
            // Not every file system keeps a time exactly.
            let has_same_bytes = || fs::read(copy).is_ok_and(|own| fs::read(path).is_ok_and(|real| own == real));
            own.len() == real.len() && (own.modified().ok() == real.modified().ok() || has_same_bytes())
        }
        (Ok(own), Ok(real)) => own.file_type() == real.file_type() && copy.read_link().ok() == path.read_link().ok(),
        (Ok(own), Err(_)) => own.file_type().is_char_device(),
        (Err(_), real) => real.is_err(),
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// A file that is written again within the same tick can keep its stamp, so it is copied only once that tick is over.
fn wait_for_next_tick<'a>(stamps: impl Iterator<Item = &'a Stamp>) {
    let latest =
        stamps.filter_map(|stamp| if let Stamp::Other { changed, .. } = stamp { Some(*changed) } else { None }).max();
    for _ in 0..=LONGEST_TICK {
        let now = clock_gettime(ClockId::RealtimeCoarse);
        if latest < Some((now.tv_sec, now.tv_nsec)) {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Makes the copies of the folders above `path`.
fn make_way(path: &Path, now: &Stamps, copy: &Layer) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !is_folder(&copy.draft(folder))).collect();
    missing.into_iter().rev().try_for_each(|folder| match now.get(folder) {
        Some(Stamp::Folder { mode, .. }) => make_folder(&copy.draft(folder), *mode),
        _ => Err(io::ErrorKind::NotADirectory.into()),
    })
}

fn make_folder(path: &Path, mode: u32) -> io::Result<()> {
    fs::create_dir(path).and_then(|()| fs::set_permissions(path, Permissions::from_mode(mode | 0o700)))
}

fn copy_entry(overlay: &Overlay, path: &Path, stamp: Stamp, copy: &Path) -> io::Result<()> {
    let node = |kind| Ok(rustix::fs::mknodat(CWD, copy, kind, Mode::empty(), 0)?);
    let (inode, bytes) = match stamp {
        Stamp::Whiteout => return node(FileType::CharacterDevice),
        Stamp::Folder { mode, .. } => return make_folder(copy, mode),
        Stamp::Other { inode, bytes, .. } => (inode, bytes),
    };
    let (inner, kind) = (overlay.inner(path), overlay.upper.symlink_metadata(overlay.inner(path))?.file_type());
    if kind.is_symlink() {
        return std::os::unix::fs::symlink(overlay.upper.read_link_contents(inner)?, copy);
    }
    if !kind.is_file() {
        return if overlay.stamp(path) == Some(stamp) {
            node(FileType::Fifo)
        } else {
            Err(io::ErrorKind::NotFound.into())
        };
    }
    // A whiteout that has taken the file's place cannot be opened.
    let source = overlay.open(path, false).map_err(|error| match error.raw_os_error() {
        Some(libc::ENXIO) => io::ErrorKind::NotFound.into(),
        _ => error,
    })?;
    // Another file may have taken its place, even with the same inode, so it is copied at its present length. One of git's
    // waits for the next scan, since it may name objects that this one has not seen.
    let can_be_copied = |it: &fs::Metadata| match git_folder(path) {
        Some(_) => it.is_file() && (it.ino(), it.len()) == (inode, bytes),
        None => it.is_file() && it.len() <= bytes.saturating_mul(2).max(MOST_UNSCANNED_BYTES),
    };
    let found = Some(source.metadata()?).filter(can_be_copied).ok_or(io::ErrorKind::NotFound)?;
    let mut target = File::create_new(copy)?;
    io::copy(&mut source.take(found.len()), &mut target)?;
    target.set_modified(found.modified()?)?;
    target.set_permissions(Permissions::from_mode(found.permissions().mode() & 0o777))
}
