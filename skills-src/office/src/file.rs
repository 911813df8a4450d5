//! Reads and writes whole files, and tells what a file is from its first bytes.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use skillcell_sdk::Result;

use crate::at;

const MAX_BYTES: u64 = 256 << 20;

const SIGNATURES: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "a zip archive, such as a docx, xlsx or pptx file"),
    (b"\xd0\xcf\x11\xe0", "an Office file that has a password or is in the old binary format"),
    (b"%PDF-", "a PDF"),
    (b"\x89PNG", "a PNG image"),
    (b"\xff\xd8\xff", "a JPEG image"),
    (b"GIF87a", "a GIF image"),
    (b"GIF89a", "a GIF image"),
];

#[derive(Serialize, JsonSchema)]
pub struct Written {
    path: String,
    bytes: usize,
    /// Where the file differs from what was asked for.
    warnings: Vec<String>,
}

/// In lower case, and empty if there is none.
pub fn extension(path: &str) -> String {
    Path::new(path).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The size of a file that is not empty.
pub fn size(path: &str) -> Result<u64> {
    match fs::metadata(path).map_err(at(path))? {
        metadata if metadata.is_dir() => Err(format!("{path} is a folder, not a file").into()),
        metadata if metadata.len() == 0 => Err(format!("{path} is empty").into()),
        metadata => Ok(metadata.len()),
    }
}

pub fn load(path: &str) -> Result<Vec<u8>> {
    if size(path)? > MAX_BYTES {
        return Err(format!("{path} is too large to open: the most is {} MiB", MAX_BYTES >> 20).into());
    }
    Ok(fs::read(path).map_err(at(path))?)
}

/// Takes the finished content, so that bad input has failed before the file is touched.
pub fn save(path: String, format: &str, content: &[u8], warnings: Vec<String>) -> Result<Written> {
    if extension(&path) != format {
        return Err(format!("`path` must end in .{format}, and {path} does not").into());
    }
    // Folders come second, so that a denial names the file and leaves none behind.
    match (fs::write(&path, content), Path::new(&path).parent()) {
        (Err(error), Some(parent)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(parent).and_then(|()| fs::write(&path, content))
        }
        (result, _) => result,
    }
    .map_err(at(&path))?;
    Ok(Written { path, bytes: content.len(), warnings })
}

pub fn is_webp(content: &[u8]) -> bool {
    content.starts_with(b"RIFF") && content.get(8..12) == Some(b"WEBP")
}

/// The binary format whose signature the content starts with.
pub fn signature(content: &[u8]) -> Option<&'static str> {
    let known = SIGNATURES.iter().find(|(start, _)| content.starts_with(start));
    known.map(|(_, name)| *name).or(is_webp(content).then_some("a WebP image"))
}

/// The error for content that lacks the signature it should have.
pub fn mistaken(content: &[u8]) -> skillcell_sdk::Error {
    let other = if skillcell_text::is_binary(content, None) { "binary data of another kind" } else { "plain text" };
    format!("it is {}", signature(content).unwrap_or(other)).into()
}
