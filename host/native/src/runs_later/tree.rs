//! Copies, compares, moves and removes files and folders, and never follows a link.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

/// Copies a file with its mode and its time, a link, or a folder without its content. A socket or a pipe has no copy.
pub(super) fn copy_one(from: &Path, to: &Path) -> io::Result<()> {
    let found = from.symlink_metadata()?;
    if found.is_dir() {
        fs::create_dir_all(to)?;
        fs::set_permissions(to, Permissions::from_mode(found.mode() | 0o700))
    } else if found.is_symlink() {
        symlink(from.read_link()?, to)
    } else if found.is_file() {
        fs::copy(from, to)?;
        File::open(to)?.set_modified(found.modified()?)
    } else {
        Ok(())
    }
}

/// Copies all that is at `from`.
pub(super) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    copy_one(from, to)?;
    if from.symlink_metadata()?.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}

/// Copies `copy` to `path` in `workspace`, which must be free. A folder that was moved back may have brought a link.
pub(super) fn restore(copy: &Path, path: &Path, workspace: &Path) -> io::Result<()> {
    if path.ancestors().take_while(|above| *above != workspace).any(Path::is_symlink) {
        return Err(io::Error::other("a link is on the way to it"));
    }
    open_folder_of(path)?;
    self::copy(copy, path)
}

/// Whether both are missing, or hold the same. `copy` is the one whose size is known to be small.
pub(super) fn is_same(copy: &Path, path: &Path) -> bool {
    let names = |folder: &Path| -> io::Result<Vec<_>> {
        fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.file_name())).collect()
    };
    match (copy.symlink_metadata(), path.symlink_metadata()) {
        (Err(_), Err(_)) => true,
        (Ok(was), Ok(is)) if was.is_dir() && is.is_dir() => matches!((names(copy), names(path)), (Ok(old), Ok(new))
            if old.len() == new.len() && old.iter().all(|name| is_same(&copy.join(name), &path.join(name)))),
        (Ok(was), Ok(is)) if was.is_symlink() && is.is_symlink() => copy.read_link().ok() == path.read_link().ok(),
        (Ok(was), Ok(is)) if was.is_file() && (was.mode(), was.len()) == (is.mode(), is.len()) => {
            matches!((fs::read(copy), fs::read(path)), (Ok(old), Ok(new)) if old == new)
        }
        _ => false,
    }
}

/// Moves all that is at `from`, to another file system too.
pub(super) fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    open_folder_of(to)?;
    if fs::rename(from, to).is_ok() {
        return Ok(());
    }
    open_all(from)?;
    copy(from, to)?;
    remove(from)
}

/// Removes all that is at `path`, if anything is.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Makes sure that the folder of `path` exists and can be changed. A command may have removed it, or its permissions.
pub(super) fn open_folder_of(path: &Path) -> io::Result<()> {
    let Some(folder) = path.parent() else {
        return Ok(());
    };
    if folder.symlink_metadata().is_err() {
        open_folder_of(folder)?;
        fs::create_dir(folder)?;
    }
    // Only its owner can do this, and the folder may be open to a group.
    open(folder).ok();
    Ok(())
}

fn open_all(path: &Path) -> io::Result<()> {
    open(path)?;
    if path.symlink_metadata()?.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| open_all(&entry?.path()))?;
    }
    Ok(())
}

/// Lets the owner read a file, or change a folder.
fn open(path: &Path) -> io::Result<()> {
    let found = path.symlink_metadata()?;
    let needed = if found.is_dir() { 0o700 } else { 0o400 };
    if found.is_symlink() || found.mode() & needed == needed {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(found.mode() | needed))
}
