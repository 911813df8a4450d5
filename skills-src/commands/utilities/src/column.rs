//! `column`, as util-linux has it: a table with `-t`, and otherwise a list that fills the width.

use std::io::{self, BufRead, Write};

use lexopt::Parser;
use lexopt::prelude::*;
use program::Failure;
use unicode_width::UnicodeWidthChar;

use crate::{Outcome, Output, input};

const TAB: usize = 8;

#[derive(Default)]
struct Table {
    /// The characters between the cells of the input. Without them, any run of blanks is.
    separators: Option<String>,
    gap: String,
    names: Vec<String>,
    hides_names: bool,
    right_aligned: Vec<String>,
}

pub fn run(mut parser: Parser, output: &mut Output) -> Outcome {
    let (mut table, mut files) = (Table { gap: "  ".into(), ..Table::default() }, Vec::new());
    let (mut is_table, mut fills_rows, mut keeps_empty_lines) = (false, false, false);
    let mut full_width = std::env::var("COLUMNS").ok().and_then(|width| width.parse().ok()).unwrap_or(80);
    // In `-s=`, the sign is the value.
    parser.set_short_equals(false);
    let list = |text: String| text.split(',').map(String::from).collect();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('t') | Long("table") => is_table = true,
            Short('s') | Long("separator") => table.separators = Some(parser.value()?.string()?),
            Short('o') | Long("output-separator") => table.gap = parser.value()?.string()?,
            Short('N') | Long("table-columns") => table.names = list(parser.value()?.string()?),
            Short('R') | Long("table-right") => table.right_aligned = list(parser.value()?.string()?),
            Short('d') | Long("table-noheadings") => table.hides_names = true,
            Short('L') | Long("keep-empty-lines") => keeps_empty_lines = true,
            Short('x') | Long("fillrows") => fills_rows = true,
            Short('c') | Long("output-width") => full_width = parser.value()?.parse()?,
            Value(file) => files.push(file),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let shapes_table = !table.names.is_empty() || !table.right_aligned.is_empty();
    if (is_table && fills_rows) || (!is_table && shapes_table) {
        return Err(Failure::new(1, "-N and -R need -t, and -x cannot go with it"));
    }
    let mut lines = Vec::new();
    let code = input::for_each("column", &files, |_, input| {
        for line in input.split(b'\n') {
            match line? {
                line if !line.trim_ascii().is_empty() => lines.push(line),
                _ => lines.extend(keeps_empty_lines.then(Vec::new)),
            }
        }
        Ok(())
    });
    if is_table {
        table.write(&lines, output)?
    } else {
        fill(&lines, full_width, fills_rows, output)?
    }
    Ok(code)
}

/// How many places a text takes on the screen. Colour codes take none, and a byte that is not UTF-8 takes one.
fn width(text: &[u8]) -> usize {
    let text = String::from_utf8_lossy(text);
    let visible = text.split("\x1b[").enumerate().map(|(index, piece)| match piece.split_once('m') {
        Some((_, after_code)) if index > 0 => after_code,
        _ => piece,
    });
    visible.flat_map(str::chars).filter_map(UnicodeWidthChar::width).sum()
}

impl Table {
    fn cells<'a>(&self, line: &'a [u8]) -> Vec<&'a [u8]> {
        let Some(separators) = &self.separators else {
            return line.split(|byte| b" \t".contains(byte)).filter(|cell| !cell.is_empty()).collect();
        };
        let (mut cells, mut start) = (Vec::new(), 0);
        for index in 0..line.len() {
            let is_here = |letter: &char| line[index..].starts_with(letter.encode_utf8(&mut [0; 4]).as_bytes());
            if let Some(separator) = separators.chars().find(is_here) {
                cells.push(&line[start..index]);
                start = index + separator.len_utf8();
            }
        }
        cells.push(&line[start..]);
        cells
    }

    fn write(&self, lines: &[Vec<u8>], output: &mut Output) -> Result<(), Failure> {
        let shows_names = !self.names.is_empty() && !self.hides_names && !lines.is_empty();
        let heading = shows_names.then(|| self.names.iter().map(String::as_bytes).collect::<Vec<_>>());
        let rows = || heading.iter().cloned().chain(lines.iter().map(|line| self.cells(line)));
        let mut widths = vec![0; self.names.len()];
        for row in rows() {
            widths.resize(widths.len().max(row.len()), 0);
            widths.iter_mut().zip(row).for_each(|(widest, cell)| *widest = width(cell).max(*widest));
        }
        let mut is_right = vec![false; widths.len()];
        for name in self.right_aligned.iter().filter(|_| !lines.is_empty()) {
            let index = name.parse::<usize>().ok().map(|number| number.wrapping_sub(1));
            let index = index.or(self.names.iter().position(|own| own == name));
            *index
                .and_then(|index| is_right.get_mut(index))
                .ok_or(Failure::new(1, format!("undefined column '{name}'")))? = true;
        }
        for row in rows() {
            for (index, widest) in widths.iter().enumerate() {
                let (cell, is_last) = (row.get(index).copied().unwrap_or_default(), index + 1 == widths.len());
                let padding = widest - width(cell);
                let before = if is_right[index] && !(is_last && cell.is_empty()) { padding } else { 0 };
                write!(output, "{:before$}", "")?;
                output.write_all(cell)?;
                if !is_last {
                    write!(output, "{}{}", " ".repeat(padding - before), self.gap)?;
                }
            }
            writeln!(output)?;
        }
        Ok(())
    }
}

fn fill(entries: &[Vec<u8>], full_width: usize, fills_rows: bool, output: &mut Output) -> io::Result<()> {
    let tabs = entries.iter().map(|entry| width(entry)).max().unwrap_or(0) / TAB + 1;
    let columns = (full_width / (tabs * TAB)).max(1);
    let rows = entries.len().div_ceil(columns);
    for row in 0..rows {
        let place = |column| if fills_rows { row * columns + column } else { column * rows + row };
        let mut padding = 0;
        for entry in (0..columns).filter_map(|column| entries.get(place(column))) {
            output.write_all(&[&b"\t".repeat(padding), entry.as_slice()].concat())?;
            padding = tabs - width(entry) / TAB;
        }
        writeln!(output)?;
    }
    Ok(())
}
