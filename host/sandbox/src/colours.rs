//! Drops the colours from what a guest printed. To a model they are noise, and a person would see them spelled out.
//!
//! This comes before redaction, since a colour in the middle of a secret would hide the secret from it.

const ESCAPE: u8 = 0x1b;
/// The most bytes that are held back because they may be the start of a colour.
const LONGEST: usize = 64;

/// Takes out the escape sequences that set a style or clear the rest of a line. All others stay.
#[derive(Default)]
pub(crate) struct ColourFilter {
    unfinished: Vec<u8>,
}

impl ColourFilter {
    /// The plain bytes that are certain so far.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut plain = Vec::with_capacity(bytes.len());
        for &byte in bytes {
            match (&self.unfinished[..], byte) {
                ([], _) if byte != ESCAPE => plain.push(byte),
                // `tput sgr0` also chooses the usual character set.
                ([_, b'[', ..], b'm' | b'K') | ([_, b'('], b'B') => self.unfinished.clear(),
                ([_], b'[' | b'(') => self.unfinished.push(byte),
                ([_, b'[', ..], b'0'..=b';') if self.unfinished.len() < LONGEST => self.unfinished.push(byte),
                _ => {
                    plain.append(&mut self.unfinished);
                    if byte == ESCAPE { self.unfinished.push(byte) } else { plain.push(byte) }
                }
            }
        }
        plain
    }

    /// What was held back, and did not become a colour.
    pub(crate) fn finish(self) -> Vec<u8> {
        self.unfinished
    }
}
