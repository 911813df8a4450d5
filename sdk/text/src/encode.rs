//! Turns text into the bytes of an encoding.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::is_utf16;

/// Adds no byte-order mark. The error is the first character that would not be read back as itself.
pub fn encode<'a>(text: &'a str, encoding: &'static Encoding) -> Result<Cow<'a, [u8]>, char> {
    if encoding == UTF_8 {
        return Ok(text.as_bytes().into());
    }
    if is_utf16(encoding) {
        let order = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
        return Ok(text.encode_utf16().flat_map(order).collect());
    }
    // The encoder writes an HTML escape for what it lacks, and a look-alike for a few, as `\` for `¥` in Shift_JIS.
    let bytes = encoding.encode(text).0;
    let read_back = encoding.decode_without_bom_handling(&bytes).0;
    let lost = text.chars().zip(read_back.chars()).find(|(written, read)| written != read);
    lost.map_or(Ok(bytes), |(written, _)| Err(written))
}
