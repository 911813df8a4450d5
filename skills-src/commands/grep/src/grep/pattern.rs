//! Presents grep's patterns, in any dialect, to the searcher.

use grep_matcher::{LineMatchKind, LineTerminator, Match, Matcher, NoCaptures};
use posix_regex::{Lines, Regex, Syntax};
use program::Failure;

use super::literals::Literals;
use super::options::{Dialect, Options};
use crate::perl::{self, Perl};
use crate::trouble;

pub enum Pattern {
    /// With the byte that ends a line.
    Posix(Box<Regex>, u8),
    Literals(Literals),
    Perl(Box<Perl>),
}

impl Pattern {
    pub fn new(options: &Options) -> Result<Self, Failure> {
        let Options { ignores_case, is_utf8, extent, terminator, .. } = *options;
        match (options.dialect.unwrap_or(Dialect::Posix(Syntax::Basic)), &options.patterns[..]) {
            (Dialect::Posix(syntax), _) if Literals::can_match(options, syntax) => {
                Literals::new(options).map(Self::Literals)
            }
            (Dialect::Posix(syntax), patterns) => {
                let lines = Lines::Separate(terminator);
                let options =
                    posix_regex::Options { syntax, ignores_case, is_utf8, lines, extent, refuses_slips: true };
                Ok(Self::Posix(Regex::any_of(patterns, options).map_err(trouble)?.into(), terminator))
            }
            (Dialect::Perl, [pattern]) => {
                let settings = perl::Settings { ignores_case, is_utf8, extent, ..Default::default() };
                Ok(Self::Perl(Perl::new(pattern, settings)?.into()))
            }
            (Dialect::Perl, _) => Err(trouble("the -P option only supports a single pattern")),
        }
    }
}

impl Matcher for Pattern {
    type Captures = NoCaptures;
    type Error = fancy_regex::Error;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, Self::Error> {
        match self {
            Self::Posix(regex, _) => Ok(regex.find_at(text, at).map(|found| Match::new(found.start, found.end))),
            Self::Literals(list) => Ok(list.find_at(text, at).map(|found| Match::new(found.start, found.end))),
            Self::Perl(regex) => regex.find_at(text, at),
        }
    }

    /// The searcher asks this about one line at a time, and only to learn whether the line matches.
    fn shortest_match_at(&self, line: &[u8], at: usize) -> Result<Option<usize>, Self::Error> {
        match self {
            Self::Posix(regex, terminator) => {
                Ok(regex.is_match(line.strip_suffix(&[*terminator]).unwrap_or(line)).then_some(line.len()))
            }
            Self::Literals(list) => {
                let line = line.strip_suffix(&[list.terminator]).unwrap_or(line);
                Ok(list.matches(line, at).next().map(|found| found.end))
            }
            Self::Perl(regex) => regex.shortest_match_at(line, at),
        }
    }

    fn new_captures(&self) -> Result<NoCaptures, Self::Error> {
        Ok(NoCaptures::new())
    }

    /// A POSIX pattern stays within a line, so the searcher may hand it many lines at once.
    fn line_terminator(&self) -> Option<LineTerminator> {
        match self {
            Self::Posix(_, terminator) => Some(LineTerminator::byte(*terminator)),
            Self::Literals(list) => Some(LineTerminator::byte(list.terminator)),
            Self::Perl(_) => None,
        }
    }

    fn find_candidate_line(&self, lines: &[u8]) -> Result<Option<LineMatchKind>, Self::Error> {
        Ok(match self {
            Self::Posix(regex, terminator) if regex.has_back_references() => {
                let is_past_last_line = |end: usize| end == lines.len() && lines.last() == Some(terminator);
                regex.earliest_end(lines).filter(|&end| !is_past_last_line(end)).map(LineMatchKind::Candidate)
            }
            Self::Posix(regex, _) => regex.earliest_end(lines).map(LineMatchKind::Confirmed),
            Self::Literals(list) => list.matches(lines, 0).next().map(|found| LineMatchKind::Confirmed(found.end)),
            Self::Perl(_) => Some(LineMatchKind::Candidate(0)),
        })
    }
}
