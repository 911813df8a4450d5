//! `hexdump`. Each of its displays is a set of format strings, like those that `-e` takes.

mod format;

use std::io::{self, Read, Write};

use lexopt::Parser;
use lexopt::prelude::*;

use self::format::Format;
use crate::input::{self, c_number};
use crate::{Outcome, Output};

pub fn run(mut parser: Parser, output: &mut Output) -> Outcome {
    let (mut sources, mut files, mut skipped, mut length, mut squeezes) = (Vec::new(), Vec::new(), 0, u64::MAX, true);
    let display = |items: &str| [r#""%07_Ax\n""#.to_owned(), format!(r#""%07_ax" {items} "\n""#)];
    while let Some(argument) = parser.next()? {
        match argument {
            Short('b') | Long("one-byte-octal") => sources.extend(display(r#"16/1 " %03o""#)),
            Short('c') | Long("one-byte-char") => sources.extend(display(r#"16/1 " %3_c""#)),
            Short('d') | Long("two-bytes-decimal") => sources.extend(display(r#"8/2 "   %05u""#)),
            Short('o') | Long("two-bytes-octal") => sources.extend(display(r#"8/2 "  %06o""#)),
            Short('x') | Long("two-bytes-hex") => sources.extend(display(r#"8/2 "    %04x""#)),
            Short('C') | Long("canonical") => sources.extend(
                [r#""%08_Ax\n""#, r#""%08_ax " 8/1 " %02x" " " 8/1 " %02x""#, r#""  |" 16/1 "%_p" "|\n""#]
                    .map(String::from),
            ),
            Short('e') | Long("format") => sources.push(parser.value()?.string()?),
            Short('n') | Long("length") => length = c_number(&parser.value()?.string()?)?,
            Short('s') | Long("skip") => skipped = c_number(&parser.value()?.string()?)?,
            Short('v') | Long("no-squeezing") => squeezes = false,
            Value(file) => files.push(file),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if sources.is_empty() {
        sources.extend(display(r#"8/2 " %04x""#));
    }
    let mut formats = sources.iter().map(|source| Format::parse(source)).collect::<Result<Vec<_>, _>>()?;
    let block_size = formats.iter().map(Format::size).max().unwrap_or(0);
    formats.iter_mut().for_each(|format| format.stretch(block_size));

    let mut input: Box<dyn Read> = Box::new(io::empty());
    for file in files.iter().map(|file| file.as_os_str()).chain(files.is_empty().then_some("-".as_ref())) {
        input = Box::new(input.chain(input::open(file)?));
    }
    let mut address = io::copy(&mut input.by_ref().take(skipped), &mut io::sink())?;
    let (mut input, mut block, mut previous, mut is_squeezing) = (input.take(length), Vec::new(), Vec::new(), false);
    while input::read_block(&mut input, block_size, &mut block)? {
        let repeats = squeezes && block == previous;
        if !repeats {
            formats.iter().try_for_each(|format| format.write(&block, address, output))?;
        } else if !is_squeezing {
            writeln!(output, "*")?;
        }
        (is_squeezing, address) = (repeats, address + block.len() as u64);
        std::mem::swap(&mut block, &mut previous);
    }
    if let Some(closing) = formats.iter().rev().find_map(Format::closing_unit).filter(|_| address > 0) {
        closing.write_once(&[], &mut 0, address, output)?;
    }
    Ok(0)
}
