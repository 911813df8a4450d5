//! The tools that change files.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use memchr::memmem;
use schemars::JsonSchema;
use serde::Serialize;
use skillcell_sdk::{Result, tool};

use crate::{at, text};

#[derive(Serialize, JsonSchema)]
pub struct Written {
    path: String,
    bytes: usize,
    /// Of the file as it is now.
    sha256: String,
}

/// Creates a file, with any missing folders, or replaces all of its content.
#[tool]
pub fn write(
    /// The file.
    path: String,
    /// Its whole new content.
    content: String,
    /// Write only if the file still has this SHA-256, as given by `read`.
    expected_sha256: Option<String>,
) -> Result<Written> {
    check_unchanged(&path, expected_sha256)?;
    save(path, content.as_bytes())
}

/// Replaces exact text in a file. The rest of it, its encoding and its line endings stay as they are.
#[tool]
pub fn edit(
    /// The file.
    path: String,
    /// The text to find. It must occur exactly once, unless `all` is true.
    old: String,
    /// The text to put in its place.
    new: String,
    /// Replace every occurrence.
    #[serde(default)]
    all: bool,
    /// Edit only if the file still has this SHA-256, as given by `read`.
    expected_sha256: Option<String>,
) -> Result<Written> {
    if old.is_empty() {
        return Err("`old` is empty; use `write` to replace a whole file".into());
    }
    check_unchanged(&path, expected_sha256)?;
    let stored = fs::read(&path).map_err(at(&path))?;
    if text::is_binary(&stored) {
        return Err(format!("{path} is a binary file").into());
    }
    let Some((utf16, _)) = Encoding::for_bom(&stored).filter(|(encoding, _)| *encoding != UTF_8) else {
        let edited = replace(&stored, &old, &new, all).map_err(at(&path))?;
        return save(path, &edited);
    };
    let decoded = utf16
        .decode_without_bom_handling_and_without_replacement(&stored)
        .ok_or_else(|| format!("{path} is not valid UTF-16"))?;
    let edited = String::from_utf8(replace(decoded.as_bytes(), &old, &new, all).map_err(at(&path))?)?;
    let order = if utf16 == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
    save(path, &edited.encode_utf16().flat_map(order).collect::<Vec<_>>())
}

/// Moves or renames a file or folder, creating any missing folders.
#[tool]
pub fn r#move(
    /// What to move.
    from: String,
    /// Its whole new path.
    to: String,
    /// Replace a file that is already at `to`.
    #[serde(default)]
    overwrite: bool,
) -> Result<String> {
    fs::symlink_metadata(&from).map_err(at(&from))?;
    if !overwrite && fs::symlink_metadata(&to).is_ok() {
        return Err(format!("{to} already exists; set `overwrite` to replace it").into());
    }
    with_parents(&to, || fs::rename(&from, &to)).map_err(|error| format!("cannot move {from} to {to}: {error}"))?;
    Ok(format!("moved {from} to {to}"))
}

/// Deletes a file or a folder.
#[tool]
pub fn delete(
    /// What to delete.
    path: String,
    /// Delete a folder with all that is in it.
    #[serde(default)]
    recursive: bool,
) -> Result<String> {
    // With a final `/`, a link to a folder would name the folder.
    let name = path.trim_end_matches('/');
    let is_folder = fs::symlink_metadata(name).map_err(at(&path))?.is_dir();
    if is_folder && std::env::current_dir()?.starts_with(fs::canonicalize(name).map_err(at(&path))?) {
        return Err("the workspace itself cannot be deleted; name what is in it".into());
    }
    let deleted = match (is_folder, recursive) {
        (false, _) => fs::remove_file(name),
        (true, false) => fs::remove_dir(name),
        (true, true) => fs::remove_dir_all(name),
    };
    match deleted {
        Ok(()) => Ok(format!("deleted {path}")),
        Err(error) if is_folder && recursive => {
            Err(format!("{path} may be partly deleted: it holds something that could not be ({error})").into())
        }
        Err(error) if error.kind() != ErrorKind::DirectoryNotEmpty => Err(at(&path)(error).into()),
        Err(_) => Err(format!("{path} is not empty; set `recursive` to delete what is in it").into()),
    }
}

fn check_unchanged(path: &str, expected: Option<String>) -> Result<()> {
    let Some(expected) = expected else {
        return Ok(());
    };
    let actual = File::open(path).and_then(text::sha256).map_err(at(path))?;
    if !actual.eq_ignore_ascii_case(expected.trim()) {
        return Err(
            format!("{path} has changed: its SHA-256 is now {actual}. Read it again; nothing was written").into()
        );
    }
    Ok(())
}

fn save(path: String, content: &[u8]) -> Result<Written> {
    with_parents(&path, || fs::write(&path, content)).map_err(at(&path))?;
    Ok(Written { path, bytes: content.len(), sha256: text::sha256(content)? })
}

/// Tries first without, so that a denial names the file and leaves no folder behind.
fn with_parents(path: &str, act: impl Fn() -> std::io::Result<()>) -> std::io::Result<()> {
    match (act(), Path::new(path).parent()) {
        (Err(error), Some(parent)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(parent).and_then(|()| act())
        }
        (result, _) => result,
    }
}

/// Works on bytes, so that text in a legacy encoding around the change is left as it is.
fn replace(content: &[u8], old: &str, new: &str, all: bool) -> Result<Vec<u8>, String> {
    // `read` shows every line ending as `\n`, so that is what is searched. `returns` maps offsets back.
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    let (mut shown, mut returns) = (Vec::with_capacity(content.len()), Vec::new());
    for (at, &byte) in content.iter().enumerate() {
        if content[at..].starts_with(b"\r\n") { returns.push(shown.len()) } else { shown.push(byte) }
    }
    let stored = |offset: usize| offset + returns.partition_point(|&at| at < offset);
    let is_mostly_crlf = 2 * returns.len() > memchr::memchr_iter(b'\n', content).count();
    let new = if is_mostly_crlf { new.replace('\n', "\r\n") } else { new };

    let places: Vec<usize> = memmem::find_iter(&shown, &old).collect();
    match places.len() {
        0 => return Err("`old` was not found; it must match exactly, white space included".to_owned()),
        count @ 2.. if !all => {
            return Err(format!("`old` occurs {count} times; give more of the text around it, or set `all`"));
        }
        _ => {}
    }
    let (mut edited, mut done) = (Vec::new(), 0);
    for place in places {
        edited.extend(&content[done..stored(place)]);
        edited.extend(new.as_bytes());
        done = stored(place + old.len());
    }
    edited.extend(&content[done..]);
    Ok(edited)
}
