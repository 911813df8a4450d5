//! Spells a value so that the shell would read it back, in each of the styles that bash prints.

use crate::Bytes;
use crate::escapes::{CONTROLS, LETTERS};

const SPECIAL: &[u8] = b" \t\n'\"\\|&;()<>!{}*[?]^$`";

/// `'text'`, whatever the text holds.
pub fn in_single_quotes(text: &[u8]) -> Bytes {
    let inner = text.split(|byte| *byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]);
    [b"'", &inner[..], b"'"].concat()
}

/// As `${name@Q}` does.
pub fn single(text: &[u8]) -> Bytes {
    with_escapes(text).unwrap_or_else(|| in_single_quotes(text))
}

/// As `set` and `set -x` do.
pub fn if_needed(text: &[u8]) -> Bytes {
    if text.is_empty() || is_special(text) { single(text) } else { with_escapes(text).unwrap_or_else(|| text.to_vec()) }
}

pub fn is_special(text: &[u8]) -> bool {
    text.iter().any(|byte| SPECIAL.contains(byte)) || matches!(text, [b'#' | b'~', ..])
}

/// As `declare -p` does.
pub fn double(text: &[u8]) -> Bytes {
    with_escapes(text).unwrap_or_else(|| [b"\"", &backslashed(text, b"\"\\$`")[..], b"\""].concat())
}

/// As `printf %q` does.
pub fn with_backslashes(text: &[u8]) -> Bytes {
    with_escapes(text).unwrap_or_else(|| match text {
        [] => b"''".to_vec(),
        [first @ (b'#' | b'~'), rest @ ..] => {
            [&[b'\\', *first], &backslashed(rest, &[SPECIAL, b","].concat())[..]].concat()
        }
        _ => backslashed(text, &[SPECIAL, b","].concat()),
    })
}

/// The text with a backslash before each of these bytes.
pub fn backslashed(text: &[u8], special: &[u8]) -> Bytes {
    text.iter().flat_map(|byte| special.contains(byte).then_some(b'\\').into_iter().chain([*byte])).collect()
}

/// `$'text'`, if the text has something that cannot be printed.
fn with_escapes(text: &[u8]) -> Option<Bytes> {
    if str::from_utf8(text).is_ok_and(|text| !text.contains(char::is_control)) {
        return None;
    }
    let mut result = b"$'".to_vec();
    for chunk in text.utf8_chunks() {
        for byte in chunk.valid().bytes() {
            match CONTROLS.iter().position(|control| *control == byte) {
                Some(index) => result.extend([b'\\', LETTERS[index]]),
                None if byte == b'\'' => result.extend(br"\'"),
                None if byte.is_ascii_control() => result.extend(format!("\\{byte:03o}").bytes()),
                None => result.push(byte),
            }
        }
        result.extend(chunk.invalid().iter().flat_map(|byte| format!("\\{byte:03o}").into_bytes()));
    }
    result.push(b'\'');
    Some(result)
}
