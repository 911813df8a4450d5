//! Perl's regular expressions (`-P`), on fancy-regex. Where its syntax departs from PCRE's, the pattern is rewritten.

use std::collections::HashMap;

use fancy_regex::{BytesMode, Regex, RegexBuilder};
use grep_matcher::{Captures, Match, Matcher};
use posix_regex::Extent;
use program::Failure;

use crate::trouble;

/// A search that backtracks more often than this fails with an error.
const MOST_BACKTRACKS: usize = 100_000_000;
const ASCII_WORD: &str = "[0-9A-Za-z_]";

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub ignores_case: bool,
    pub is_utf8: bool,
    /// Whether `\w`, `\d`, `\s` and `\b` know letters beyond ASCII. They do in ripgrep, and not in grep.
    pub has_unicode_classes: bool,
    pub has_line_anchors: bool,
    pub dot_matches_line_break: bool,
    pub extent: Extent,
}

pub struct Perl {
    regex: Regex,
    names: HashMap<String, usize>,
    /// Whether each byte of the text is searched as the character of that number. fancy-regex has no way to write a
    /// byte beyond ASCII in a pattern.
    widens: bool,
}

impl Perl {
    pub fn new(pattern: &[u8], settings: Settings) -> Result<Self, Failure> {
        let pattern =
            if settings.is_utf8 { str::from_utf8(pattern).map_err(trouble)?.to_owned() } else { widen(pattern) };
        let widens = !settings.is_utf8 && names_high_byte(&rewrite(&pattern, false));
        let pattern = match settings.extent {
            Extent::Any => pattern,
            Extent::Word => format!(r"(?<!\w)(?:{pattern})(?!\w)"),
            Extent::Line => format!("^(?:{pattern})$"),
        };
        let regex =
            RegexBuilder::new(&rewrite(&pattern, widens || (settings.is_utf8 && !settings.has_unicode_classes)))
                .bytes_mode(if settings.is_utf8 || widens { BytesMode::UnicodeBytes } else { BytesMode::Ascii })
                .case_insensitive(settings.ignores_case)
                .multi_line(settings.has_line_anchors)
                .dot_matches_new_line(settings.dot_matches_line_break)
                .seek(true)
                .backtrack_limit(MOST_BACKTRACKS)
                .build()
                .map_err(trouble)?;
        let names = regex.capture_names().enumerate().filter_map(|(index, name)| Some((name?.to_owned(), index)));
        Ok(Self { names: names.collect(), regex, widens })
    }

    fn widened_groups(&self, text: &[u8], at: usize) -> Result<Option<Vec<Option<Match>>>, fancy_regex::Error> {
        let (wide, start) = (widen(text), widen(&text[..at]).len());
        let narrow = |offset: usize| wide[..offset].chars().count();
        let Some(groups) = self.regex.captures_from_pos(wide.as_bytes(), start)? else { return Ok(None) };
        Ok(Some(groups.iter().map(|group| group.map(|it| Match::new(narrow(it.start()), narrow(it.end())))).collect()))
    }
}

fn widen(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn names_high_byte(pattern: &str) -> bool {
    !pattern.is_ascii()
        || pattern.split(r"\x").skip(1).any(|code| !code.starts_with(|digit| matches!(digit, '0'..='7')))
}

fn rewrite(pattern: &str, narrows_classes: bool) -> String {
    let (mut rest, mut output) = (pattern, String::new());
    // The place in the output where the members of the open bracket begin.
    let mut bracket: Option<usize> = None;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        match (character, bracket) {
            ('\\', _) if rest.starts_with('Q') => {
                let quoted;
                (quoted, rest) = rest[1..].split_once(r"\E").unwrap_or((&rest[1..], ""));
                output += &fancy_regex::escape(quoted);
            }
            ('\\', _) if rest.starts_with(['0', 'c']) || (bracket.is_some() && rest.starts_with(['1', '2', '3'])) => {
                let digits = rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
                let control = rest.chars().nth(1).filter(char::is_ascii).map(|letter| letter.to_ascii_uppercase());
                let octal = u8::from_str_radix(&rest[..digits], 8).ok().map(|code| (code, digits));
                match octal.or(control.map(|letter| (letter as u8 ^ 64, 2))) {
                    Some((code, length)) => {
                        output += &format!(r"\x{code:02x}");
                        rest = &rest[length..];
                    }
                    None => output.push('\\'),
                }
            }
            ('\\', _) if !rest.is_empty() => {
                let letter = rest.chars().next().unwrap_or_default();
                rest = &rest[letter.len_utf8()..];
                output += &escape(letter, bracket.is_some(), narrows_classes);
            }
            ('[', None) => {
                let is_negated = rest.starts_with('^');
                rest = &rest[usize::from(is_negated)..];
                output += if is_negated { "[^" } else { "[" };
                bracket = Some(output.len());
            }
            ('[', Some(_)) if rest.starts_with(':') && rest.contains(":]") => {
                let name;
                (name, rest) = rest.split_once(":]").unwrap_or_default();
                output += &format!("[{name}:]");
            }
            (']', Some(start)) if start < output.len() => {
                output.push(']');
                bracket = None;
            }
            // Rust's brackets nest and have operators, and PCRE's do not.
            ('[' | ']' | '&' | '~', Some(_)) => output += &format!(r"\x{:02x}", character as u8),
            ('-', Some(_)) if output.ends_with('-') => output += r"\x2d",
            _ => output.push(character),
        }
    }
    output
}

fn escape(letter: char, is_in_bracket: bool, narrows_classes: bool) -> String {
    let members = match (letter.to_ascii_lowercase(), narrows_classes) {
        ('h', _) => r"\t\x20",
        ('v', _) => r"\n-\r",
        ('d', true) => "0-9",
        ('w', true) => "0-9A-Za-z_",
        ('s', true) => r"\t-\r\x20",
        ('b', true) if !is_in_bracket => {
            let (after_word, after_other) = if letter == 'b' { ('!', '=') } else { ('=', '!') };
            let word = ASCII_WORD;
            return format!("(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))");
        }
        ('<' | '>', _) => return format!(r"\x{:02x}", letter as u8),
        _ => return format!("\\{letter}"),
    };
    format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })
}

pub struct Groups(Vec<Option<Match>>);

impl Captures for Groups {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> Option<Match> {
        self.0.get(index).copied().flatten()
    }
}

impl Matcher for Perl {
    type Captures = Groups;
    type Error = fancy_regex::Error;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, Self::Error> {
        if self.widens {
            return Ok(self.widened_groups(text, at)?.and_then(|groups| groups[0]));
        }
        Ok(self.regex.find_from_pos(text, at)?.map(|found| Match::new(found.start(), found.end())))
    }

    fn new_captures(&self) -> Result<Groups, Self::Error> {
        Ok(Groups(vec![None; self.regex.captures_len()]))
    }

    fn capture_count(&self) -> usize {
        self.regex.captures_len()
    }

    fn capture_index(&self, name: &str) -> Option<usize> {
        self.names.get(name).copied()
    }

    fn captures_at(&self, text: &[u8], at: usize, groups: &mut Groups) -> Result<bool, Self::Error> {
        if self.widens {
            return Ok(self.widened_groups(text, at)?.map(|found| groups.0 = found).is_some());
        }
        let Some(captures) = self.regex.captures_from_pos(text, at)? else { return Ok(false) };
        groups.0 = captures.iter().map(|group| group.map(|group| Match::new(group.start(), group.end()))).collect();
        Ok(true)
    }
}
