//! `cat`. The one in uutils refuses, on WASI, a path that names a pipe or a device.

use std::io::{self, Read, Write};

use file_status::{Kind, root};
use lexopt::Arg::{Long, Short, Value};
use program::{Arguments, Failure};

use crate::streams::{self, BLOCK, Output};

pub const USAGE: &str = "[-AbeEnstTuv] [FILE]...";

#[derive(Default, PartialEq)]
struct Marks {
    numbers: bool,
    skips_blanks: bool,
    squeezes: bool,
    ends: bool,
    tabs: bool,
    controls: bool,
}

/// The place in the output, which carries over from one file to the next.
#[derive(Default)]
struct Position {
    number: u64,
    in_line: bool,
    after_blank: bool,
    /// Whether a carriage return is held back, to be shown as `^M` if the line ends after it.
    holds_return: bool,
}

pub fn main(arguments: Arguments) -> Result<u8, Failure> {
    let (mut marks, mut names) = (Marks::default(), Vec::new());
    let mut parser = crate::option_parser(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('A') | Long("show-all") => (marks.controls, marks.ends, marks.tabs) = (true, true, true),
            Short('b') | Long("number-nonblank") => (marks.numbers, marks.skips_blanks) = (true, true),
            Short('e') => (marks.controls, marks.ends) = (true, true),
            Short('E') | Long("show-ends") => marks.ends = true,
            Short('n') | Long("number") => marks.numbers = true,
            Short('s') | Long("squeeze-blank") => marks.squeezes = true,
            Short('t') => (marks.controls, marks.tabs) = (true, true),
            Short('T') | Long("show-tabs") => marks.tabs = true,
            // What is read is always written at once.
            Short('u') => {}
            Short('v') | Long("show-nonprinting") => marks.controls = true,
            Value(name) => names.push(name),
            other => return Err(other.unexpected().into()),
        }
    }
    let (mut output, mut position, mut buffer) = (streams::output(), Position::default(), vec![0; BLOCK]);
    let writes_to_file = root::status("/dev/stdout", true).is_ok_and(|status| status.kind == Kind::File);
    let own_file = writes_to_file.then(|| root::inode("/dev/stdout", true)).transpose()?;
    let code = streams::each_input("cat", &names, &mut output, |name, input, output| {
        // Such a copy would never reach the end.
        if own_file.is_some()
            && root::inode(streams::path(name)?, true).ok() == own_file
            && streams::status(name)?.size > 0
        {
            return Err(io::Error::other("input file is output file"));
        }
        loop {
            match input.read(&mut buffer)? {
                0 => return Ok(()),
                length if marks == Marks::default() => output.write_all(&buffer[..length])?,
                length => position.write_marked(&buffer[..length], &marks, output)?,
            }
            output.flush()?;
        }
    })?;
    if position.holds_return {
        output.write_all(b"\r")?;
    }
    output.flush()?;
    Ok(code)
}

impl Position {
    fn write_marked(&mut self, block: &[u8], marks: &Marks, output: &mut Output) -> io::Result<()> {
        for piece in block.split_inclusive(|&byte| byte == b'\n') {
            if !self.in_line {
                let is_blank = piece == b"\n";
                if std::mem::replace(&mut self.after_blank, is_blank) && is_blank && marks.squeezes {
                    continue;
                }
                if marks.numbers && !(is_blank && marks.skips_blanks) {
                    self.number += 1;
                    write!(output, "{:6}\t", self.number)?;
                }
            }
            self.in_line = !piece.ends_with(b"\n");
            if marks.ends || marks.tabs || marks.controls {
                piece.iter().try_for_each(|&byte| self.write_byte(byte, marks, output))?;
            } else {
                output.write_all(piece)?;
            }
        }
        Ok(())
    }

    fn write_byte(&mut self, byte: u8, marks: &Marks, output: &mut Output) -> io::Result<()> {
        if std::mem::take(&mut self.holds_return) {
            output.write_all(if byte == b'\n' { b"^M" } else { b"\r" })?;
        }
        match byte {
            b'\n' if marks.ends => output.write_all(b"$\n"),
            b'\t' if marks.tabs => output.write_all(b"^I"),
            b'\n' | b'\t' => output.write_all(&[byte]),
            _ if marks.controls => {
                let (prefix, low) = (if byte.is_ascii() { "" } else { "M-" }, byte & 0x7f);
                output.write_all(prefix.as_bytes())?;
                if low.is_ascii_control() { output.write_all(&[b'^', low ^ 0x40]) } else { output.write_all(&[low]) }
            }
            b'\r' if marks.ends => {
                self.holds_return = true;
                Ok(())
            }
            _ => output.write_all(&[byte]),
        }
    }
}
