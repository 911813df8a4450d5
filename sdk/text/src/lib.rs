//! Turns bytes into text and back. The host and the bundled skills share it.
//!
//! A byte-order mark decides the encoding. Without one, the caller names it, from an argument or a [`declared`]
//! charset, or else it is UTF-8. Nothing is guessed and nothing is replaced: what does not decode is an error.

pub mod declared;
mod decode;
mod encode;

pub use decode::{Decoder, Undecodable, decode};
pub use encode::encode;
pub use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

/// How much of a file's start [`is_binary`] looks at.
const SAMPLE_BYTES: usize = 8192;

/// The encoding that a tool's `encoding` argument names, if it was given.
pub fn from_argument(label: Option<&str>) -> Result<Option<&'static Encoding>, String> {
    let find = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            format!(
                "`encoding` is `{label}`, which names no encoding; give one such as utf-8, utf-16le, windows-1252, \
                 gbk, big5, shift_jis or euc-kr"
            )
        })
    };
    label.filter(|label| !label.is_empty()).map(find).transpose()
}

/// Whether it is UTF-16, in either byte order.
pub fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// The UTF-16 that bytes without a mark resemble: a zero beside each of the first two characters.
///
/// Such bytes are often valid UTF-8 too, so [`decode`] refuses them until it is told what they are.
pub fn resembled_utf16(start: &[u8]) -> Option<&'static Encoding> {
    match start {
        [1..=127, 0, 1..=127, 0, ..] => Some(UTF_16LE),
        [0, 1..=127, 0, 1..=127, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// Whether bytes have the character zero near their start, as no text has.
pub fn is_binary(bytes: &[u8], named: Option<&'static Encoding>) -> bool {
    let start = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let encoding = Encoding::for_bom(start).map(|(marked, _)| marked).or(named).or_else(|| resembled_utf16(start));
    if encoding.is_some_and(is_utf16) { start.chunks(2).any(|unit| unit == [0, 0]) } else { start.contains(&0) }
}
