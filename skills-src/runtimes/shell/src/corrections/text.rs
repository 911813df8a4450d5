//! Script text that bashkit would misread, rewritten to mean the same. Line numbers are kept.

use crate::words;

const ESCAPES: &str = r#"_SKILLCELL_BACKSLASH='\' _SKILLCELL_QUOTE='"'; "#;
/// A child shell loses the array.
const VERSION: &str = r#"BASH_VERSINFO=(${BASH_VERSION//[.()-]/ }); "#;

pub fn correct(text: &str) -> String {
    let grouped = super::redirections::as_groups(text);
    let text = grouped.as_deref().unwrap_or(text);
    let mut edits = Vec::new();
    if text.contains(r"\\") || text.contains(r#"/\""#) {
        for word in words::commands(text).into_iter().flatten() {
            let written = text.get(word.clone()).unwrap_or_default();
            // What follows a single quote may be another program's text.
            let expanded = written.split('\'').next().unwrap_or_default();
            for (start, _) in expanded.match_indices("${").filter(|(start, _)| !written[..*start].ends_with('\\')) {
                if let Some((length, corrected)) = substitution(&written[start..]) {
                    edits.push((word.start + start..word.start + start + length, corrected));
                }
            }
        }
    }
    let escapes = if edits.is_empty() { "" } else { ESCAPES };
    let version = if text.contains("BASH_VERSINFO") { VERSION } else { "" };
    edits.extend(super::conditions::edits(text));
    format!("{escapes}{version}{}", words::replace(text, edits))
}

/// In double quotes, bashkit unescapes `${text//\"/\\\"}` twice, and that is how scripts escape JSON.
/// Gives the length of the substitution that starts here, and the same with variables for `\\` and `\"`.
fn substitution(text: &str) -> Option<(usize, String)> {
    let written = &text[..=text.find('}')?];
    let (name, mut rest) = written.split_at(written.find('/')?);
    if !name[2..].chars().all(|c| c.is_alphanumeric() || c == '_') || rest.contains(['[', '{', '(']) {
        return None;
    }
    let mut corrected = name.to_owned();
    while let Some(next) = rest.chars().next() {
        let (length, replacement) = match rest.as_bytes() {
            [b'\\', b'\\', ..] => (2, Some(r#""$_SKILLCELL_BACKSLASH""#)),
            [b'\\', b'"', ..] => (2, Some(r#""$_SKILLCELL_QUOTE""#)),
            [b'\\', escaped, ..] if escaped.is_ascii() => (2, None),
            [b'\'', ..] => (rest[1..].find('\'')? + 2, None),
            [b'"', ..] => return None,
            _ => (next.len_utf8(), None),
        };
        corrected.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    (corrected != written).then_some((written.len(), corrected))
}
