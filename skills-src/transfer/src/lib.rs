//! The `transfer` component: whole files to and from a person's device. No model is offered it.

use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::Serialize;
use skillcell_sdk::{Blob, Captioned, Result, tool};

skillcell_sdk::export!(browse, download, upload);

/// Well within the limit on a result.
const PIECE_BYTES: u64 = 8 << 20;

#[derive(Serialize, JsonSchema)]
struct Item {
    name: String,
    /// None for a folder.
    bytes: Option<u64>,
}

/// Lists a folder.
#[tool]
fn browse(path: String) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        // A link can lead nowhere, or to what is gated.
        if let Ok(found) = fs::metadata(entry.path()) {
            items.push(Item {
                name: entry.file_name().to_string_lossy().into_owned(),
                bytes: found.is_file().then_some(found.len()),
            });
        }
    }
    items.sort_by_cached_key(|item| (item.bytes.is_some(), item.name.to_lowercase()));
    Ok(items)
}

/// Returns a piece of a file, with the file's size and time, by which a change between two pieces shows.
#[tool]
fn download(path: String, offset: u64) -> Result<Captioned> {
    let (mut file, mut data) = (fs::File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    (&file).take(PIECE_BYTES).read_to_end(&mut data)?;
    let metadata = file.metadata()?;
    let caption = format!("{} {:?}", metadata.len(), metadata.modified()?);
    Ok(Captioned { caption, blob: Blob { media_type: "application/octet-stream".to_owned(), data } })
}

/// Makes a file, and the folders above it. Returns whether it did, which it does not if one is there and may not be replaced.
#[tool]
fn upload(path: String, base64: String, replace: bool) -> Result<bool> {
    let path = Path::new(&path);
    if !replace && path.exists() {
        return Ok(false);
    }
    path.parent().filter(|folder| !folder.exists()).map(fs::create_dir_all).transpose()?;
    fs::write(path, STANDARD.decode(base64)?)?;
    Ok(true)
}
