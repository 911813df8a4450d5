//! Random choices by SplitMix64. It is written out so that no library's upgrade can change what a seed gives.

use std::ops::RangeInclusive;

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn number(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        range.start() + ((mixed ^ (mixed >> 31)) % (range.end().abs_diff(*range.start()) + 1)) as i64
    }

    pub fn one_in(&mut self, count: i64) -> bool {
        self.number(1..=count) == 1
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.number(0..=choices.len() as i64 - 1) as usize]
    }

    /// One of the words in a text.
    pub fn word<'a>(&mut self, words: &'a str) -> &'a str {
        self.pick(&words.split_whitespace().collect::<Vec<_>>())
    }

    /// Some number of parts, joined by the separator.
    pub fn several(
        &mut self,
        count: RangeInclusive<i64>,
        separator: &str,
        mut part: impl FnMut(&mut Self) -> String,
    ) -> String {
        (0..self.number(count)).map(|_| part(self)).collect::<Vec<_>>().join(separator)
    }

    pub fn digits(&mut self, count: RangeInclusive<i64>) -> String {
        self.several(count, "", |random| random.number(0..=9).to_string())
    }
}
