//! `nl`. The one in uutils indents a line without a number wrongly, unless the separator is one character.

use std::io::{self, BufRead, BufReader, Write};

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;
use posix_regex::{Options, Regex};
use program::{Arguments, Failure};

use crate::streams::{self, Output};

pub const USAGE: &str = "[-bhf STYLE] [-d CC] [-ilvw NUMBER] [-n ln|rn|rz] [-p] [-s SEPARATOR] [FILE]...";

const FOOTER: usize = 0;
const BODY: usize = 1;
const HEADER: usize = 2;

/// Which lines get a number.
enum Style {
    All,
    NotEmpty,
    None,
    Matching(Box<Regex>),
}

struct Numbering {
    /// For each section. A line of one delimiter starts the footer, of two the body, and of three the header.
    styles: [Style; 3],
    delimiter: Vec<u8>,
    separator: Vec<u8>,
    format: String,
    width: usize,
    first: i64,
    step: i64,
    /// How many empty lines in a row count as one, when all lines are numbered.
    empty_lines_joined: u64,
    restarts: bool,
}

#[derive(Default)]
struct Place {
    section: usize,
    /// The next number, unless it has overflowed.
    number: Option<i64>,
    empty_lines: u64,
}

pub fn main(arguments: Arguments) -> Result<u8, Failure> {
    let mut numbering = Numbering {
        styles: [Style::None, Style::NotEmpty, Style::None],
        delimiter: br"\:".to_vec(),
        separator: b"\t".to_vec(),
        format: "rn".to_owned(),
        width: 6,
        first: 1,
        step: 1,
        empty_lines_joined: 1,
        restarts: true,
    };
    let (mut parser, mut names) = (crate::option_parser(arguments), Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Short('b') | Long("body-numbering") => numbering.styles[BODY] = style(&mut parser)?,
            Short('f') | Long("footer-numbering") => numbering.styles[FOOTER] = style(&mut parser)?,
            Short('h') | Long("header-numbering") => numbering.styles[HEADER] = style(&mut parser)?,
            Short('d') | Long("section-delimiter") => numbering.delimiter = parser.value()?.into_encoded_bytes(),
            Short('i') | Long("line-increment") => numbering.step = parser.value()?.parse()?,
            Short('l') | Long("join-blank-lines") => numbering.empty_lines_joined = parser.value()?.parse()?,
            Short('n') | Long("number-format") => numbering.format = parser.value()?.string()?,
            Short('p') | Long("no-renumber") => numbering.restarts = false,
            Short('s') | Long("number-separator") => numbering.separator = parser.value()?.into_encoded_bytes(),
            Short('v') | Long("starting-line-number") => numbering.first = parser.value()?.parse()?,
            Short('w') | Long("number-width") => {
                numbering.width = parser.value()?.parse::<std::num::NonZeroU16>()?.get().into();
            }
            Value(name) => names.push(name),
            other => return Err(other.unexpected().into()),
        }
    }
    if !matches!(&*numbering.format, "ln" | "rn" | "rz") {
        return Err(Failure::new(1, format_args!("invalid line numbering format: '{}'", numbering.format)));
    }
    if numbering.delimiter.len() == 1 {
        numbering.delimiter.push(b':');
    }
    let mut place = Place { section: BODY, number: Some(numbering.first), ..Place::default() };
    streams::each_input("nl", &names, &mut streams::output(), |_, input, output| {
        BufReader::new(input).split(b'\n').try_for_each(|line| numbering.write(&line?, &mut place, output))
    })
}

fn style(parser: &mut lexopt::Parser) -> Result<Style, Failure> {
    Ok(match &parser.value()?.into_encoded_bytes()[..] {
        b"a" => Style::All,
        b"t" => Style::NotEmpty,
        b"n" => Style::None,
        [b'p', pattern @ ..] => {
            let regex = Regex::new(pattern, Options { is_utf8: posix_regex::is_utf8_locale(), ..Options::default() });
            Style::Matching(Box::new(regex.map_err(|error| Failure::new(1, error))?))
        }
        other => return Err(Failure::new(1, format_args!("invalid numbering style: '{}'", other.escape_ascii()))),
    })
}

impl Numbering {
    fn write(&self, line: &[u8], place: &mut Place, output: &mut Output) -> io::Result<()> {
        let count = line.len().checked_div(self.delimiter.len()).unwrap_or(0);
        if (1..=3).contains(&count) && line.chunks(self.delimiter.len()).all(|part| part == self.delimiter) {
            place.section = count - 1;
            place.number = if self.restarts { Some(self.first) } else { place.number };
            return output.write_all(b"\n");
        }
        let is_numbered = match &self.styles[place.section] {
            Style::All => {
                place.empty_lines += 1;
                !line.is_empty() || place.empty_lines >= self.empty_lines_joined
            }
            Style::NotEmpty => !line.is_empty(),
            Style::None => false,
            Style::Matching(regex) => regex.is_match(line),
        };
        let width = self.width;
        if is_numbered {
            let number = place.number.ok_or_else(|| io::Error::other("line number overflow"))?;
            (place.number, place.empty_lines) = (number.checked_add(self.step), 0);
            match &*self.format {
                "ln" => write!(output, "{number:<width$}"),
                "rz" => write!(output, "{number:0width$}"),
                _ => write!(output, "{number:>width$}"),
            }?;
            output.write_all(&self.separator)?;
        } else {
            output.write_all(&b" ".repeat(width + self.separator.len()))?;
        }
        output.write_all(line)?;
        output.write_all(b"\n")
    }
}
