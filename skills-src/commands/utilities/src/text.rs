//! The simplest filters: `less`, `rev` and `strings`.

use std::io::{self, BufRead, Write};

use lexopt::Parser;
use lexopt::prelude::*;
use program::{Failure, bytes};

use crate::{Outcome, Output, input};

/// With no terminal, `less` copies its files, and its options for the screen have no effect.
pub fn less(mut parser: Parser, output: &mut Output) -> Outcome {
    let mut files = Vec::new();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('E' | 'e' | 'F' | 'I' | 'i' | 'K' | 'M' | 'm' | 'N' | 'n' | 'R' | 'r' | 'S' | 'X') => {}
            Value(file) => files.push(file),
            _ => return Err(argument.unexpected().into()),
        }
    }
    Ok(input::for_each("less", &files, |_, input| {
        input::for_each_piece(input, |piece| output.write_all(piece).and_then(|()| output.flush()))
    }))
}

pub fn rev(mut parser: Parser, output: &mut Output) -> Outcome {
    let mut files = Vec::new();
    while let Some(argument) = parser.next()? {
        let Value(file) = argument else { return Err(argument.unexpected().into()) };
        files.push(file);
    }
    Ok(input::for_each("rev", &files, |_, input| {
        let mut line = String::new();
        while input.read_line(&mut line)? > 0 {
            let (text, end) = line.split_at(line.trim_end_matches('\n').len());
            write!(output, "{}{end}", text.chars().rev().collect::<String>())?;
            line.clear();
            if input.buffer().is_empty() {
                output.flush()?;
            }
        }
        Ok(())
    }))
}

pub fn strings(mut parser: Parser, output: &mut Output) -> Outcome {
    let (mut files, mut shortest, mut radix, mut shows_file) = (Vec::new(), 4, None, false);
    while let Some(argument) = parser.next()? {
        match argument {
            // The whole file is scanned in any case.
            Short('a') | Long("all") => {}
            Short('n') | Long("bytes") => shortest = parser.value()?.parse()?,
            Short(digit @ '1'..='9') => {
                shortest = std::ffi::OsString::from_iter(
                    [digit.to_string().into()].into_iter().chain(parser.optional_value()),
                )
                .parse()?;
            }
            Short('t') | Long("radix") => radix = Some(parser.value()?.parse::<char>()?),
            Short('f') | Long("print-file-name") => shows_file = true,
            Value(file) => files.push(file),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if shortest == 0 || radix.is_some_and(|radix| !"dox".contains(radix)) {
        return Err(Failure::new(1, "the length must be at least 1, and the radix one of d, o and x"));
    }
    Ok(input::for_each("strings", &files, |file, input| {
        // Once a run is long enough it is printed as it goes, so only its start is held.
        let (mut start, mut length, mut offset) = (Vec::new(), 0_u64, 0_u64);
        let mut scan = |byte: u8| -> io::Result<()> {
            offset += 1;
            if !matches!(byte, b'\t' | b' '..=b'~') {
                start.clear();
                return if std::mem::take(&mut length) >= shortest { writeln!(output) } else { Ok(()) };
            }
            length += 1;
            if length > shortest {
                return output.write_all(&[byte]);
            }
            start.push(byte);
            if length < shortest {
                return Ok(());
            }
            if shows_file {
                output.write_all(&[if file == "-" { b"{standard input}" } else { bytes(file) }, b": "].concat())?;
            }
            match radix {
                Some('d') => write!(output, "{:7} ", offset - length)?,
                Some('o') => write!(output, "{:7o} ", offset - length)?,
                Some(_) => write!(output, "{:7x} ", offset - length)?,
                None => {}
            }
            output.write_all(&start)
        };
        input::for_each_piece(input, |piece| piece.iter().copied().try_for_each(&mut scan))?;
        scan(0)
    }))
}
