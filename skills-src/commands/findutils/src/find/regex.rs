//! The syntaxes of `-regex`.

use posix_regex::{Extent, Options, Regex, Syntax, is_utf8_locale};
use program::Failure;

#[derive(Clone, Copy)]
pub enum RegexType {
    Emacs,
    Posix(Syntax),
}

impl RegexType {
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "findutils-default" | "emacs" => Self::Emacs,
            "posix-basic" | "ed" | "sed" | "grep" => Self::Posix(Syntax::Basic),
            "posix-extended" => Self::Posix(Syntax::Extended),
            "posix-egrep" | "egrep" => Self::Posix(Syntax::Egrep),
            "posix-awk" | "gnu-awk" => Self::Posix(Syntax::Awk),
            _ => return None,
        })
    }
}

/// Compiles a pattern that must match the whole path.
pub fn compile(pattern: &[u8], syntax: RegexType, ignores_case: bool) -> Result<Regex, Failure> {
    let (pattern, syntax) = match syntax {
        RegexType::Emacs => (emacs_as_basic(pattern), Syntax::Basic),
        RegexType::Posix(syntax) => (pattern.to_vec(), syntax),
    };
    let options =
        Options { syntax, ignores_case, is_utf8: is_utf8_locale(), extent: Extent::Line, ..Options::default() };
    Regex::new(&pattern, options).map_err(|error| Failure::new(1, format_args!("invalid regular expression: {error}")))
}

/// Emacs's syntax is the basic one, but `+` and `?` need no backslash, and there are no intervals and no named classes.
fn emacs_as_basic(mut pattern: &[u8]) -> Vec<u8> {
    let mut basic = Vec::new();
    while let Some(&byte) = pattern.split_off_first() {
        match (byte, pattern) {
            (b'+' | b'?', _) => basic.extend([b'\\', byte]),
            (b'\\', [b'+' | b'?' | b'{' | b'}', ..]) => basic.extend(pattern.split_off_first()),
            (b'\\', _) => basic.extend([byte].iter().chain(pattern.split_off_first())),
            (b'[', _) => {
                // A `]` that comes first is a member, and not the end.
                let first = if pattern.starts_with(b"^") { 2 } else { 1 };
                let end = (first..pattern.len()).find(|&place| pattern[place] == b']').unwrap_or(pattern.len());
                let mut members = pattern[..end].to_vec();
                while let Some(place) = members.windows(2).position(|pair| pair == b"[:") {
                    members.swap(place, place + 1);
                }
                basic.push(byte);
                basic.extend(members);
                pattern = &pattern[end..];
            }
            _ => basic.push(byte),
        }
    }
    basic
}
