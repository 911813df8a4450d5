//! Drops the colours from what a script printed. To a model they are noise, and a person would see them spelled out.

/// The text without the escape sequences that set a style or clear the rest of a line. All others stay.
pub fn without_colours(text: &str) -> String {
    let mut parts = text.split('\x1b');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after_style = part.strip_prefix('[').and_then(|rest| skip_parameters(rest).strip_prefix(['m', 'K']));
        // `tput sgr0` also chooses the usual character set.
        match after_style.or_else(|| part.strip_prefix("(B")) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\x1b", part]),
        }
    }
    plain
}

/// How many bytes at the end are the start of a colour, which a later write may finish.
pub fn unfinished_colour(bytes: &[u8]) -> usize {
    const LONGEST: usize = 64;
    let Some(length) = bytes.iter().rev().take(LONGEST).position(|&byte| byte == 0x1b) else { return 0 };
    let rest = String::from_utf8_lossy(&bytes[bytes.len() - length..]);
    let is_open = matches!(&*rest, "" | "(") || rest.strip_prefix('[').map(skip_parameters) == Some("");
    if is_open { length + 1 } else { 0 }
}

fn skip_parameters(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';' || c == ':')
}
