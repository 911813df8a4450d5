//! Reads one hunk in the unified, context or normal format.

use std::ops::Range;

use program::Failure;

use super::hunk::{Hunk, Kind};
use crate::trouble;

/// Editors drop blank lines from the end of a file. A last hunk that lacks this many lines is taken to have lost them.
const MOST_LOST_LINES: usize = 3;
/// Larger line numbers could overflow when they are added up.
const LAST_LINE: usize = usize::MAX / 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Unified,
    Context,
    Normal,
}

/// Whether a line of a context hunk is changed, and its text.
type MarkedLine<'a> = (bool, &'a [u8]);

pub struct Cursor<'a> {
    pub lines: Vec<&'a [u8]>,
    pub at: usize,
}

/// Reads `12` or `12,5`. Returns the numbers and what follows them.
fn numbers(text: &[u8]) -> Option<(usize, Option<usize>, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| b"0123456789,".contains(byte)).count());
    let mut numbers =
        str::from_utf8(digits).ok()?.splitn(2, ',').map(|number| number.parse().ok().filter(|&line| line < LAST_LINE));
    Some((numbers.next()??, numbers.next().map_or(Some(None), |second| second.map(Some))?, rest))
}

/// Reads a header such as `3,4c5`. Returns the old lines and the new.
fn normal_header(line: &[u8]) -> Option<[Range<usize>; 2]> {
    let (old_first, old_last, rest) = numbers(line)?;
    let (letter, rest) = rest.split_first().filter(|(letter, _)| b"acd".contains(letter))?;
    let (new_first, new_last, _) = numbers(rest).filter(|(.., rest)| rest.trim_ascii().is_empty())?;
    let range = |first: usize, last: Option<usize>, is_empty: bool| {
        Some(if is_empty { first..first } else { first.checked_sub(1)?..last.unwrap_or(first) })
    };
    Some([range(old_first, old_last, *letter == b'a')?, range(new_first, new_last, *letter == b'd')?])
}

impl<'a> Cursor<'a> {
    pub fn peek(&self, ahead: usize) -> &'a [u8] {
        self.lines.get(self.at + ahead).copied().unwrap_or_default()
    }

    /// The format of the hunk that starts here, if one does.
    pub fn format(&self) -> Option<Format> {
        let (line, next) = (self.peek(0), self.peek(1));
        if line.starts_with(b"@@ -") {
            Some(Format::Unified)
        } else if line.starts_with(b"********") && next.starts_with(b"*** ") {
            Some(Format::Context)
        } else {
            normal_header(line).filter(|_| matches!(next, [b'<' | b'>', b' ' | b'\t', ..])).map(|_| Format::Normal)
        }
    }

    pub fn hunk(&mut self, format: Format) -> Result<Hunk<'a>, Failure> {
        let hunk = match format {
            Format::Unified => self.unified(),
            Format::Context => self.context(),
            Format::Normal => self.normal(),
        };
        hunk.filter(|hunk| hunk.lines.iter().any(|(kind, _)| *kind != Kind::Context)).ok_or_else(|| {
            let line = String::from_utf8_lossy(self.peek(0));
            trouble(format_args!("**** malformed patch at line {}: {}", self.at + 1, line.trim_end()))
        })
    }

    /// Takes a line without its mark. A `\` on the next line says that it has no line break.
    fn text(&mut self, mark_length: usize) -> Option<&'a [u8]> {
        let line = self.peek(0);
        let text = &line[mark_length.min(line.strip_suffix(b"\n")?.len())..];
        let lacks_break = self.peek(1).starts_with(b"\\");
        self.at += 1 + usize::from(lacks_break);
        Some(&text[..text.len() - usize::from(lacks_break)])
    }

    fn unified(&mut self) -> Option<Hunk<'a>> {
        let (old_first, old_count, rest) = numbers(&self.peek(0)[4..])?;
        let (new_first, new_count, rest) = numbers(rest.strip_prefix(b" +")?)?;
        let heading = rest.trim_ascii_start().strip_prefix(b"@@")?;
        let mut left = [old_count.unwrap_or(1), new_count.unwrap_or(1)];
        let starts =
            [(old_first, left[0]), (new_first, left[1])].map(|(first, count)| first.saturating_sub(count.min(1)));
        let mut hunk = Hunk { starts, lines: Vec::new(), heading: heading.strip_suffix(b"\n").unwrap_or(heading) };
        self.at += 1;
        while left != [0, 0] {
            let (kind, mark_length) = match self.peek(0).first() {
                None if left[1] <= MOST_LOST_LINES => (Kind::Context, 0),
                Some(b' ') => (Kind::Context, 1),
                Some(b'\t' | b'\n') => (Kind::Context, 0),
                Some(b'-') => (Kind::Removed, 1),
                Some(b'+') => (Kind::Added, 1),
                _ => return None,
            };
            left = [
                left[0].checked_sub((kind != Kind::Added).into())?,
                left[1].checked_sub((kind != Kind::Removed).into())?,
            ];
            hunk.lines.push((kind, if self.peek(0).is_empty() { b"\n" } else { self.text(mark_length)? }));
        }
        Some(hunk)
    }

    fn normal(&mut self) -> Option<Hunk<'a>> {
        let [old, new] = normal_header(self.peek(0))?;
        let mut hunk = Hunk { starts: [old.start, new.start], ..Hunk::default() };
        self.at += 1;
        for (range, mark, kind) in [(old, b"<", Kind::Removed), (new, b">", Kind::Added)] {
            if !hunk.lines.is_empty() && !range.is_empty() {
                self.peek(0).starts_with(b"---").then(|| self.at += 1)?;
            }
            for _ in range {
                hunk.lines.push((kind, self.peek(0).starts_with(mark).then(|| self.text(2))??));
            }
        }
        Some(hunk)
    }

    /// Reads one half of a context hunk: its first line number and its lines. A half without changes has no lines.
    fn half(&mut self, start: &[u8], marks: &[u8]) -> Option<(usize, Vec<MarkedLine<'a>>)> {
        let (first, last, _) = numbers(self.peek(0).strip_prefix(start)?)?;
        let (count, mut lines) = ((last.unwrap_or(first) + 1).saturating_sub(first.max(1)), Vec::new());
        self.at += 1;
        while let [mark, b' ' | b'\t' | b'\n', ..] = *self.peek(0)
            && marks.contains(&mark)
            && lines.len() < count
        {
            lines.push((mark != b' ', self.text(2)?));
        }
        (lines.is_empty() || lines.len() == count).then_some((first, lines))
    }

    fn context(&mut self) -> Option<Hunk<'a>> {
        self.at += 1;
        let ((old_first, old), (new_first, new)) = (self.half(b"*** ", b" -!")?, self.half(b"--- ", b" +!")?);
        let (mut hunk, mut old, mut new) = (Hunk::default(), old.into_iter().peekable(), new.into_iter().peekable());
        loop {
            hunk.lines.push(if let Some((_, text)) = old.next_if(|(is_changed, _)| *is_changed) {
                (Kind::Removed, text)
            } else if let Some((_, text)) = new.next_if(|(is_changed, _)| *is_changed) {
                (Kind::Added, text)
            } else if let Some((_, text)) = old.next().or(new.next()) {
                (Kind::Context, text)
            } else {
                break;
            });
        }
        hunk.starts =
            [(0, old_first), (1, new_first)].map(|(side, first)| first.saturating_sub(hunk.side(side).take(1).count()));
        Some(hunk)
    }
}
