//! The `s` command: its replacement, and the search for what to replace.

use std::ops::Range;

use posix_regex::Regex;

use crate::script::RegexIndex;
use crate::{escapes, text};

#[derive(Clone, Copy)]
enum Case {
    Upper,
    Lower,
}

enum Part {
    Text(Vec<u8>),
    Group(usize),
    /// `\U`, `\L` or `\E`.
    CaseOfRest(Option<Case>),
    /// `\u` or `\l`.
    CaseOfNext(Case),
}

#[derive(Default)]
pub struct Substitution {
    pub regex: RegexIndex,
    parts: Vec<Part>,
    /// The highest group that the replacement uses.
    pub highest_group: usize,
    /// How many matches are passed over before the first that is replaced.
    pub skipped: u64,
    pub is_global: bool,
    pub prints: bool,
    /// Whether the result is run as a shell command, and replaced by its output.
    pub evaluates: bool,
    /// Whether that command is printed first, as `p` before `e` asks.
    pub prints_command: bool,
    pub file: Option<usize>,
}

impl Substitution {
    pub fn new(mut replacement: &[u8]) -> Self {
        let (mut parts, mut highest_group) = (Vec::new(), 0);
        while !replacement.is_empty() {
            let (part, length) = match *replacement {
                [b'&', ..] => (Part::Group(0), 1),
                [b'\\', digit @ b'0'..=b'9', ..] => (Part::Group(usize::from(digit - b'0')), 2),
                [b'\\', b'U', ..] => (Part::CaseOfRest(Some(Case::Upper)), 2),
                [b'\\', b'L', ..] => (Part::CaseOfRest(Some(Case::Lower)), 2),
                [b'\\', b'E', ..] => (Part::CaseOfRest(None), 2),
                [b'\\', b'u', ..] => (Part::CaseOfNext(Case::Upper), 2),
                [b'\\', b'l', ..] => (Part::CaseOfNext(Case::Lower), 2),
                [b'\\', escaped, ..] => {
                    let (byte, length) = escapes::byte(&replacement[1..]).unwrap_or((escaped, 1));
                    (Part::Text(vec![byte]), length + 1)
                }
                _ => (Part::Text(vec![replacement[0]]), 1),
            };
            replacement = &replacement[length..];
            if let Part::Group(number) = part {
                highest_group = highest_group.max(number);
            }
            match (parts.last_mut(), part) {
                (Some(Part::Text(text)), Part::Text(more)) => text.extend(more),
                (_, part) => parts.push(part),
            }
        }
        Self { parts, highest_group, ..Self::default() }
    }

    /// Writes the changed line into `result`, which must be empty. Returns whether anything was replaced.
    pub fn apply(&self, regex: &Regex, line: &[u8], is_utf8: bool, result: &mut Vec<u8>) -> bool {
        let (mut start, mut copied, mut count, mut last_end) = (0, 0, 0, None);
        let mut groups = vec![];
        loop {
            let found = if self.highest_group == 0 {
                regex.find_at(line, start)
            } else {
                groups = regex.captures_at(line, start).unwrap_or_default();
                groups.first().cloned().flatten()
            };
            let Some(found) = found else { break };
            // An empty match does not count if it touches the match before it.
            if last_end != Some(found.end) {
                count += 1;
                if count > self.skipped {
                    result.extend_from_slice(&line[copied..found.start]);
                    self.expand(line, &found, &groups, is_utf8, result);
                    copied = found.end;
                    if !self.is_global {
                        break;
                    }
                }
            }
            last_end = Some(found.end);
            start = found.end + if found.is_empty() { text::character_length(&line[found.end..], is_utf8) } else { 0 };
        }
        if count > self.skipped {
            result.extend_from_slice(&line[copied..]);
        }
        count > self.skipped
    }

    fn expand(
        &self,
        line: &[u8],
        whole: &Range<usize>,
        groups: &[Option<Range<usize>>],
        is_utf8: bool,
        result: &mut Vec<u8>,
    ) {
        let (mut of_rest, mut of_next) = (None, None);
        for part in &self.parts {
            let piece = match *part {
                Part::Text(ref text) => text,
                Part::Group(0) => &line[whole.clone()],
                Part::Group(number) => &line[groups.get(number).cloned().flatten().unwrap_or_default()],
                Part::CaseOfRest(case) => {
                    (of_rest, of_next) = (case, None);
                    continue;
                }
                Part::CaseOfNext(case) => {
                    of_next = Some(case);
                    continue;
                }
            };
            if of_rest.or(of_next).is_none() {
                result.extend_from_slice(piece);
                continue;
            }
            for character in text::characters(piece, is_utf8) {
                push_in_case(character, of_next.take().or(of_rest), result);
            }
        }
    }
}

/// As in the C library, a character whose other case is several characters stays as it is.
fn push_in_case(bytes: &[u8], case: Option<Case>, result: &mut Vec<u8>) {
    let changed = match (case, text::first_character(bytes)) {
        (Some(Case::Upper), Some(character)) => only(character.to_uppercase()),
        (Some(Case::Lower), Some(character)) => only(character.to_lowercase()),
        _ => None,
    };
    match changed {
        Some(character) => result.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        None => result.extend_from_slice(bytes),
    }
}

fn only(mut characters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if characters.len() == 1 { characters.next() } else { None }
}
