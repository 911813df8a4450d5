//! Work on the characters of a line, which may or may not be valid UTF-8.

/// The character at the start of the text, if it is valid UTF-8.
pub fn first_character(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// How many bytes the first character has. An invalid byte is a character of its own.
pub fn character_length(text: &[u8], is_utf8: bool) -> usize {
    match text.first() {
        Some(0xC0..) if is_utf8 => first_character(text).map_or(1, char::len_utf8),
        _ => 1,
    }
}

pub fn characters(mut text: &[u8], is_utf8: bool) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..character_length(text, is_utf8)))
}

pub fn transliterate(text: &[u8], pairs: &[(Vec<u8>, Vec<u8>)], is_utf8: bool, result: &mut Vec<u8>) {
    for character in characters(text, is_utf8) {
        let pair = pairs.iter().find(|(from, _)| from[0] == character[0] && from == character);
        result.extend_from_slice(pair.map_or(character, |(_, to)| to));
    }
}

/// Spells out a line for the `l` command. A width of 0 means no wrapping.
pub fn list(text: &[u8], width: usize) -> Vec<u8> {
    let (mut result, mut column) = (Vec::new(), 0);
    for &byte in text {
        let spelling = match byte {
            b'\\' => vec![b'\\'; 2],
            7..=13 => vec![b'\\', b"abtnvfr"[usize::from(byte - 7)]],
            b' '..=b'~' => vec![byte],
            _ => format!("\\{byte:03o}").into_bytes(),
        };
        if width > 0 && column + spelling.len() >= width {
            result.extend(b"\\\n");
            column = 0;
        }
        column += spelling.len();
        result.extend(spelling);
    }
    result.push(b'$');
    result
}
