//! tar's `--transform`, which renames members with one of sed's `s` commands.

use posix_regex::{Options, Regex, Syntax};
use program::Failure;

use super::FAILED;

pub struct Transform {
    regex: Regex,
    replacement: Vec<u8>,
    is_global: bool,
}

impl Transform {
    pub fn parse(expression: &str) -> Result<Self, Failure> {
        let refusal = || Failure::unavailable(format_args!("--transform={expression}"));
        let (delimiter, rest) =
            expression.strip_prefix('s').and_then(|rest| rest.split_at_checked(1)).ok_or_else(refusal)?;
        let parts = split(rest, delimiter);
        let [pattern, replacement, flags] = parts.as_slice() else { return Err(refusal()) };
        let mut escapes = replacement.split("\\\\").flat_map(|piece| piece.split('\\').skip(1));
        if !flags.chars().all(|flag| "gix".contains(flag)) || escapes.any(|rest| rest.starts_with(char::is_alphabetic))
        {
            return Err(refusal());
        }
        let options = Options {
            syntax: if flags.contains('x') { Syntax::Extended } else { Syntax::Basic },
            ignores_case: flags.contains('i'),
            is_utf8: posix_regex::is_utf8_locale(),
            ..Options::default()
        };
        let regex = Regex::new(pattern.as_bytes(), options)
            .map_err(|error| Failure::new(FAILED, format!("Invalid transform expression: {error}")))?;
        Ok(Self { regex, replacement: replacement.as_bytes().to_vec(), is_global: flags.contains('g') })
    }

    /// As in GNU tar, a folder's final slash is not part of what is matched.
    pub fn apply_all(transforms: &[Self], name: &[u8]) -> Vec<u8> {
        let bare = name.strip_suffix(b"/").unwrap_or(name);
        let mut renamed = transforms.iter().fold(bare.to_vec(), |name, transform| transform.apply(&name));
        if bare != name && !renamed.is_empty() && !renamed.ends_with(b"/") {
            renamed.push(b'/');
        }
        renamed
    }

    fn apply(&self, name: &[u8]) -> Vec<u8> {
        let (mut renamed, mut copied, mut start) = (Vec::new(), 0, 0);
        while let Some(groups) = self.regex.captures_at(name, start) {
            let group = |number: u8| groups.get(usize::from(number)).cloned().flatten().unwrap_or_default();
            let whole = group(0);
            renamed.extend(&name[copied..whole.start]);
            let mut rest = self.replacement.as_slice();
            loop {
                let piece;
                (piece, rest) = match rest {
                    [b'&', after @ ..] => (&name[group(0)], after),
                    [b'\\', digit @ b'0'..=b'9', after @ ..] => (&name[group(digit - b'0')], after),
                    [b'\\', literal, after @ ..] | [literal, after @ ..] => (std::slice::from_ref(literal), after),
                    [] => break,
                };
                renamed.extend(piece);
            }
            (copied, start) = (whole.end, whole.end + usize::from(whole.is_empty()));
            if !self.is_global || start >= name.len() {
                break;
            }
        }
        renamed.extend(&name[copied..]);
        renamed
    }
}

/// Splits at each delimiter that has no backslash before it.
fn split(text: &str, delimiter: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for piece in text.split(delimiter) {
        match parts.last_mut().filter(|last| (last.len() - last.trim_end_matches('\\').len()) % 2 == 1) {
            Some(last) => last.replace_range(last.len() - 1.., &format!("{delimiter}{piece}")),
            None => parts.push(piece.to_owned()),
        }
    }
    parts
}
