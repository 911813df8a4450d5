//! Cuts a stream into records.

use std::io::{self, Read};
use std::ops::Range;
use std::rc::Rc;

use program::Failure;

use crate::pattern::{Pattern, Patterns};

const BLOCK: usize = 64 << 10;

/// What ends a record.
pub enum Terminator {
    Byte(u8),
    /// Empty lines. The pattern matches them.
    Paragraph(Rc<Pattern>),
    Pattern(Rc<Pattern>),
}

impl Terminator {
    /// The terminator for a value of `RS`.
    pub fn new(source: &[u8], patterns: &mut Patterns) -> Result<Self, Failure> {
        Ok(match source {
            [] => Self::Paragraph(patterns.compile(b"\n\n+")?),
            [byte] => Self::Byte(*byte),
            _ => Self::Pattern(patterns.compile(source)?),
        })
    }
}

pub struct Reader {
    source: Box<dyn Read>,
    buffer: Vec<u8>,
    /// The part of the buffer that has been read from the source and is not yet in a record.
    pending: Range<usize>,
    has_ended: bool,
    record: Range<usize>,
}

impl Reader {
    pub fn new(source: impl Read + 'static) -> Self {
        Self { source: Box::new(source), buffer: Vec::new(), pending: 0..0, has_ended: false, record: 0..0 }
    }

    /// Opens a file, or standard input for `-`.
    pub fn open(path: &[u8]) -> io::Result<Self> {
        if matches!(path, b"-" | b"/dev/stdin") {
            return Ok(Self::new(io::stdin()));
        }
        let file = std::fs::File::open(program::os_string(path))?;
        if file.metadata()?.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(Self::new(file)) }
    }

    pub fn record(&self) -> &[u8] {
        &self.buffer[self.record.clone()]
    }

    /// The text that ended the record.
    pub fn ending(&self) -> &[u8] {
        &self.buffer[self.record.end..self.pending.start]
    }

    /// Moves to the next record, and returns whether there is one.
    pub fn advance(&mut self, terminator: &Terminator) -> io::Result<bool> {
        let is_paragraph = matches!(terminator, Terminator::Paragraph(_));
        loop {
            if is_paragraph {
                self.pending.start += self.buffer[self.pending.clone()].iter().take_while(|&&it| it == b'\n').count();
            }
            let Range { start, end } = self.pending;
            let text = &self.buffer[..end];
            let found = match terminator {
                Terminator::Byte(byte) => memchr::memchr(*byte, &text[start..]).map(|at| start + at..start + at + 1),
                // A match that reaches the end of the buffer may go on in the next block.
                Terminator::Paragraph(pattern) | Terminator::Pattern(pattern) => {
                    pattern.separator_at(text, start).filter(|found| found.end < end || self.has_ended)
                }
            };
            let ending = match found {
                Some(found) => found,
                None if !self.has_ended => {
                    self.fill()?;
                    continue;
                }
                None if start == end => return Ok(false),
                None => end - usize::from(is_paragraph && text.ends_with(b"\n"))..end,
            };
            (self.record, self.pending.start) = (start..ending.start, ending.end);
            return Ok(true);
        }
    }

    fn fill(&mut self) -> io::Result<()> {
        // One byte of the last record stays, so that `^` matches only at the start of the stream.
        let dropped = self.pending.start.saturating_sub(1);
        self.buffer.copy_within(dropped..self.pending.end, 0);
        self.pending = self.pending.start - dropped..self.pending.end - dropped;
        // A long record is searched again after each fill, which stays linear if each fill adds a share of its length.
        let goal = self.pending.end + if self.pending.len() > BLOCK { self.pending.len() / 2 } else { 1 };
        if self.buffer.len() < goal + BLOCK {
            self.buffer.reserve_exact(goal + BLOCK - self.buffer.len());
            self.buffer.resize(goal + BLOCK, 0);
        }
        while self.pending.end < goal && !self.has_ended {
            let count = self.source.read(&mut self.buffer[self.pending.end..])?;
            self.pending.end += count;
            self.has_ended = count == 0;
        }
        Ok(())
    }
}
