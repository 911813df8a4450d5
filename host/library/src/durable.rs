//! Stored files that a crash leaves old or new, never half-written. Each carries a format version.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skillcell_format::sha256;

use crate::{Error, StoredFormat, Versioned};

const SEAL_KEY: &str = ",\n  \"seal\": \"";

#[derive(Serialize)]
struct WithVersion<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// Makes a folder, and any above it, that only the user can enter.
pub fn create_private_folder(path: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::at(path))
}

/// Replaces a file in one step. Only the user can read it.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    create_private_folder(folder)?;
    let write = || {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.as_file_mut().write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        File::open(folder)?.sync_all()
    };
    write().map_err(Error::at(path))
}

/// Fails, with the cause, if nothing can be written in a folder.
pub fn probe(folder: &Path) -> Result<(), Error> {
    tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&[0; 4096])).map_err(Error::at(folder))
}

/// Replaces a JSON file in one step.
pub fn write_json<T: Serialize + Versioned>(path: &Path, content: &T) -> Result<(), Error> {
    let json = serde_json::to_vec_pretty(&WithVersion { version: T::FORMAT.version(), content });
    replace(path, &json.map_err(|error| Error::at(path)(error.into()))?)
}

/// Like [`write_json`], with a last key that holds the SHA-256 of all before it.
pub(crate) fn write_sealed_json<T: Serialize + Versioned>(path: &Path, content: &T) -> Result<(), Error> {
    let json = serde_json::to_string_pretty(&WithVersion { version: T::FORMAT.version(), content });
    let json = json.map_err(|error| Error::at(path)(error.into()))?;
    let body = json.strip_suffix("\n}").unwrap_or(&json);
    replace(path, format!("{body}{SEAL_KEY}{}\"\n}}", sha256(body.as_bytes())).as_bytes())
}

/// Whether a file is as [`write_sealed_json`] left it.
pub(crate) fn is_sealed(bytes: &[u8]) -> bool {
    let json = std::str::from_utf8(bytes).unwrap_or_default();
    let parts = json.strip_suffix("\"\n}").and_then(|json| json.rsplit_once(SEAL_KEY));
    parts.is_some_and(|(body, seal)| sha256(body.as_bytes()) == seal)
}

/// Reads what [`write_json`] wrote, if the file is there.
pub fn read_json<T: DeserializeOwned + Versioned>(path: &Path) -> Result<Option<T>, Error> {
    read(path)?.map(|bytes| parse_json(path, &bytes, T::FORMAT)).transpose()
}

pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).map_err(Error::at(path)),
    }
}

/// Parses a JSON object of any version of `format` that this release knows.
pub fn parse_json<T: DeserializeOwned>(path: &Path, bytes: &[u8], format: StoredFormat) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }

    let damaged = |error| Error::Stored { path: path.to_owned(), cause: format!("this file is damaged: {error}") };
    let Header { version } = serde_json::from_slice(bytes).map_err(damaged)?;
    if version == format.version() {
        // Every call reads a record, so the usual case builds no tree. `T` passes over the keys that are not its own.
        return serde_json::from_slice(bytes).map_err(damaged);
    }
    let document = serde_json::from_slice(bytes).map_err(damaged)?;
    serde_json::from_value(format.migrate(path, version, document)?).map_err(damaged)
}

/// Waits for the lock on `path`, and holds it until the result is dropped or the process dies.
pub fn lock(path: &Path) -> Result<File, Error> {
    let file = File::options().create(true).append(true).open(path).map_err(Error::at(path))?;
    file.lock().map_err(Error::at(path))?;
    Ok(file)
}

/// Removes a file or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<(), Error> {
    let removed = path
        .symlink_metadata()
        .and_then(|found| if found.is_dir() { skillcell_ambient::remove_tree(path) } else { fs::remove_file(path) });
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(Error::at(path)(error)) })
}

/// The names in a folder, sorted. A missing folder has none.
pub fn names(folder: &Path) -> Result<Vec<String>, Error> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::at(folder))?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<Result<Vec<_>, _>>().map_err(Error::at(folder))?;
    names.sort();
    Ok(names)
}
