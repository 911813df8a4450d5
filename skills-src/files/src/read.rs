//! The `read` tool.

use std::fs::{self, File};
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Serialize;
use skillcell_sdk::{Result, tool};
use skillcell_text::UTF_8;

use crate::at;
use crate::text::{self, Lines};

const DEFAULT_MAX_BYTES: usize = 100_000;

#[derive(Default, Serialize, JsonSchema)]
pub struct Contents {
    /// The lines asked for. Absent for a binary file.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    /// What the file was read as. Absent for UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<&'static str>,
    binary: bool,
    /// The size of the whole file.
    bytes: u64,
    /// Of the whole file.
    sha256: String,
    total_lines: usize,
    /// The offset from which to read on, if lines are left.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// Whether `max_bytes` ended the content early.
    truncated: bool,
}

/// Reads a text file, or a range of its lines. For a binary file it gives only the size and SHA-256; `view` shows an image.
#[tool]
pub fn read(
    /// The file.
    path: String,
    /// The first line to return, counted from 1.
    offset: Option<NonZeroUsize>,
    /// The most lines to return.
    limit: Option<NonZeroUsize>,
    /// The most bytes to return. The default is 100000.
    max_bytes: Option<NonZeroUsize>,
    /// The file's encoding, such as `gbk`, if it is not UTF-8 and has no byte-order mark.
    encoding: Option<String>,
) -> Result<Contents> {
    let named = skillcell_text::from_argument(encoding.as_deref())?;
    let metadata = fs::metadata(&path).map_err(at(&path))?;
    if metadata.is_dir() {
        return Err(format!("{path} is a folder; use `list`").into());
    }
    let sha256 = File::open(&path).and_then(text::sha256).map_err(at(&path))?;
    let mut contents = Contents { bytes: metadata.len(), sha256, ..Contents::default() };
    let Some(lines) = Lines::open(path.as_ref(), named).map_err(at(&path))? else {
        return Ok(Contents { binary: true, ..contents });
    };
    contents.encoding = (lines.encoding != UTF_8).then(|| lines.encoding.name());

    let first = offset.map_or(1, usize::from);
    let end = first.saturating_add(limit.map_or(usize::MAX, usize::from));
    let room = max_bytes.map_or(DEFAULT_MAX_BYTES, usize::from);
    let mut content = String::new();
    for (line, number) in lines.zip(1..) {
        let line = line.map_err(at(&path))?;
        contents.total_lines = number;
        if number < first || contents.next_offset.is_some() {
            continue;
        }
        if number >= end || contents.truncated {
            contents.next_offset = Some(number);
        } else if content.len() + line.len() <= room {
            content += &line;
        } else if content.is_empty() {
            (content, contents.truncated) = (line[..line.floor_char_boundary(room)].to_owned(), true);
        } else {
            (contents.next_offset, contents.truncated) = (Some(number), true);
        }
    }
    if first > contents.total_lines.max(1) {
        return Err(format!("{path} has only {} lines", contents.total_lines).into());
    }
    Ok(Contents { content: Some(content), ..contents })
}
