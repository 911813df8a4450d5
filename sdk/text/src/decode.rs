//! The one decoder.

use std::fmt;

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::resembled_utf16;

/// Decodes the whole of a text. Its byte-order mark is left out, and its line ends stay as they are.
pub fn decode(bytes: &[u8], named: Option<&'static Encoding>) -> Result<String, Undecodable> {
    let mut text = String::new();
    Decoder::new(named).push(bytes, true, &mut text).map(|()| text)
}

/// Decodes a text that comes in parts.
pub struct Decoder {
    inner: encoding_rs::Decoder,
    /// Whether no encoding was named and no part has come yet.
    is_untold: bool,
    /// The line that it has reached, counted from 1.
    line: usize,
    follows_return: bool,
}

impl Decoder {
    /// `named` is the encoding of a text that has no byte-order mark.
    pub fn new(named: Option<&'static Encoding>) -> Self {
        Self { inner: named.unwrap_or(UTF_8).new_decoder(), is_untold: named.is_none(), line: 1, follows_return: false }
    }

    /// Adds the next part to `text`. After an error, `text` has all that came before the bad bytes.
    pub fn push(&mut self, mut bytes: &[u8], is_last: bool, text: &mut String) -> Result<(), Undecodable> {
        /// Room for any one character, with what the decoder held back from the part before.
        const SLACK: usize = 16;

        if let Some(utf16) = resembled_utf16(bytes).filter(|_| self.is_untold) {
            return Err(Undecodable { line: 1, encoding: UTF_8, resembles: Some(utf16) });
        }
        self.is_untold = false;
        loop {
            let start = text.len();
            text.reserve(bytes.len() + SLACK);
            let (result, read) = self.inner.decode_to_string_without_replacement(bytes, text, is_last);
            self.count_lines(&text[start..]);
            match result {
                DecoderResult::InputEmpty => return Ok(()),
                DecoderResult::OutputFull => bytes = &bytes[read..],
                DecoderResult::Malformed(..) => {
                    return Err(Undecodable { line: self.line, encoding: self.inner.encoding(), resembles: None });
                }
            }
        }
    }

    /// A line ends in `\n`, `\r\n` or `\r`.
    fn count_lines(&mut self, text: &str) {
        for byte in text.bytes() {
            self.line += usize::from(byte == b'\r' || (byte == b'\n' && !self.follows_return));
            self.follows_return = byte == b'\r';
        }
    }
}

/// Bytes that are not text in the encoding that they were read as.
#[derive(Debug, PartialEq)]
pub struct Undecodable {
    /// The first line with such bytes, counted from 1.
    pub line: usize,
    encoding: &'static Encoding,
    resembles: Option<&'static Encoding>,
}

impl Undecodable {
    /// What is wrong with the line, such as "is not valid UTF-8".
    pub fn fault(&self) -> String {
        match self.resembles {
            Some(utf16) => format!("looks like {} without a byte-order mark", utf16.name()),
            None => format!("is not valid {}", self.encoding.name()),
        }
    }
}

/// The message of a tool that has an `encoding` argument.
impl fmt::Display for Undecodable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let examples = self.resembles.map_or("windows-1252, gbk or shift_jis", Encoding::name);
        write!(f, "line {} {}; name its encoding in `encoding`, such as {examples}", self.line, self.fault())
    }
}

impl std::error::Error for Undecodable {}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, UTF_16BE};

    use super::*;

    #[test]
    fn a_mark_overrides_the_name_and_the_name_overrides_utf8() {
        assert_eq!(decode(b"\xef\xbb\xbf\xe4\xb8\xad", Some(GBK)).unwrap(), "中");
        assert_eq!(decode(b"\xd6\xd0", Some(GBK)).unwrap(), "中");
        assert_eq!(decode(b"\0a\0b", Some(UTF_16BE)).unwrap(), "ab");
        assert!(decode(b"\0a\0b", None).unwrap_err().to_string().ends_with("such as UTF-16BE"));
    }

    #[test]
    fn the_bad_line_is_the_same_however_the_text_is_cut() {
        // The replacement character on line 1 is valid, and line 4 ends in half of a character.
        let bytes = b"\xef\xbf\xbd\r\n\xe4\xb8\xad\rb\n\xe4\xb8";
        for size in 1..=bytes.len() {
            let (mut decoder, mut text) = (Decoder::new(None), String::new());
            bytes.chunks(size).try_for_each(|part| decoder.push(part, false, &mut text)).unwrap();
            assert_eq!(decoder.push(&[], true, &mut text).unwrap_err().line, 4);
            assert_eq!(text, "\u{fffd}\r\n中\rb\n");
        }
    }
}
