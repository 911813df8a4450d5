//! Prints changes in the normal, ed, unified and context formats.

use std::io::{self, Write};
use std::ops::Range;

use super::changes::{Change, Comparison};
use super::options::{Options, Style};
use crate::Output;

// GNU diff's default colours, as the terminal's codes.
const PLAIN: &str = "";
const TITLE: &str = "1";
const NUMBERS: &str = "36";
const SIDES: [&str; 2] = ["31", "32"];

/// The most bytes of a section's heading that are shown.
const HEADING_BYTES: usize = 40;

pub struct Printer<'a> {
    pub comparison: &'a Comparison<'a>,
    pub options: &'a Options,
    pub output: &'a mut Output,
}

/// A range as its first and last line numbers. An empty one is given by the line before it.
fn span(range: &Range<usize>) -> String {
    if range.len() > 1 { format!("{},{}", range.start + 1, range.end) } else { range.end.to_string() }
}

/// A range as its first line number and its length.
pub fn counted_span(range: &Range<usize>) -> String {
    match range.len() {
        0 => format!("{},0", range.start),
        1 => range.end.to_string(),
        length => format!("{},{length}", range.start + 1),
    }
}

fn letter(change: &Change) -> char {
    match change.ranges.each_ref().map(Range::is_empty) {
        [true, _] => 'a',
        [_, true] => 'd',
        _ => 'c',
    }
}

impl Printer<'_> {
    fn paint(&mut self, colour: &str, parts: [&[u8]; 2]) -> io::Result<()> {
        let has_colour = self.options.has_colour && colour != PLAIN;
        if has_colour {
            write!(self.output, "\x1b[{colour}m")?;
        }
        parts.iter().try_for_each(|part| self.output.write_all(part))?;
        self.output.write_all(if has_colour { b"\x1b[0m" } else { b"" })
    }

    fn lines(&mut self, mark: &str, colour: &str, side: usize, range: Range<usize>) -> io::Result<()> {
        for line in &self.comparison.lines[side][range] {
            let text = line.strip_suffix(b"\n");
            self.paint(colour, [mark.as_bytes(), text.unwrap_or(line)])?;
            self.output.write_all(if text.is_some() { b"\n" } else { b"\n\\ No newline at end of file\n" })?;
        }
        Ok(())
    }

    pub fn normal(&mut self) -> io::Result<()> {
        for change in self.comparison.shown() {
            let [old, new] = change.ranges.clone();
            self.paint(NUMBERS, [format!("{}{}{}", span(&old), letter(change), span(&new)).as_bytes(), b""])?;
            writeln!(self.output)?;
            self.lines("< ", SIDES[0], 0, old)?;
            if letter(change) == 'c' {
                writeln!(self.output, "---")?;
            }
            self.lines("> ", SIDES[1], 1, new)?;
        }
        Ok(())
    }

    pub fn ed(&mut self) -> io::Result<()> {
        if self.comparison.lines.iter().filter_map(|lines| lines.last()).any(|last| !last.ends_with(b"\n")) {
            return Err(io::Error::other("an ed script cannot express a missing newline at the end of a file"));
        }
        for change in self.comparison.shown().rev() {
            writeln!(self.output, "{}{}", span(&change.ranges[0]), letter(change))?;
            let mut is_inserting = letter(change) != 'd';
            for line in &self.comparison.lines[1][change.ranges[1].clone()] {
                if !is_inserting {
                    writeln!(self.output, "a")?;
                }
                // A lone dot would end the insertion, so it is doubled and then edited.
                is_inserting = *line != b".\n";
                self.output.write_all(if is_inserting { line } else { b"..\n.\ns/.//\n" })?;
            }
            if is_inserting {
                writeln!(self.output, ".")?;
            }
        }
        Ok(())
    }

    pub fn with_context(&mut self, titles: [Vec<u8>; 2]) -> io::Result<()> {
        let (comparison, context, is_unified) =
            (self.comparison, self.options.context, self.options.style == Style::Unified);
        for (mark, title) in if is_unified { ["--- ", "+++ "] } else { ["*** ", "--- "] }.iter().zip(titles) {
            self.paint(TITLE, [mark.as_bytes(), &title])?;
            writeln!(self.output)?;
        }
        let is_near = |earlier: &Change, later: &Change| {
            later.ranges[0].start - earlier.ranges[0].end < if later.is_ignored { context } else { 2 * context + 1 }
        };
        let (mut heading, mut searched) = (Vec::new(), 0);
        for hunk in comparison.changes.chunk_by(is_near).filter(|hunk| hunk.iter().any(|change| !change.is_ignored)) {
            let ranges = [0, 1].map(|side| {
                let (start, end) = (hunk[0].ranges[side].start, hunk[hunk.len() - 1].ranges[side].end);
                start.saturating_sub(context)..comparison.lines[side].len().min(end + context)
            });
            heading = self.heading(searched..ranges[0].start).unwrap_or(heading);
            searched = ranges[0].start;
            if is_unified { self.unified(hunk, ranges, &heading)? } else { self.context(hunk, ranges, &heading)? }
        }
        Ok(())
    }

    /// The last heading among these old lines, after a space.
    fn heading(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let regex = self.options.headings.as_ref()?;
        let mut lines = self.comparison.lines[0][range].iter().map(|line| line.strip_suffix(b"\n").unwrap_or(line));
        let line = lines.rfind(|line| regex.is_match(line))?.trim_ascii_start();
        Some([b" ", line[..line.len().min(HEADING_BYTES)].trim_ascii_end()].concat())
    }

    fn unified(&mut self, hunk: &[Change], [old, new]: [Range<usize>; 2], heading: &[u8]) -> io::Result<()> {
        self.paint(NUMBERS, [format!("@@ -{} +{} @@", counted_span(&old), counted_span(&new)).as_bytes(), b""])?;
        self.output.write_all(&[heading, b"\n"].concat())?;
        let mut at = old.start;
        for Change { ranges: [removed, added], .. } in hunk {
            self.lines(" ", PLAIN, 0, at..removed.start)?;
            self.lines("-", SIDES[0], 0, removed.clone())?;
            self.lines("+", SIDES[1], 1, added.clone())?;
            at = removed.end;
        }
        self.lines(" ", PLAIN, 0, at..old.end)
    }

    fn context(&mut self, hunk: &[Change], ranges: [Range<usize>; 2], heading: &[u8]) -> io::Result<()> {
        self.output.write_all(&[b"***************", heading, b"\n"].concat())?;
        for (side, (start, end, lone_mark)) in [("***", "****", "- "), ("---", "----", "+ ")].into_iter().enumerate() {
            writeln!(self.output, "{start} {} {end}", span(&ranges[side]))?;
            if hunk.iter().all(|change| change.ranges[side].is_empty()) {
                continue;
            }
            let mut at = ranges[side].start;
            for change in hunk {
                let range = change.ranges[side].clone();
                self.lines("  ", PLAIN, side, at..range.start)?;
                at = range.end;
                self.lines(if letter(change) == 'c' { "! " } else { lone_mark }, PLAIN, side, range)?;
            }
            self.lines("  ", PLAIN, side, at..ranges[side].end)?;
        }
        Ok(())
    }
}
