//! bashkit's file system, on the sandbox's.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use bashkit::{DirEntry, FileSystem, FileSystemExt, FileType, Metadata, Result, async_trait, normalize_path};

use crate::system::Entry;
use crate::{modes, script};

pub struct Files;

pub fn resolve(folder: &Path, path: &str) -> PathBuf {
    normalize_path(&folder.join(path))
}

/// An error as the usual commands word it.
pub fn reason(error: &bashkit::Error) -> String {
    match error {
        bashkit::Error::Io(error) => error.to_string(),
        other => other.to_string(),
    }
}

/// Drops Rust's "(os error 44)", which bashkit would print.
fn plain<T>(result: io::Result<T>) -> Result<T> {
    result.map_err(|error| {
        let text = error.to_string();
        io::Error::new(error.kind(), text.split(" (os error").next().unwrap_or(&text)).into()
    })
}

fn mode_of(path: &Path, is_folder: bool) -> u32 {
    // A package is stored without modes.
    if path.starts_with("/skills") {
        return if is_folder || script::looks_runnable(path) { 0o755 } else { 0o644 };
    }
    modes::get(path).unwrap_or(0o600)
}

/// Whether `path` has this mode already.
fn has_mode(path: &Path, mode: u32) -> io::Result<bool> {
    Ok(mode_of(path, fs::metadata(path)?.is_dir()) == mode)
}

/// Writes a copy of a file or makes a copy of a folder, with `make`. A new one gets the original's mode, and an
/// existing one keeps its own.
fn copy_with_mode(from: &Path, to: &Path, make: impl FnOnce() -> io::Result<Option<File>>) -> io::Result<()> {
    let is_new = fs::symlink_metadata(to).is_err();
    let mode = fs::metadata(from).map(|found| mode_of(from, found.is_dir()));
    // A file reaches the disk as it is closed, so it is never there with a wider mode.
    let _open = make()?;
    match mode.map(|mode| mode & 0o777 & !modes::umask()) {
        Ok(mode) if is_new && !has_mode(to, mode)? => modes::set(to, mode),
        _ => Ok(()),
    }
}

fn describe(path: &Path, metadata: &fs::Metadata) -> Metadata {
    let (file_type, mode) = if metadata.is_symlink() {
        (FileType::Symlink, 0o777)
    } else {
        (if metadata.is_dir() { FileType::Directory } else { FileType::File }, mode_of(path, metadata.is_dir()))
    };
    let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
    Metadata { file_type, size: metadata.len(), mode, modified, created: modified }
}

fn inspect(path: &Path, ask: fn(&Path) -> io::Result<fs::Metadata>) -> Result<Metadata> {
    let path = normalize_path(path);
    let (file_type, mode) = match Entry::at(&path) {
        None => return plain(ask(&path)).map(|metadata| describe(&path, &metadata)),
        Some(Entry::Absent) => return Err(Entry::not_found().into()),
        Some(Entry::Folder) => (FileType::Directory, 0o755),
        Some(Entry::Program(_)) => (FileType::File, 0o755),
        Some(Entry::Null | Entry::Zero | Entry::Random) => (FileType::File, 0o666),
    };
    Ok(Metadata { file_type, size: 0, mode, modified: UNIX_EPOCH, created: UNIX_EPOCH })
}

fn write(path: &Path, content: &[u8], appends: bool) -> Result<()> {
    let path = normalize_path(path);
    if matches!(Entry::at(&path), Some(Entry::Null | Entry::Zero)) {
        return Ok(());
    }
    let file = File::options().create(true).write(true).append(appends).truncate(!appends).open(path);
    plain(file.and_then(|mut file| file.write_all(content)))
}

impl FileSystemExt for Files {}

#[async_trait]
impl FileSystem for Files {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        let path = normalize_path(path);
        let content = plain(Entry::at(&path).map_or_else(|| fs::read(&path), Entry::read))?;
        Ok(script::after_read(&path, content))
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        write(path, content, false)
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        write(path, content, true)
    }

    async fn mkdir(&self, path: &Path, recursive: bool) -> Result<()> {
        let path = normalize_path(path);
        plain(if recursive { fs::create_dir_all(path) } else { fs::create_dir(path) })
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        let path = normalize_path(path);
        plain(match plain(fs::symlink_metadata(&path))?.is_dir() {
            true if recursive => fs::remove_dir_all(path),
            true => fs::remove_dir(path),
            false => fs::remove_file(path),
        })
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        inspect(path, |path| fs::metadata(path))
    }

    async fn lstat(&self, path: &Path) -> Result<Metadata> {
        inspect(path, |path| fs::symlink_metadata(path))
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let path = normalize_path(path);
        if matches!(Entry::at(&path), Some(Entry::Folder)) {
            return Ok(Vec::new());
        }
        let entries = plain(plain(fs::read_dir(&path))?.collect::<io::Result<Vec<_>>>())?;
        let described = entries.into_iter().filter_map(|entry| {
            let metadata = describe(&entry.path(), &entry.metadata().ok()?);
            Some(DirEntry { name: entry.file_name().to_string_lossy().into_owned(), metadata })
        });
        Ok(described.collect())
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.stat(path).await.is_ok())
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        let (from, to) = (normalize_path(from), normalize_path(to));
        match fs::rename(&from, &to) {
            // `$TMPDIR` and the workspace are often on different devices.
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => plain(move_by_copying(&from, &to)),
            result => plain(result),
        }
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        let (content, from, to) = (self.read_file(from).await?, normalize_path(from), normalize_path(to));
        if Entry::at(&to).is_some() {
            return write(&to, &content, false);
        }
        plain(copy_with_mode(&from, &to, || {
            File::create(&to).and_then(|mut it| it.write_all(&content).map(|()| Some(it)))
        }))
    }

    async fn symlink(&self, _target: &Path, _link: &Path) -> Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "links are not available in the sandbox").into())
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        plain(fs::read_link(normalize_path(path)))
    }

    async fn chmod(&self, path: &Path, mode: u32) -> Result<()> {
        let path = normalize_path(path);
        // Instructions often begin with `chmod +x` on the skill's own scripts, which are read-only and executable.
        if path.starts_with("/skills") && plain(has_mode(&path, mode))? {
            return Ok(());
        }
        plain(modes::set(&path, mode))
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        let path = normalize_path(path);
        if Entry::at(&path).is_some() {
            return Ok(());
        }
        plain(File::options().read(true).write(!path.is_dir()).open(path).and_then(|file| file.set_modified(time)))
    }
}

fn move_by_copying(from: &Path, to: &Path) -> io::Result<()> {
    if !fs::symlink_metadata(from)?.is_dir() {
        let mut original = File::open(from)?;
        copy_with_mode(from, to, || {
            File::create(to).and_then(|mut it| io::copy(&mut original, &mut it).map(|_| Some(it)))
        })?;
        return fs::remove_file(from);
    }
    copy_with_mode(from, to, || fs::create_dir_all(to).map(|()| None))?;
    for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
        move_by_copying(&entry.path(), &to.join(entry.file_name()))?;
    }
    fs::remove_dir(from)
}
