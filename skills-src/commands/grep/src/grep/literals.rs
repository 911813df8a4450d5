//! Searches for any of a long list of plain strings, which as one regular expression would not fit in memory.

use std::ops::Range;

use aho_corasick::{AhoCorasick, Input};
use posix_regex::{Extent, Syntax};
use program::Failure;

use super::options::Options;
use crate::trouble;

/// A shorter list is faster as a regular expression.
const FEWEST_STRINGS: usize = 1000;

pub struct Literals {
    automaton: AhoCorasick,
    extent: Extent,
    is_utf8: bool,
    pub terminator: u8,
}

impl Literals {
    /// Whether the patterns are many, and each matches only its own bytes.
    pub fn can_match(options: &Options, syntax: Syntax) -> bool {
        let operators: &[u8] = match syntax {
            Syntax::Fixed => b"",
            Syntax::Basic => br"\.[*^$",
            _ => br"\.[*^$+?(){|",
        };
        let is_plain = |byte: &u8| {
            !operators.contains(byte) && *byte != options.terminator && (byte.is_ascii() || !options.ignores_case)
        };
        options.patterns.len() >= FEWEST_STRINGS && options.patterns.iter().flatten().all(is_plain)
    }

    pub fn new(options: &Options) -> Result<Self, Failure> {
        let Options { extent, is_utf8, terminator, .. } = *options;
        let automaton = AhoCorasick::builder().ascii_case_insensitive(options.ignores_case).build(&options.patterns);
        Ok(Self { automaton: automaton.map_err(trouble)?, extent, is_utf8, terminator })
    }

    /// Every match from `start` on, in the order of their ends.
    pub fn matches(&self, text: &[u8], start: usize) -> impl Iterator<Item = Range<usize>> {
        let found = self.automaton.find_overlapping_iter(Input::new(text).range(start..));
        found.map(|found| found.range()).filter(|found| self.fits(&text[..found.start], &text[found.end..]))
    }

    /// The longest of the matches that start leftmost.
    pub fn find_at(&self, text: &[u8], start: usize) -> Option<Range<usize>> {
        let mut matches = self.matches(text, start);
        let first = matches.next()?;
        let last_end = first.start + self.automaton.max_pattern_len();
        let rivals = matches.take_while(|found| found.end <= last_end);
        Some(rivals.fold(first, |best, found| if found.start <= best.start { found } else { best }))
    }

    /// Whether a match between these two texts covers as much as `-w` or `-x` asks.
    fn fits(&self, before: &[u8], after: &[u8]) -> bool {
        match self.extent {
            Extent::Any => true,
            Extent::Line => [before.last(), after.first()].into_iter().flatten().all(|&byte| byte == self.terminator),
            // The empty string also matches inside a character.
            Extent::Word if self.is_utf8 && after.first().is_some_and(|byte| byte & 0xC0 == 0x80) => false,
            Extent::Word => {
                let widest = if self.is_utf8 { 4 } else { 1 };
                let last = (1..=widest.min(before.len())).map(|width| &before[before.len() - width..]);
                let first = (1..=widest.min(after.len())).map(|width| &after[..width]);
                !is_word_character(last) && !is_word_character(first)
            }
        }
    }
}

/// Takes ever longer runs of bytes, of which the first that is UTF-8 is the character.
fn is_word_character<'a>(mut runs: impl Iterator<Item = &'a [u8]>) -> bool {
    let character = runs.find_map(|run| str::from_utf8(run).ok()?.chars().next());
    character.is_some_and(|character| character.is_alphanumeric() || character == '_')
}
