//! Turns a text file, as any editor saves it, into plain UTF-8 with `\n` line ends.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
pub use skillcell_text::resembled_utf16;
use skillcell_text::{Encoding, UTF_8};

use crate::Error;

/// Decodes UTF-8, or what a byte-order mark names. Anything else is an error that names the line.
pub fn decode(file: &str, bytes: &[u8]) -> Result<String, Error> {
    decode_as(file, bytes, None)
}

/// Decodes like [`decode`], with `named` as the encoding of bytes that have no mark.
pub fn decode_as(file: &str, bytes: &[u8], named: Option<&'static Encoding>) -> Result<String, Error> {
    let text = skillcell_text::decode(bytes, named)
        .map_err(|bad| Error::line(file, bad.line, format!("this line {}; save the file as UTF-8", bad.fault())))?;
    Ok(unify_line_ends(text.into()).into_owned())
}

/// All that any program could read in the bytes, with what is malformed replaced.
///
/// It is for searching a stranger's file, where one bad byte must not hide the rest. Text that is shown or stored
/// comes from [`decode`].
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    unify_line_ends(resembled_utf16(bytes).unwrap_or(UTF_8).decode(bytes).0)
}

/// The text with its own line ends, or else the bytes with `\xNN` for each one that is not UTF-8. No byte is hidden.
pub fn decode_or_escape(bytes: &[u8]) -> String {
    skillcell_text::decode(bytes, None).unwrap_or_else(|_| {
        bytes
            .utf8_chunks()
            .map(|chunk| chunk.valid().to_owned() + &chunk.invalid().escape_ascii().to_string())
            .collect()
    })
}

/// What must be spelled out before a person is shown it: controls that move the cursor or start an escape
/// sequence, those that reorder text, and tags that cannot be seen.
pub fn is_unsafe(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// Whether the bytes look like something other than text.
pub fn is_binary(bytes: &[u8]) -> bool {
    skillcell_text::is_binary(bytes, None)
}

/// Decodes and parses a TOML file. An error names the line.
pub fn parse_toml<T: DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<T, Error> {
    let text = decode(file, bytes)?;
    toml::from_str(&text).map_err(|error| {
        let cause = error.message().replace("unknown field", "unknown key");
        let Some(span) = error.span() else {
            return Error::file(file, cause);
        };
        let line = line_at(&text, span.start);
        let hint = match text.lines().nth(line - 1).unwrap_or_default() {
            line if line.contains(['“', '”', '‘', '’']) => {
                "; this line has curly quotes, and TOML needs straight ones"
            }
            line if line.contains(['\u{a0}', '\u{3000}']) => {
                "; this line has a no-break or wide space, and TOML needs a plain one"
            }
            line if line.starts_with("```") => "; remove the Markdown fence",
            _ => "",
        };
        Error::line(file, line, format!("{cause}{hint}"))
    })
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

fn unify_line_ends(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text;
    }
    // `\r\r\n` is what a second conversion to Windows line ends leaves.
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into()
}
