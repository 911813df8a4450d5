//! cmp: compares two files byte by byte.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;

use lexopt::prelude::*;
use program::{Arguments, Failure};

use crate::{Output, trouble};

#[derive(Default)]
struct Options {
    paths: Vec<PathBuf>,
    skips: [u64; 2],
    limit: u64,
    lists_all: bool,
    shows_bytes: bool,
    is_silent: bool,
}

fn parse(arguments: Arguments) -> Result<Options, Failure> {
    let mut options = Options { limit: i64::MAX as u64, ..Options::default() };
    let mut parser = lexopt::Parser::from_args(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('b' | 'c') | Long("print-bytes") => options.shows_bytes = true,
            Short('l') | Long("verbose") => options.lists_all = true,
            Short('s') | Long("quiet" | "silent") => options.is_silent = true,
            Short('n') | Long("bytes") => options.limit = options.limit.min(size(&parser.value()?.string()?)?),
            Short('i') | Long("ignore-initial") => {
                let value = parser.value()?.string()?;
                let (first, second) = value.split_once(':').unwrap_or((&value, &value));
                options.skips = [size(first)?, size(second)?];
            }
            Value(path) => options.paths.push(path.into()),
            _ => return Err(argument.unexpected().into()),
        }
    }
    match options.paths.len() {
        _ if options.lists_all && options.is_silent => return Err(trouble("options -l and -s are incompatible")),
        0 => return Err(trouble("missing operand")),
        1 => options.paths.push("-".into()),
        5.. => return Err(trouble(format_args!("extra operand '{}'", options.paths[4].display()))),
        _ => {}
    }
    for (skip, operand) in options.skips.iter_mut().zip(options.paths.drain(2..)) {
        *skip = size(&operand.to_string_lossy())?.max(*skip);
    }
    Ok(options)
}

/// Reads a count of bytes, such as `12`, `0x10`, `4K` or `1MB`.
fn size(text: &str) -> Result<u64, Failure> {
    let (rest, radix) =
        text.strip_prefix("0x").map_or((text, if text.starts_with('0') { 8 } else { 10 }), |rest| (rest, 16));
    let (digits, unit) = rest.split_at(rest.find(|digit: char| !digit.is_digit(radix)).unwrap_or(rest.len()));
    let power = unit.get(..1).and_then(|letter| "KMGTPE".find(&letter.replace('k', "K"))).map(|at| at as u32 + 1);
    let factor = match (power, unit.get(1..)) {
        _ if unit.is_empty() => Some(1),
        (Some(power), Some("" | "iB")) => Some(1024u64.pow(power)),
        (Some(power), Some("B")) => Some(1000u64.pow(power)),
        _ => None,
    };
    let size =
        u64::from_str_radix(digits, radix).ok().zip(factor).and_then(|(number, factor)| number.checked_mul(factor));
    size.ok_or_else(|| trouble(format_args!("invalid number of bytes '{text}'")))
}

pub fn run(arguments: Arguments, output: &mut Output) -> Result<u8, Failure> {
    let options = parse(arguments)?;
    if options.paths.iter().all(|path| path.as_os_str() == "-") {
        return Ok(0);
    }
    let open = |side: usize| -> Result<_, Failure> {
        let mut reader = crate::open(&options.paths[side])?;
        io::copy(&mut reader.by_ref().take(options.skips[side]), &mut io::sink())?;
        Ok(reader.take(options.limit))
    };
    let (mut one, mut other) = match open(0).and_then(|one| Ok((one, open(1)?))) {
        Err(_) if options.is_silent => return Ok(crate::TROUBLE),
        opened => opened?,
    };
    let width = if options.lists_all { offset_width(&options) } else { 0 };
    let (mut offset, mut line, mut differs) = (0, 1, false);
    loop {
        let left = one.fill_buf().map_err(|error| Failure::at(&options.paths[0], &error))?;
        let right = other.fill_buf().map_err(|error| Failure::at(&options.paths[1], &error))?;
        let length = left.len().min(right.len());
        if length == 0 {
            if left != right && !options.is_silent {
                output.flush()?;
                let place = if offset == 0 { "which is empty".to_owned() } else { format!("after byte {offset}") };
                eprintln!("cmp: EOF on {} {place}", options.paths[usize::from(right.is_empty())].display());
            }
            return Ok(u8::from(differs || left != right));
        }
        let unequal = if left[..length] == right[..length] { 0 } else { length };
        for at in (0..unequal).filter(|&at| left[at] != right[at]) {
            differs = true;
            let (number, old, new) = (offset + at as u64 + 1, left[at], right[at]);
            if options.lists_all && options.shows_bytes {
                writeln!(output, "{number:width$} {old:3o} {:4} {new:3o} {}", spell(old), spell(new))?;
            } else if options.lists_all {
                writeln!(output, "{number:width$} {old:3o} {new:3o}")?;
            } else {
                if !options.is_silent {
                    let line = line + memchr::memchr_iter(b'\n', &left[..at]).count();
                    report(&options, number, line, [old, new], output)?;
                }
                return Ok(1);
            }
        }
        (offset, line) = (offset + length as u64, line + memchr::memchr_iter(b'\n', &left[..length]).count());
        one.consume(length);
        other.consume(length);
    }
}

fn report(options: &Options, offset: u64, line: usize, [old, new]: [u8; 2], output: &mut Output) -> io::Result<()> {
    let unit = if options.shows_bytes || posix_regex::is_utf8_locale() { "byte" } else { "char" };
    let [one, other] = [0, 1].map(|side| options.paths[side].display());
    write!(output, "{one} {other} differ: {unit} {offset}, line {line}")?;
    if options.shows_bytes {
        write!(output, " is {old:3o} {} {new:3o} {}", spell(old), spell(new))?;
    }
    writeln!(output)
}

/// The digits of the highest offset that can be listed.
fn offset_width(options: &Options) -> usize {
    let length = |(path, skip): (&PathBuf, u64)| {
        Some(path.metadata().ok().filter(|metadata| metadata.is_file())?.len().saturating_sub(skip))
    };
    options.paths.iter().zip(options.skips).filter_map(length).fold(options.limit, u64::min).to_string().len()
}

/// A byte as `cat -v` shows it.
fn spell(byte: u8) -> String {
    match byte {
        0x80.. => format!("M-{}", spell(byte & 0x7F)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("^{}", char::from(byte ^ 64)),
    }
}
