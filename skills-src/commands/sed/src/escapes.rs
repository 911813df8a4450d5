//! The escapes that stand for one byte, such as `\t` and `\x41`. They work in patterns, replacements and texts.

/// Reads what follows a backslash. Returns the byte that it stands for and its own length.
pub fn byte(after_backslash: &[u8]) -> Option<(u8, usize)> {
    let (&letter, rest) = after_backslash.split_first()?;
    let (radix, most_digits) = match letter {
        b'a' => return Some((7, 1)),
        b't' => return Some((b'\t', 1)),
        b'n' | b'\n' => return Some((b'\n', 1)),
        b'v' => return Some((11, 1)),
        b'f' => return Some((12, 1)),
        b'r' => return Some((b'\r', 1)),
        b'c' => return Some((rest.first()?.to_ascii_uppercase() ^ 64, if rest.starts_with(br"\\") { 3 } else { 2 })),
        b'd' => (10, 3),
        b'o' => (8, 3),
        b'x' => (16, 2),
        _ => return None,
    };
    let digits = rest.iter().take(most_digits).map_while(|&digit| char::from(digit).to_digit(radix));
    let (value, length) = digits.fold((0, 1), |(value, length), digit| (value * radix + digit, length + 1));
    (length > 1).then_some((value as u8, length))
}

/// Replaces those escapes in a pattern, and leaves the others for the regular expression's own reader.
pub fn in_pattern(source: &[u8]) -> Vec<u8> {
    convert(source, true)
}

/// Replaces those escapes in a text. Any other character after a backslash is itself.
pub fn in_text(source: &[u8]) -> Vec<u8> {
    convert(source, false)
}

fn convert(mut source: &[u8], is_pattern: bool) -> Vec<u8> {
    let mut converted = Vec::new();
    while let Some((&first, rest)) = source.split_first() {
        source = rest;
        if first != b'\\' || (is_pattern && rest.is_empty()) {
            converted.push(first);
        } else if let Some((value, length)) = byte(rest) {
            converted.extend((is_pattern && value == b'\\').then_some(b'\\').into_iter().chain([value]));
            source = &rest[length..];
        } else if let Some((&escaped, rest)) = rest.split_first() {
            converted.extend(is_pattern.then_some(b'\\').into_iter().chain([escaped]));
            source = rest;
        }
    }
    converted
}
