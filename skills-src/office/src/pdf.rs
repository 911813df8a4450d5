//! Opens a PDF from anywhere, within bounds.

use lopdf::{Document, LoadOptions, Object, ObjectId};
use skillcell_sdk::Result;

use crate::file;

/// What one stream may unpack to.
pub const MAX_STREAM: usize = 64 << 20;

pub fn open(content: &[u8]) -> Result<Document> {
    let find = |within: &[u8], word: &[u8]| within.windows(word.len()).any(|window| window == word);
    // Readers allow a little junk before the header, and padding after the end.
    if !find(&content[..content.len().min(1024)], b"%PDF-") {
        return Err(file::mistaken(content));
    }
    let end = content.iter().rposition(|&byte| byte > b' ').map_or(0, |last| last + 1);
    if !find(&content[end.saturating_sub(4096)..end], b"%%EOF") {
        return Err("it is cut short: it does not end in %%EOF".into());
    }
    let document = Document::load_mem_with_options(content, LoadOptions::with_max_decompressed_size(MAX_STREAM))
        .map_err(|error| format!("it is damaged ({})", cause(&error)))?;
    if document.is_encrypted() {
        return Err("it needs a password".into());
    }
    if document.page_iter().next().is_none() {
        return Err("it has no pages".into());
    }
    Ok(document)
}

/// A page's drawing instructions.
pub fn instructions(document: &Document, page: ObjectId) -> Result<Vec<u8>> {
    let mut all = Vec::new();
    for id in document.get_page_contents(page) {
        let stream = document.get_object(id).and_then(Object::as_stream).map_err(|_| "its content is missing")?;
        let room = MAX_STREAM.saturating_sub(all.len());
        let content = stream.get_plain_content_with_limit(room).map_err(|error| cause(&error))?;
        all.extend(content);
        all.push(b'\n');
    }
    Ok(all)
}

/// The crate's errors keep their detail in their sources.
fn cause(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(source) if !error.to_string().contains(&source.to_string()) => format!("{error}: {}", cause(source)),
        _ => error.to_string(),
    }
}
