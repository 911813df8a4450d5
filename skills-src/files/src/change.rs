//! The tools that change files.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use skillcell_sdk::{Result, tool};
use skillcell_text::{Encoding, UTF_8, is_utf16};

use crate::at;
use crate::splice::Replacement;
use crate::text::{self, Lines};

#[derive(Serialize, JsonSchema)]
pub struct Written {
    path: String,
    bytes: usize,
    /// Of the file as it is now.
    sha256: String,
}

/// Creates a file, with any missing folders, or replaces all of its content and keeps its encoding.
#[tool]
pub fn write(
    /// The file.
    path: String,
    /// Its whole new content.
    content: String,
    /// Write only if the file still has this SHA-256, as given by `read`.
    expected_sha256: Option<String>,
    /// The encoding to write, such as `gbk`. The default is that of the file's byte-order mark, or else UTF-8.
    /// `utf-8` converts any file to UTF-8 with no mark.
    encoding: Option<String>,
) -> Result<Written> {
    let named = skillcell_text::from_argument(encoding.as_deref())?;
    check_unchanged(&path, expected_sha256)?;
    // UTF-16 cannot be read back without its mark.
    let as_new = encode(&content, named.unwrap_or(UTF_8), named.is_some_and(is_utf16)).map_err(at(&path))?;
    // With a final `/` this opens nothing. It tells whether the file is there, and what a grant refuses is the write.
    match File::options().write(true).open(format!("{path}/")).map_err(|error| error.kind()) {
        Err(ErrorKind::NotADirectory) => {}
        _ => return save(path, &as_new),
    }
    let marked = if named.is_some() { None } else { encoding_to_keep(&path)? };
    match marked {
        Some(marked) => {
            let marked = encode(&content, marked, true).map_err(at(&path))?;
            save(path, &marked)
        }
        None => save(path, &as_new),
    }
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
    /// The file's encoding, such as `gbk`, if it is not UTF-8 and has no byte-order mark.
    encoding: Option<String>,
) -> Result<Written> {
    if old.is_empty() {
        return Err("`old` is empty; use `write` to replace a whole file".into());
    }
    let named = skillcell_text::from_argument(encoding.as_deref())?;
    check_unchanged(&path, expected_sha256)?;
    let stored = fs::read(&path).map_err(at(&path))?;
    if skillcell_text::is_binary(&stored, named) {
        return Err(format!("{path} is a binary file").into());
    }
    let edited = Replacement { old: &old, new: &new, all }.apply(&stored, named).map_err(at(&path))?;
    save(path, &edited)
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

/// The encoding of the file's byte-order mark, if it has one. Fails for other text that is not UTF-8, which a write
/// would convert unasked.
fn encoding_to_keep(path: &str) -> Result<Option<&'static Encoding>> {
    // Whatever keeps it from being opened will stop the write too, with the better message.
    let Ok(Some(mut lines)) = Lines::open(path.as_ref(), None) else {
        return Ok(None);
    };
    if lines.marked.is_some() {
        return Ok(lines.marked);
    }
    match lines.find_map(|line| line.err()) {
        Some(error) => Err(format!("{path}: {error}, or name utf-8 to convert it. Nothing was written").into()),
        None => Ok(None),
    }
}

fn encode(content: &str, encoding: &'static Encoding, is_marked: bool) -> Result<Vec<u8>, String> {
    let mark = if is_marked && !content.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    text::encode(&[mark, content].concat(), encoding)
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
