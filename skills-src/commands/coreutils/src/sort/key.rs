//! One `-k`: where the key lies in a line, and how two keys compare.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};

use program::Failure;
use uucore::version_cmp::version_cmp;

use super::number::{self, Decimal};

const MONTHS: [&[u8]; 12] =
    [b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec"];

enum Comparison {
    Bytes,
    Numeric,
    General,
    Human,
    Month,
    Version,
    Random(RandomState),
}

/// A place in a line: after `fields` whole fields, then perhaps blanks, then `bytes` bytes.
struct Position {
    fields: usize,
    skips_blanks: bool,
    bytes: usize,
}

pub struct Key {
    start: Position,
    /// With no `bytes`, the key ends where that field does. `None` is the end of the line.
    end: Option<Position>,
    separator: Option<u8>,
    comparison: Comparison,
    /// Which bytes count, under `-d` or `-i`.
    filter: Option<fn(&u8) -> bool>,
    folds_case: bool,
    pub reverse: bool,
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n')
}

pub fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_blank(byte)).count()..]
}

/// Splits `FIELD[.BYTE][LETTERS]`.
fn position(text: &str) -> Option<(usize, Option<usize>, &str)> {
    let (numbers, letters) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let count = |text: &str| text.parse::<u128>().ok().map(|count| count.min(i32::MAX as u128) as usize);
    let (field, byte) = match numbers.split_once('.') {
        Some((field, byte)) => (field, Some(count(byte)?)),
        None => (numbers, None),
    };
    letters.chars().all(|letter| "bdfghiMnrRV".contains(letter)).then_some((
        count(field)?.checked_sub(1)?,
        byte,
        letters,
    ))
}

impl Key {
    /// Reads the value of `-k`. A key with no letters of its own takes `global`.
    pub fn parse(text: &str, global: &str, separator: Option<u8>) -> Result<Self, Failure> {
        let invalid = || Failure::new(2, format_args!("invalid field specification '{text}'"));
        let (start, end) = match text.split_once(',') {
            Some((start, end)) => (start, Some(position(end).ok_or_else(invalid)?)),
            None => (text, None),
        };
        let (fields, byte, start_letters) = position(start).ok_or_else(invalid)?;
        let bytes = byte.unwrap_or(1).checked_sub(1).ok_or_else(invalid)?;
        let (start_letters, end_letters) = match (start_letters, end.map_or("", |(_, _, letters)| letters)) {
            ("", "") => (global, global),
            own => own,
        };
        let letters = [start_letters, end_letters].concat();
        let has = |letter| letters.contains(letter);
        if ["n", "g", "h", "M", "VRdi"].iter().filter(|group| group.chars().any(has)).count() > 1 {
            return Err(Failure::new(2, format_args!("the options '-{start_letters}' are incompatible")));
        }
        Ok(Self {
            start: Position { fields, bytes, skips_blanks: start_letters.contains('b') },
            end: end.map(|(fields, byte, _)| Position {
                fields,
                bytes: byte.unwrap_or(0),
                skips_blanks: end_letters.contains('b'),
            }),
            separator,
            comparison: match "nghMRV".chars().find(|&letter| has(letter)) {
                Some('n') => Comparison::Numeric,
                Some('g') => Comparison::General,
                Some('h') => Comparison::Human,
                Some('M') => Comparison::Month,
                Some('R') => Comparison::Random(RandomState::new()),
                Some(_) => Comparison::Version,
                None => Comparison::Bytes,
            },
            filter: match (has('d'), has('i')) {
                (true, _) => Some(|byte| byte.is_ascii_alphanumeric() || is_blank(byte)),
                (_, true) => Some(|byte| matches!(byte, b' '..=b'~')),
                _ => None,
            },
            folds_case: has('f'),
            reverse: has('r'),
        })
    }

    /// The length of the first field of `text`. Without `-t`, the blanks before a field belong to it.
    fn field_length(&self, text: &[u8]) -> usize {
        match self.separator {
            Some(separator) => text.iter().take_while(|&&byte| byte != separator).count(),
            None => {
                let word = skip_blanks(text);
                text.len() - word.len() + word.iter().take_while(|byte| !is_blank(byte)).count()
            }
        }
    }

