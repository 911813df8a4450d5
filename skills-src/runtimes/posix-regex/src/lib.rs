//! POSIX regular expressions with GNU's extensions, on bytes. Of the matches that start leftmost, the longest wins.

mod back_references;
mod bracket;
mod options;
mod parser;

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use regex_automata::{Anchored, Input, MatchKind, meta};
use regex_syntax::hir::{Hir, HirKind};

use back_references::Backtracker;
pub use options::{Extent, Lines, Options, Syntax, is_utf8_locale};

/// The most bytes that a compiled pattern may take.
const SIZE_LIMIT: usize = 64 << 20;

/// What is wrong with a pattern, in the C library's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(&'static str);

impl Error {
    const TOO_BIG: Self = Self("Regular expression too big");
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

impl std::error::Error for Error {}

/// Where each group matched. Group 0 is the whole match, and a group that took no part is `None`.
pub type Captures = Vec<Option<Range<usize>>>;

/// A compiled pattern. Compiling costs far more than searching, so keep one that is used again.
#[derive(Clone, Debug)]
pub struct Regex {
    tree: Hir,
    options: Options,
    /// The engine's number for each group. The engine counts back-references as groups too.
    groups: Vec<usize>,
    /// Finds the leftmost start, and prefers earlier alternatives as Perl does.
    leftmost: meta::Regex,
    /// Finds the longest match from a known start. Many uses never need it.
    longest: OnceCell<meta::Regex>,
    is_greedy_longest: bool,
    backtracker: Option<Backtracker>,
}

impl Regex {
    pub fn new(pattern: &[u8], options: Options) -> Result<Self, Error> {
        Self::any_of(&[pattern], options)
    }

    /// Matches what any of the patterns matches. Their groups are numbered in sequence.
    pub fn any_of(patterns: &[impl AsRef<[u8]>], options: Options) -> Result<Self, Error> {
        let parser::Parsed { tree, groups, references } = parser::parse(patterns, options)?;
        let has_references = !references.is_empty();
        Ok(Self {
            leftmost: compile(&tree, options, MatchKind::LeftmostFirst)?,
            longest: OnceCell::new(),
            is_greedy_longest: choices(&tree) <= 1,
            backtracker: has_references.then(|| Backtracker::new(&tree, references, options)).transpose()?,
            tree,
            options,
            groups,
        })
    }

    /// How many parenthesised groups the pattern has.
    pub fn group_count(&self) -> usize {
        self.groups.len() - 1
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        match self.backtracker {
            None => self.leftmost.is_match(text),
            Some(_) => self.find_at(text, 0).is_some(),
        }
    }

    /// The first match at or after `start`. Anchors and word boundaries still see the text before `start`.
    pub fn find_at(&self, text: &[u8], start: usize) -> Option<Range<usize>> {
        if self.backtracker.is_some() {
            return self.captures_at(text, start)?.swap_remove(0);
        }
        let found = self.leftmost.search(&input(text, start)?)?.range();
        Some(found.start..self.longest_end(text, &found))
    }

    /// Like `find_at`, with the groups.
    pub fn captures_at(&self, text: &[u8], start: usize) -> Option<Captures> {
        if let Some(backtracker) = &self.backtracker {
            let first = self.leftmost.search(&input(text, start)?)?.start();
            let slots = backtracker.search(text, first)?;
            let group = |index: &usize| Some((*slots.get(2 * index)?)?..slots[2 * index + 1]?);
            return Some(self.groups.iter().map(group).collect());
        }
        let mut captures = self.leftmost.create_captures();
        self.leftmost.search_captures(&input(text, start)?, &mut captures);
        let found = captures.get_match()?.range();
        let end = self.longest_end(text, &found);
        if end > found.end {
            let exact = Input::new(text).range(found.start..end).anchored(Anchored::Yes);
            self.longest().search_captures(&exact, &mut captures);
        }
        Some(self.groups.iter().map(|&index| Some(captures.get_group(index)?.range())).collect())
    }

    /// The earliest place where a match ends, which is the cheapest way to find a line among many. If the pattern
    /// has back-references the place is only a candidate, which `is_match` must confirm.
    pub fn earliest_end(&self, text: &[u8]) -> Option<usize> {
        self.leftmost.search_half(&Input::new(text).earliest(true)).map(|end| end.offset())
    }

    pub fn has_back_references(&self) -> bool {
        self.backtracker.is_some()
    }

    fn longest_end(&self, text: &[u8], found: &Range<usize>) -> usize {
        if self.is_greedy_longest || found.end == text.len() {
            return found.end;
        }
        let from_start = Input::new(text).range(found.start..).anchored(Anchored::Yes);
        self.longest().search_half(&from_start).map_or(found.end, |end| end.offset())
    }

    fn longest(&self) -> &meta::Regex {
        self.longest.get_or_init(|| compile(&self.tree, self.options, MatchKind::All).expect("it compiled before"))
    }
}

fn input(text: &[u8], start: usize) -> Option<Input<'_>> {
    (start <= text.len()).then(|| Input::new(text).range(start..))
}

fn compile(tree: &Hir, options: Options, kind: MatchKind) -> Result<meta::Regex, Error> {
    let is_leftmost = kind == MatchKind::LeftmostFirst;
    let config = meta::Config::new()
        .match_kind(kind)
        .auto_prefilter(is_leftmost)
        .utf8_empty(false)
        .line_terminator(options.lines.terminator().unwrap_or(b'\n'))
        .hybrid_cache_capacity(16 << 20)
        .nfa_size_limit(is_leftmost.then_some(SIZE_LIMIT));
    meta::Builder::new().configure(config).build_from_hir(tree).map_err(|_| Error::TOO_BIG)
}

/// Counts the places where a match can vary in length. With one greedy repetition at most, the first match is also
/// the longest. An alternation counts as two, since its first branch may be the shorter.
fn choices(tree: &Hir) -> usize {
    match tree.kind() {
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) | HirKind::Look(_) => 0,
        HirKind::Capture(group) => choices(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(choices).sum(),
        HirKind::Alternation(_) => 2,
        HirKind::Repetition(repeated) if choices(&repeated.sub) > 0 => 2,
        HirKind::Repetition(repeated) => usize::from(repeated.max != Some(repeated.min)),
    }
}
