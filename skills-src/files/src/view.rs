//! The `view` tool.

use std::fs;

use skillcell_sdk::{Blob, Result, tool};

use crate::at;

/// As Base64, this is the most that MCP clients and providers commonly take.
const MAX_BYTES: u64 = 15 << 20;

/// Shows you a PNG, JPEG, GIF or WebP image.
#[tool]
pub fn view(
    /// The image.
    path: String,
) -> Result<Blob> {
    if fs::metadata(&path).map_err(at(&path))?.len() > MAX_BYTES {
        return Err(format!("{path} is too large to show: the most is {} MiB", MAX_BYTES >> 20).into());
    }
    let data = fs::read(&path).map_err(at(&path))?;
    let media_type = match data[..] {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        [b'%', b'P', b'D', b'F', ..] => return Err(format!("{path} is a PDF; use `render` of the office skill").into()),
        _ => return Err(format!("{path} is not a PNG, JPEG, GIF or WebP image").into()),
    };
    Ok(Blob { media_type: media_type.to_owned(), data })
}
