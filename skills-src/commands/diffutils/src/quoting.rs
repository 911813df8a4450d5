//! The two ways in which a file's name is quoted: as in C within a patch, and as in the shell within a message.

const ESCAPES: &[u8] = b"abtnvfr";

pub fn as_in_c(name: &[u8]) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' => vec![b'\\', byte],
        7..=13 => vec![b'\\', ESCAPES[usize::from(byte - 7)]],
        b' '..=0x7F => vec![byte],
        _ => format!("\\{byte:03o}").into_bytes(),
    };
    let escaped: Vec<u8> = name.iter().flat_map(escape).collect();
    if escaped == name && !name.contains(&b' ') { escaped } else { [b"\"", &escaped[..], b"\""].concat() }
}

/// Reads a name in C's quotes. Returns it and what follows it.
pub fn from_c(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let (mut rest, mut name) = (text.strip_prefix(b"\"")?, Vec::new());
    loop {
        let (byte, length) = match *rest {
            [] => return None,
            [b'"', ..] => return Some((name, &rest[1..])),
            [b'\\', b'0'..=b'3', _, _, ..] => (u8::from_str_radix(str::from_utf8(&rest[1..4]).ok()?, 8).ok()?, 4),
            [b'\\', letter, ..] => {
                (ESCAPES.iter().position(|&known| known == letter).map_or(letter, |at| at as u8 + 7), 2)
            }
            [byte, ..] => (byte, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}

pub fn as_in_shell(word: &[u8]) -> String {
    let word = String::from_utf8_lossy(word);
    let is_plain = |character: char| character.is_alphanumeric() || "%+,-./:@]_{}#~".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) && !word.starts_with(['#', '~']) {
        word.into_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
