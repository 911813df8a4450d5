//! Writes the members of an archive to the disk, with their modes and times.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use program::modes;

/// Where a member goes. It is always inside `folder`, because a leading slash and every `..` are dropped.
pub fn place(folder: &Path, member: &Path) -> PathBuf {
    let mut path = folder.to_owned();
    path.extend(member.components().filter(|component| matches!(component, Component::Normal(_))));
    path
}

pub fn link_error() -> io::Error {
    io::Error::other(program::Failure::unavailable("making a link or a device").message)
}

/// Runs `create` under a mask that keeps the new file from ever being more open than `mode`.
fn create_with_mode<T>(mode: u32, create: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let mask = modes::set_umask(!mode & 0o077);
    let created = create();
    modes::set_umask(mask);
    created
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    if modes::get(path)? == mode & 0o777 { Ok(()) } else { modes::set(path, mode & 0o777) }
}

/// Replaces whatever file is at `path` with what `fill` writes. If that fails, the earlier file stays and no
/// partial file is left.
pub fn write_file(
    path: &Path,
    mode: u32,
    modified: Option<SystemTime>,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let Ok(earlier) = fs::symlink_metadata(path) else { return write_new_file(path, mode, modified, fill) };
    // An earlier file is replaced and not rewritten, because it may be a link that leads elsewhere.
    let draft = path.with_file_name(format!(".draft-{:016x}", RandomState::new().hash_one(path)));
    let replaced = write_new_file(&draft, mode, modified, fill).and_then(|()| {
        // The host takes a rename over a file for a save, which would keep that file's mode.
        if !earlier.is_file() || modes::get(path)? != mode & 0o777 {
            fs::remove_file(path)?;
        }
        fs::rename(&draft, path)
    });
    replaced.inspect_err(|_| drop(fs::remove_file(&draft)))
}

fn write_new_file(
    path: &Path,
    mode: u32,
    modified: Option<SystemTime>,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let create = || create_with_mode(mode, || File::create_new(path));
    let mut file = match (create(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| create())
        }
        (created, _) => created,
    }?;
    if let Err(error) = fill(&mut file) {
        drop(file);
        fs::remove_file(path).ok();
        return Err(error);
    }
    modified.map_or(Ok(()), |time| file.set_modified(time))?;
    drop(file);
    set_mode(path, mode)
}

/// The folders that have been made. They get their modes and times last, once nothing more is put in them.
#[derive(Default)]
pub struct Folders(Vec<(PathBuf, u32, Option<SystemTime>)>);

impl Folders {
    /// Makes a folder and returns true, unless it is there already.
    pub fn create(&mut self, path: &Path, mode: u32, modified: Option<SystemTime>) -> io::Result<bool> {
        if path.is_dir() {
            return Ok(false);
        }
        path.parent().filter(|parent| !parent.is_dir()).map_or(Ok(()), fs::create_dir_all)?;
        create_with_mode(mode, || fs::create_dir(path))?;
        self.0.push((path.to_owned(), mode, modified));
        Ok(true)
    }

    pub fn finish(self) -> Result<(), program::Failure> {
        self.0.iter().rev().try_for_each(|(path, mode, modified)| {
            let timed = modified.map_or(Ok(()), |time| File::open(path)?.set_modified(time));
            timed.and_then(|()| set_mode(path, *mode)).map_err(|error| program::Failure::at(path, &error))
        })
    }
}
