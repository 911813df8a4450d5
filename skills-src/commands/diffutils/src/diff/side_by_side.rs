//! Prints two files in two columns, with a mark between the lines that differ.

use std::io::{self, Write};

use unicode_width::UnicodeWidthChar;

use super::changes::Comparison;
use super::options::Options;
use crate::Output;

const TAB: usize = 8;
const GUTTER: usize = 3;

struct Columns<'a> {
    output: &'a mut Output,
    expands_tabs: bool,
    is_utf8: bool,
    width: usize,
    /// Where the right column starts. With tabs, that is on a tab stop.
    right_start: usize,
}

pub fn print(comparison: &Comparison, options: &Options, output: &mut Output) -> io::Result<()> {
    let unit = if options.expands_tabs { 1 } else { TAB };
    let middle = (options.width + unit + GUTTER) / (2 * unit) * unit;
    let width = middle.saturating_sub(GUTTER).min(options.width.saturating_sub(middle));
    let right_start = if width > 0 { middle } else { options.width };
    let is_utf8 = posix_regex::is_utf8_locale();
    let mut columns = Columns { output, expands_tabs: options.expands_tabs, is_utf8, width, right_start };
    for (ranges, is_changed) in comparison.stretches() {
        let [old, new] = [0, 1].map(|side| &comparison.lines[side][ranges[side].clone()]);
        for row in 0..old.len().max(new.len()) {
            match (old.get(row).copied(), new.get(row).copied(), is_changed) {
                (_, _, false) if options.hides_common_lines => {}
                (None, right, _) => columns.row(None, if is_changed { b'>' } else { b')' }, right)?,
                (left, None, _) => columns.row(left, if is_changed { b'<' } else { b'(' }, None)?,
                (left, _, false) if options.shows_common_lines_once => columns.row(left, b'(', None)?,
                (left, right, _) => columns.row(left, if is_changed { b'|' } else { b' ' }, right)?,
            }
        }
    }
    Ok(())
}

impl Columns<'_> {
    fn row(&mut self, left: Option<&[u8]>, mark: u8, right: Option<&[u8]>) -> io::Result<()> {
        let ends = [left, right].map(|line| line.is_some_and(|line| line.ends_with(b"\n")));
        let mut column = self.cell(left.unwrap_or_default(), 0)?;
        if mark != b' ' {
            column = self.pad(column, (self.width + self.right_start - 1) / 2)? + 1;
            self.output.write_all(&[match (mark, ends) {
                (b'|', [true, false]) => b'/',
                (b'|', [false, true]) => b'\\',
                _ => mark,
            }])?;
        }
        if let Some(right) = right.filter(|line| *line != b"\n") {
            self.pad(column, self.right_start)?;
            self.cell(right, self.right_start)?;
        }
        if ends.contains(&true) { writeln!(self.output) } else { Ok(()) }
    }

    fn pad(&mut self, from: usize, to: usize) -> io::Result<usize> {
        let tabs = if self.expands_tabs { 0 } else { (to / TAB).saturating_sub(from / TAB) };
        let spaces = if tabs > 0 { to % TAB } else { to.saturating_sub(from) };
        write!(self.output, "{}{:spaces$}", "\t".repeat(tabs), "").map(|()| to)
    }

    /// Prints as much of a line as fits in a column. Returns the width that it took.
    fn cell(&mut self, line: &[u8], indent: usize) -> io::Result<usize> {
        // The width of all that has been read, and of the part of it that was printed.
        let (mut read, mut shown) = (0, 0);
        for chunk in line.strip_suffix(b"\n").unwrap_or(line).utf8_chunks() {
            for character in chunk.valid().chars() {
                let width = character.width().filter(|_| self.is_utf8 || character.is_ascii());
                match (character, width) {
                    ('\t', _) => {
                        let stop = (read / TAB + 1) * TAB;
                        if read == shown && (self.expands_tabs || stop < self.width) {
                            shown = self.pad(shown, stop.min(self.width))?;
                        }
                        read = stop;
                    }
                    ('\r', _) => {
                        self.output.write_all(b"\r")?;
                        self.pad(0, indent)?;
                        (read, shown) = (0, 0);
                    }
                    (_, Some(width)) => {
                        read += width;
                        if read <= self.width {
                            shown = read;
                            write!(self.output, "{character}")?;
                        }
                    }
                    (_, None) if read < self.width => write!(self.output, "{character}")?,
                    (_, None) => {}
                }
            }
            if read < self.width {
                self.output.write_all(chunk.invalid())?;
            }
        }
        Ok(shown)
    }
}
