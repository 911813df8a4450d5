//! Finds the pieces of secrets that tools leave: a value that was cut short, wrapped, escaped for Markdown, dumped as hex
//! or printed from UTF-16.
//!
//! Only letters and digits are compared, and a few spaces, line breaks or signs between them are passed over.

use std::collections::HashMap;
use std::ops::Range;

/// The fewest letters and digits that count as a piece. The prefixes that vendors give all of their keys have fewer.
const WINDOW: usize = 12;
/// The most bytes that may stand between two letters or digits of a piece.
const MAX_GAP: usize = 4;
const FILTER_BITS: usize = 16;

/// The pieces of some secrets.
#[derive(Default)]
pub(crate) struct Pieces {
    /// Every window of every secret's spellings, with the index of its secret.
    windows: HashMap<u128, usize>,
    /// A flag for each short hash of those, which spares nearly every look-up.
    filter: Vec<bool>,
    /// Each secret's placeholder, and how many letters and digits its value has.
    secrets: Vec<(String, usize)>,
}

impl Pieces {
    /// Adds a secret, whose `value` can also be spelled in these other ways.
    pub(crate) fn add(&mut self, value: &str, spellings: &[String], placeholder: String) {
        let hex: String = value.bytes().map(|byte| format!("{byte:02x}")).collect();
        // A placeholder that held a piece would grow at each redaction.
        let own: Vec<u128> = windows(placeholder.as_bytes()).map(|(_, window)| window).collect();
        self.filter.resize(1 << FILTER_BITS, false);
        for spelling in spellings.iter().map(String::as_str).chain([value, &hex]) {
            for (_, window) in windows(spelling.as_bytes()).filter(|(_, window)| !own.contains(window)) {
                self.filter[short_hash(window)] = true;
                self.windows.entry(window).or_insert(self.secrets.len());
            }
        }
        self.secrets.push((placeholder, value.bytes().filter(u8::is_ascii_alphanumeric).count()));
    }

    /// Puts a secret's placeholder in place of each of its pieces.
    pub(crate) fn redact(&self, bytes: Vec<u8>) -> Vec<u8> {
        if self.windows.is_empty() {
            return bytes;
        }
        let mut pieces: Vec<(Range<usize>, usize)> = Vec::new();
        for (range, window) in windows(&bytes).filter(|(_, window)| self.filter[short_hash(*window)]) {
            match (self.windows.get(&window), pieces.last_mut()) {
                (Some(_), Some((last, _))) if range.start < last.end => last.end = range.end,
                (Some(&secret), _) => pieces.push((range, secret)),
                (None, _) => {}
            }
        }
        let (mut cleared, mut done) = (Vec::with_capacity(bytes.len()), 0);
        for (range, secret) in pieces {
            let (piece, (placeholder, length)) = (&bytes[range.clone()], &self.secrets[secret]);
            // A short run of plain words, such as the host in a secret URL, is likelier to be ordinary text.
            let is_plain = !piece.iter().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
            if is_plain && 2 * piece.iter().filter(|byte| byte.is_ascii_alphanumeric()).count() < *length {
                continue;
            }
            // In JSON text a piece may start with the letter of an escape, whose backslash must go with it.
            let backslashes = bytes[done..range.start].iter().rev().take_while(|&&byte| byte == b'\\').count();
            cleared.extend(&bytes[done..range.start - backslashes % 2]);
            cleared.extend(placeholder.as_bytes());
            done = range.end;
        }
        cleared.extend(&bytes[done..]);
        cleared
    }
}

/// Each run of [`WINDOW`] letters and digits, as the bytes that it spans and as those characters in one number.
fn windows(bytes: &[u8]) -> impl Iterator<Item = (Range<usize>, u128)> {
    let (mut starts, mut count, mut last, mut window) = ([0; WINDOW], 0, 0, 0u128);
    bytes.iter().enumerate().filter_map(move |(at, &byte)| {
        if !byte.is_ascii_alphanumeric() {
            // No piece spans two JSON values, or part of a character.
            if byte == b'"' || byte == b',' || !byte.is_ascii() {
                count = 0;
            }
            return None;
        }
        if at - last > MAX_GAP + 1 {
            count = 0;
        }
        starts[count % WINDOW] = at;
        (count, last, window) = (count + 1, at, (window << 8 | u128::from(byte)) & ((1 << (8 * WINDOW)) - 1));
        (count >= WINDOW).then(|| (starts[count % WINDOW]..at + 1, window))
    })
}

fn short_hash(window: u128) -> usize {
    ((window as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FILTER_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(value: &str, text: &str) -> String {
        let mut pieces = Pieces::default();
        pieces.add(value, &[], "<hidden>".to_owned());
        String::from_utf8(pieces.redact(text.into())).unwrap()
    }

    #[test]
    fn a_cut_wrapped_or_escaped_value_is_found() {
        for piece in [
            "tok_Zq81nWm4Kd7R",
            "m4Kd7Rv2Xc9Lp0",
            "tok\\_Zq81nWm4\nKd7Rv2Xc9Lp0",
            &"tok_Zq81nWm4K".chars().map(String::from).collect::<Vec<_>>().join("\0"),
        ] {
            assert_eq!(redacted("tok_Zq81nWm4Kd7Rv2Xc9Lp0", &format!("key = {piece}…")), "key = <hidden>…");
        }
    }

    #[test]
    fn json_text_stays_json() {
        assert_eq!(redacted("tok_Zq81nWm4Kd7Rv2Xc9Lp0", r#"["a\nWm4Kd7Rv2Xc9Lp0", 1]"#), r#"["a<hidden>", 1]"#);
    }

    #[test]
    fn a_vendors_prefix_and_the_host_of_a_secret_url_stay() {
        let text = "Keys start with sk-ant-api03-. Post to https://hooks.example.com/services.";
        for value in [
            "sk-ant-api03-Zq81nWm4Kd7Rv2Xc9Lp0",
            "https://hooks.example.com/services/T01Zq81nWm4/B02Kd7Rv2Xc/9Lp0Zq81nWm4Kd7Rv2Xc9Lp0",
        ] {
            assert_eq!(redacted(value, text), text);
        }
    }
}