    fn skip_fields<'a>(&self, mut text: &'a [u8], count: usize) -> &'a [u8] {
        for _ in 0..count {
            match text.get(self.field_length(text) + usize::from(self.separator.is_some())..) {
                Some(rest) if !rest.is_empty() => text = rest,
                _ => return &[],
            }
        }
        text
    }

    /// The key's bytes in `line`.
    pub fn locate<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        let offset = |field: &[u8], position: &Position| {
            let rest = if position.skips_blanks { skip_blanks(field) } else { field };
            line.len() - rest.len().saturating_sub(position.bytes)
        };
        let first = self.skip_fields(line, self.start.fields);
        let start = offset(first, &self.start);
        let end = self.end.as_ref().map_or(line.len(), |end| {
            let last = match end.fields.checked_sub(self.start.fields) {
                Some(further) => self.skip_fields(first, further),
                None => self.skip_fields(line, end.fields),
            };
            if end.bytes == 0 { line.len() - last.len() + self.field_length(last) } else { offset(last, end) }
        });
        &line[start..end.max(start)]
    }

    fn significant<'a>(&'a self, key: &'a [u8]) -> impl Iterator<Item = u8> + 'a {
        let kept = key.iter().filter(|byte| self.filter.is_none_or(|keeps| keeps(byte)));
        kept.map(|byte| if self.folds_case { byte.to_ascii_uppercase() } else { *byte })
    }

    fn is_verbatim(&self) -> bool {
        self.filter.is_none() && !self.folds_case
    }

    fn translated<'a>(&self, key: &'a [u8]) -> Cow<'a, [u8]> {
        if self.is_verbatim() { key.into() } else { self.significant(key).collect::<Vec<_>>().into() }
    }

    /// A number that decides most comparisons without a look at the line: of two keys, the one with the smaller
    /// rank comes first. The flag says that keys of this rank are equal if they both have the flag.
    pub fn rank(&self, key: &[u8]) -> (u64, bool) {
        let (rank, is_exact) = match &self.comparison {
            Comparison::Bytes => {
                let mut start = [0; 8];
                let length = start.iter_mut().zip(self.significant(key)).map(|(place, byte)| *place = byte).count();
                (u64::from_be_bytes(start), length < 8 && !start[..length].contains(&0))
            }
            Comparison::Numeric => Decimal::parse(key).rank(),
            Comparison::General => (number::general_rank(key), false),
            Comparison::Month => (month(key), true),
            Comparison::Random(state) => (state.hash_one(self.translated(key)), false),
            Comparison::Human | Comparison::Version => (0, false),
        };
        (if self.reverse { !rank } else { rank }, is_exact)
    }

    pub fn compare(&self, left: &[u8], right: &[u8]) -> Ordering {
        let order = match &self.comparison {
            Comparison::Bytes if self.is_verbatim() => compare_bytes(left, right),
            Comparison::Bytes => self.significant(left).cmp(self.significant(right)),
            Comparison::Numeric => Decimal::parse(left).compare(&Decimal::parse(right)),
            Comparison::General => number::compare_general(left, right),
            Comparison::Human => number::compare_human(&self.translated(left), &self.translated(right)),
            Comparison::Month => month(left).cmp(&month(right)),
            Comparison::Version => version_cmp(&self.translated(left), &self.translated(right)),
            Comparison::Random(state) => {
                let (left, right) = (self.translated(left), self.translated(right));
                (state.hash_one(&left), &left).cmp(&(state.hash_one(&right), &right))
            }
        };
        if self.reverse { order.reverse() } else { order }
    }
}

/// The number of the month that `key` starts with, or 0.
fn month(key: &[u8]) -> u64 {
    let start = skip_blanks(key).get(..3).unwrap_or_default();
    MONTHS.iter().position(|name| name.eq_ignore_ascii_case(start)).map_or(0, |index| index as u64 + 1)
}

/// Compares eight bytes at a time, which WASI's `memcmp` does only for aligned text.
pub fn compare_bytes(mut left: &[u8], mut right: &[u8]) -> Ordering {
    while let (Some((one, left_rest)), Some((other, right_rest))) =
        (left.split_first_chunk(), right.split_first_chunk())
    {
        if u64::from_le_bytes(*one) != u64::from_le_bytes(*other) {
            return u64::from_be_bytes(*one).cmp(&u64::from_be_bytes(*other));
        }
        (left, right) = (left_rest, right_rest);
    }
    left.iter().cmp(right)
}
