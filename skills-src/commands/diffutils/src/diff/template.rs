//! Prints both files in formats that the user gives, such as `--new-line-format='%L'`.

use std::io::{self, Write};
use std::ops::Range;

use program::Failure;

use super::changes::Comparison;
use crate::Output;

const OLD: usize = 0;
const NEW: usize = 1;
const UNCHANGED: usize = 2;
const CHANGED: usize = 3;

#[derive(Clone, Copy)]
enum Piece {
    Byte(u8),
    Line,
    LineWithoutBreak,
    LineNumber,
    /// A group's old, new or unchanged lines.
    Lines(usize),
}

#[derive(Default)]
pub struct Templates {
    lines: [Option<Vec<Piece>>; 3],
    groups: [Option<Vec<Piece>>; 4],
}

impl Templates {
    pub fn set(&mut self, option: &str, format: &[u8]) -> Result<(), Failure> {
        let (kind, rest) = option.split_once('-').unwrap_or_default();
        match (["old", "new", "unchanged", "changed"].iter().position(|&known| known == kind), rest) {
            _ if option == "line-format" => self.lines.fill(Some(parse(format, false)?)),
            (Some(kind @ ..CHANGED), "line-format") => self.lines[kind] = Some(parse(format, false)?),
            (Some(kind), "group-format") => self.groups[kind] = Some(parse(format, true)?),
            _ => return Err(lexopt::Error::UnexpectedOption(format!("--{option}")).into()),
        }
        Ok(())
    }

    fn group(&self, kind: usize) -> Vec<Piece> {
        match (&self.groups[kind], &self.groups[CHANGED], kind) {
            (Some(pieces), ..) | (_, Some(pieces), OLD | NEW) => pieces.clone(),
            (.., CHANGED) => [self.group(OLD), self.group(NEW)].concat(),
            _ => vec![Piece::Lines(kind)],
        }
    }

    pub fn print(&self, comparison: &Comparison, output: &mut Output) -> io::Result<()> {
        for (ranges, is_changed) in comparison.stretches() {
            let kind = match ranges.each_ref().map(Range::is_empty) {
                _ if !is_changed => UNCHANGED,
                [_, true] => OLD,
                [true, _] => NEW,
                _ => CHANGED,
            };
            for piece in self.group(kind) {
                if let Piece::Byte(byte) = piece {
                    output.write_all(&[byte])?;
                } else if let Piece::Lines(kind) = piece {
                    let side = usize::from(kind == NEW);
                    for index in ranges[side].clone() {
                        self.print_line(kind, comparison.lines[side][index], index + 1, output)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn print_line(&self, kind: usize, line: &[u8], number: usize, output: &mut Output) -> io::Result<()> {
        let pieces = self.lines[kind].as_deref().unwrap_or(&[Piece::LineWithoutBreak, Piece::Byte(b'\n')]);
        pieces.iter().try_for_each(|piece| match piece {
            Piece::Byte(byte) => output.write_all(&[*byte]),
            Piece::Line => output.write_all(line),
            Piece::LineWithoutBreak => output.write_all(line.strip_suffix(b"\n").unwrap_or(line)),
            Piece::LineNumber => write!(output, "{number}"),
            Piece::Lines(_) => Ok(()),
        })
    }
}

fn parse(mut format: &[u8], is_group: bool) -> Result<Vec<Piece>, Failure> {
    let mut pieces = Vec::new();
    loop {
        let (piece, length) = match (format, is_group) {
            ([], _) => return Ok(pieces),
            ([b'%', b'%', ..], _) => (Piece::Byte(b'%'), 2),
            ([b'%', b'L', ..], false) => (Piece::Line, 2),
            ([b'%', b'l', ..], false) => (Piece::LineWithoutBreak, 2),
            ([b'%', b'd', b'n', ..], false) => (Piece::LineNumber, 3),
            ([b'%', b'<', ..], true) => (Piece::Lines(OLD), 2),
            ([b'%', b'>', ..], true) => (Piece::Lines(NEW), 2),
            ([b'%', b'=', ..], true) => (Piece::Lines(UNCHANGED), 2),
            ([b'%', ..], _) => {
                return Err(Failure::unavailable(format_args!("the format '{}'", format.escape_ascii())));
            }
            ([byte, ..], _) => (Piece::Byte(*byte), 1),
        };
        pieces.push(piece);
        format = &format[length..];
    }
}
