//! Backslash escapes, which `$'...'`, `echo -e` and `printf` each read a little differently.

use crate::Bytes;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// `$'...'`
    Quote,
    /// The format of `printf`.
    Format,
    /// An argument for `%b`.
    Argument,
    Echo,
}

/// The text with its escapes decoded, and whether `\c` has asked for the output to stop there.
pub fn decode(mut text: &[u8], dialect: Dialect) -> (Bytes, bool) {
    let mut result = Bytes::new();
    while let Some((&byte, rest)) = text.split_first() {
        text = match (byte, rest) {
            (b'\\', [b'c', ..]) if matches!(dialect, Dialect::Echo | Dialect::Argument) => return (result, true),
            (b'\\', _) => decode_one(rest, dialect, &mut result),
            _ => {
                result.push(byte);
                rest
            }
        };
    }
    (result, false)
}

/// Decodes what follows one backslash, and returns the rest of the text.
pub fn decode_one<'a>(text: &'a [u8], dialect: Dialect, result: &mut Bytes) -> &'a [u8] {
    let is_output = matches!(dialect, Dialect::Echo | Dialect::Argument);
    let (byte, rest) = match text {
        [b'0', rest @ ..] if is_output => number(rest, 8, 3).map_or((0, rest), |(value, rest)| (value as u8, rest)),
        [b'0'..=b'7', ..] if dialect != Dialect::Echo => {
            number(text, 8, 3).map_or((0, text), |(value, rest)| (value as u8, rest))
        }
        [b'x', rest @ ..] if let Some((value, rest)) = number(rest, 16, 2) => (value as u8, rest),
        [letter @ (b'u' | b'U'), rest @ ..]
            if let Some((value, rest)) = number(rest, 16, if *letter == b'u' { 4 } else { 8 })
                && let Some(character) = char::from_u32(value) =>
        {
            result.extend(character.encode_utf8(&mut [0; 4]).bytes());
            return rest;
        }
        [b'c', letter, rest @ ..] if dialect == Dialect::Quote => (letter.to_ascii_uppercase() ^ 0x40, rest),
        [sign @ (b'\'' | b'"' | b'?'), rest @ ..] if !is_output => (*sign, rest),
        [letter, rest @ ..] if let Some(index) = LETTERS.iter().position(|known| known == letter) => {
            (CONTROLS[index], rest)
        }
        _ => (b'\\', text),
    };
    result.push(byte);
    rest
}

/// The letters that stand for a byte after a backslash, and those bytes in the same order.
pub const LETTERS: &[u8] = b"abEefnrtv\\";
pub const CONTROLS: &[u8] = b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\";

fn number(text: &[u8], radix: u32, most_digits: usize) -> Option<(u32, &[u8])> {
    let digits = text.iter().take(most_digits).map_while(|byte| char::from(*byte).to_digit(radix));
    let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    (count > 0).then(|| (value, &text[count..]))
}
