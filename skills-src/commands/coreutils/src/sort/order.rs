//! How two lines compare: by each key in turn, and then as a whole.

use std::cmp::Ordering;

use super::key::{Key, compare_bytes};

/// What is worked out once about a line's first key, so that a comparison need not.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    rank: u64,
    start: u32,
    /// The end of the key, or [`EXACT`] if the rank tells all about it.
    end: u32,
}

const EXACT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The line without its delimiter.
    pub text: &'a [u8],
    pub summary: Summary,
}

pub struct Order {
    /// There is at least one key.
    keys: Vec<Key>,
    /// Whether lines with equal keys are compared as a whole.
    breaks_ties: bool,
    reverses_ties: bool,
}

impl Order {
    pub fn new(keys: Vec<Key>, breaks_ties: bool, reverses_ties: bool) -> Self {
        Self { keys, breaks_ties, reverses_ties }
    }

    pub fn line<'a>(&self, text: &'a [u8]) -> Line<'a> {
        let key = self.keys[0].locate(text);
        let (rank, is_exact) = self.keys[0].rank(key);
        let start = (key.as_ptr().addr() - text.as_ptr().addr()) as u32;
        Line { text, summary: Summary { rank, start, end: if is_exact { EXACT } else { start + key.len() as u32 } } }
    }

    #[inline]
    pub fn compare(&self, left: &Line, right: &Line) -> Ordering {
        left.summary.rank.cmp(&right.summary.rank).then_with(|| self.compare_within_rank(left, right))
    }

    fn first_key<'a>(&self, line: &Line<'a>) -> &'a [u8] {
        match line.summary.end {
            EXACT => self.keys[0].locate(line.text),
            end => &line.text[line.summary.start as usize..end as usize],
        }
    }

    #[inline(never)]
    fn compare_within_rank(&self, left: &Line, right: &Line) -> Ordering {
        let mut order = match (left.summary.end, right.summary.end) {
            (EXACT, EXACT) => Ordering::Equal,
            _ => self.keys[0].compare(self.first_key(left), self.first_key(right)),
        };
        for key in &self.keys[1..] {
            order = order.then_with(|| key.compare(key.locate(left.text), key.locate(right.text)));
        }
        if order.is_ne() || !self.breaks_ties {
            return order;
        }
        let order = compare_bytes(left.text, right.text);
        if self.reverses_ties { order.reverse() } else { order }
    }
}
