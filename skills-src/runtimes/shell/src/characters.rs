//! Characters in text that need not be valid UTF-8. A byte that is no part of one counts as a character of its own.

/// Stray bytes are numbered from here, where no real character is.
const STRAY: u32 = 0xdc00;

/// The first character's number and its length in bytes. The text must not be empty.
pub fn first(text: &[u8], is_utf8: bool) -> (u32, usize) {
    if text[0].is_ascii() {
        return (text[0].into(), 1);
    }
    let chunk = text[..text.len().min(4)].utf8_chunks().next().filter(|_| is_utf8);
    let character = chunk.and_then(|chunk| chunk.valid().chars().next());
    character.map_or((STRAY + u32::from(text[0]), 1), |character| (character.into(), character.len_utf8()))
}

/// The bytes of each character.
pub fn each(mut text: &[u8], is_utf8: bool) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || (!text.is_empty()).then(|| text.split_off(..first(text, is_utf8).1)).flatten())
}

pub fn count(text: &[u8], is_utf8: bool) -> usize {
    if text.is_ascii() { text.len() } else { each(text, is_utf8).count() }
}

/// Where the character with this index starts, or the length of a text that has fewer.
pub fn offset(text: &[u8], index: usize, is_utf8: bool) -> usize {
    let guess = index.min(text.len());
    if text[..guess].is_ascii() { guess } else { each(text, is_utf8).take(index).map(<[u8]>::len).sum() }
}

/// One character in upper case for `^`, in lower case for `,`, or in the other case for `~`.
pub fn with_case(character: &[u8], sign: u8) -> Vec<u8> {
    let Some(letter) = str::from_utf8(character).ok().and_then(|text| text.chars().next()) else {
        return character.to_vec();
    };
    let to_upper = sign == b'^' || (sign == b'~' && letter.is_lowercase());
    let changed: String = if to_upper { letter.to_uppercase().collect() } else { letter.to_lowercase().collect() };
    // The C library maps one character to one, so ß stays as it is.
    if changed.chars().count() == 1 { changed.into_bytes() } else { character.to_vec() }
}

pub fn all_with_case(text: &[u8], sign: u8) -> Vec<u8> {
    each(text, true).flat_map(|character| with_case(character, sign)).collect()
}
