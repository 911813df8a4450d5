//! Regular expressions, with intervals and GNU's escapes in both dialects.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use memchr::memmem::Finder;
use posix_regex::{Captures, Options, Regex, Syntax};
use program::Failure;

use crate::text::character_width;
use crate::{dialect, fatal};

/// How many compiled patterns are kept for programs that build them while they run.
const CACHE_SIZE: usize = 2000;

pub enum Pattern {
    /// A pattern without operators, which costs almost nothing to compile.
    Literal(Box<Finder<'static>>),
    Regex(Box<Regex>),
}

impl Pattern {
    pub fn new(source: &[u8], ignores_case: bool) -> Result<Self, Failure> {
        if !ignores_case && !source.iter().any(|byte| br"\^$.[|()*+?{".contains(byte)) {
            return Ok(Self::Literal(Box::new(Finder::new(source).into_owned())));
        }
        let options = Options { syntax: Syntax::Awk, ignores_case, is_utf8: dialect::is_utf8(), ..Options::default() };
        let compiled = Regex::new(source, options);
        let invalid = |error| fatal(format_args!("regular expression /{}/: {error}", String::from_utf8_lossy(source)));
        Ok(Self::Regex(Box::new(compiled.map_err(invalid)?)))
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        match self {
            Self::Literal(finder) => finder.find(text).is_some(),
            Self::Regex(regex) => regex.is_match(text),
        }
    }

    pub fn find_at(&self, text: &[u8], start: usize) -> Option<Range<usize>> {
        match self {
            Self::Literal(finder) => {
                let found = start + finder.find(text.get(start..)?)?;
                Some(found..found + finder.needle().len())
            }
            Self::Regex(regex) => regex.find_at(text, start),
        }
    }

    /// The groups of a match that was found before.
    pub fn groups(&self, text: &[u8], found: Range<usize>) -> Captures {
        match self {
            Self::Literal(_) => vec![Some(found)],
            Self::Regex(regex) => regex.captures_at(text, found.start).unwrap_or_default(),
        }
    }

    /// The first match that is not empty, as a separator must be.
    pub fn separator_at(&self, text: &[u8], mut start: usize) -> Option<Range<usize>> {
        loop {
            let found = self.find_at(text, start)?;
            if !found.is_empty() {
                return Some(found);
            }
            start = found.end + 1;
        }
    }

    /// Successive matches. An empty match does not count if it touches the match before it.
    pub fn matches(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let (mut start, mut previous_end) = (0, None);
        std::iter::from_fn(move || {
            loop {
                let found = self.find_at(text, start)?;
                start = found.end + if found.is_empty() { character_width(&text[found.end..]) } else { 0 };
                if previous_end.replace(found.end) != Some(found.end) {
                    return Some(found);
                }
            }
        })
    }
}

/// The length of the bracket expression at the start of a text, if it is closed.
pub fn bracket_length(text: &[u8]) -> Option<usize> {
    let mut end = 1 + usize::from(text.get(1) == Some(&b'^'));
    end += usize::from(text.get(end) == Some(&b']'));
    loop {
        end += match text.get(end..)? {
            [] => return None,
            [b']', ..] => return Some(end + 1),
            [b'\\', ..] => 2,
            [b'[', b':', name @ ..] => {
                let length = name.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
                if name[length..].starts_with(b":]") { length + 4 } else { 1 }
            }
            _ => 1,
        };
    }
}

/// The compiled patterns of a run.
#[derive(Default)]
pub struct Patterns {
    /// The program's `/regex/` constants, by number.
    pub constants: Vec<Rc<Pattern>>,
    pub ignores_case: bool,
    /// Patterns by their source: first those that heed case, and then those that ignore it.
    caches: [HashMap<Vec<u8>, Rc<Pattern>>; 2],
}

impl Patterns {
    pub fn compile_constants(&mut self, sources: &[Vec<u8>]) -> Result<(), Failure> {
        self.constants = sources.iter().map(|source| self.compile(source)).collect::<Result<_, _>>()?;
        Ok(())
    }

    pub fn compile(&mut self, source: &[u8]) -> Result<Rc<Pattern>, Failure> {
        let cache = &mut self.caches[usize::from(self.ignores_case)];
        if let Some(pattern) = cache.get(source) {
            return Ok(pattern.clone());
        }
        if cache.len() == CACHE_SIZE {
            cache.clear();
        }
        let pattern = Rc::new(Pattern::new(source, self.ignores_case)?);
        cache.insert(source.to_vec(), pattern.clone());
        Ok(pattern)
    }
}
