//! `head`. The one in uutils reads ahead on WASI, which would lose the lines in `{ head -n 1; sort; } < file`.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};

use lexopt::Arg::{Long, Short, Value};
use program::{Arguments, Failure, bytes, modes};
use uucore::parser::parse_size::parse_size_u64_max;

use crate::streams::{self, BLOCK, Input};

pub const USAGE: &str = "[-n [-]LINES | -c [-]BYTES] [-qvz] [FILE]...";

/// With this many lines to go, standard input is read a line at a time.
const FEW_LINES: u64 = 64;

struct Amount {
    count: u64,
    in_lines: bool,
    /// Whether `count` says how much to leave off the end.
    all_but: bool,
}

impl Amount {
    fn parse(text: &OsStr, in_lines: bool) -> Result<Self, Failure> {
        let text = text.to_string_lossy();
        let text = text.trim_start();
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        // The size parser would take a leading zero to mean octal.
        let zeros = digits.as_bytes().windows(2).take_while(|pair| pair[0] == b'0' && pair[1].is_ascii_digit()).count();
        let unit = if in_lines { "lines" } else { "bytes" };
        let count = parse_size_u64_max(&digits[zeros..]).ok().filter(|_| !digits.starts_with("0x"));
        let count = count.ok_or_else(|| Failure::new(1, format_args!("invalid number of {unit}: '{text}'")))?;
        Ok(Self { count, in_lines, all_but: text.starts_with('-') })
    }
}

pub fn main(mut arguments: Arguments) -> Result<u8, Failure> {
    expand_short_form(&mut arguments);
    let mut amount = Amount { count: 10, in_lines: true, all_but: false };
    let (mut headers, mut delimiter, mut names) = (None, b'\n', Vec::new());
    let mut parser = crate::option_parser(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('n') | Long("lines") => amount = Amount::parse(&parser.value()?, true)?,
            Short('c') | Long("bytes") => amount = Amount::parse(&parser.value()?, false)?,
            Short('q') | Long("quiet" | "silent") => headers = Some(false),
            Short('v') | Long("verbose") => headers = Some(true),
            Short('z') | Long("zero-terminated") => delimiter = 0,
            Value(name) => names.push(name),
            other => return Err(other.unexpected().into()),
        }
    }
    if names.is_empty() {
        names.push("-".into());
    }
    let (mut output, mut code, mut gap) = (streams::output(), 0, "");
    for name in &names {
        let copied = Input::open(name).and_then(|mut input| {
            if headers.unwrap_or(names.len() > 1) {
                let shown = if name == "-" { b"standard input" } else { bytes(name) };
                output.write_all(&[gap.as_bytes(), b"==> ", shown, b" <==\n"].concat())?;
                gap = "\n";
            }
            let copy = if amount.all_but { copy_all_but } else { copy_first };
            copy(&mut input, &mut output, &amount, delimiter).map_err(|error| Failure::at(name, &error))
        });
        output.flush()?;
        if let Err(failure) = copied {
            eprintln!("head: {}", failure.message);
            code = 1;
        }
    }
    Ok(code)
}

/// Rewrites a first argument such as `-5` or `-20c` as ordinary options.
fn expand_short_form(arguments: &mut Arguments) {
    let Some(form) = arguments.first().and_then(|first| first.to_str()?.strip_prefix('-')) else { return };
    let (digits, letters) = form.split_at(form.bytes().take_while(u8::is_ascii_digit).count());
    if digits.is_empty() {
        return;
    }
    let (mut count, mut flags) = (format!("-n{digits}"), Vec::new());
    for letter in letters.chars() {
        match letter {
            'c' => count = format!("-c{digits}"),
            'b' | 'k' | 'm' => count = format!("-c{digits}{letter}"),
            'l' => count = format!("-n{digits}"),
            _ => flags.push(format!("-{letter}")),
        }
    }
    arguments.splice(..1, flags.into_iter().chain([count]).map(OsString::from));
}

fn copy_first(input: &mut Input, output: &mut streams::Output, amount: &Amount, delimiter: u8) -> io::Result<()> {
    let (mut buffer, mut left) = (vec![0; BLOCK], amount.count);
    while left > 0 {
        let mut length = match input {
            Input::Standard(channel) if amount.in_lines && left <= FEW_LINES => {
                let line = program::jobs::Channel::read(channel, BLOCK as u32, Some(delimiter), None);
                let line = line.map_err(modes::error)?;
                buffer[..line.len()].copy_from_slice(&line);
                line.len()
            }
            Input::File(file) if amount.in_lines => file.read(&mut buffer)?,
            // A line has at least one byte, so this cannot read past the last line that is wanted.
            _ => input.read(&mut buffer[..left.min(BLOCK as u64) as usize])?,
        };
        if length == 0 {
            break;
        }
        if amount.in_lines {
            let found = memchr::memchr_iter(delimiter, &buffer[..length]).count() as u64;
            if found >= left {
                length = memchr::memchr_iter(delimiter, &buffer).nth(left as usize - 1).map_or(length, |end| end + 1);
            }
            left -= found.min(left);
        } else {
            left -= length as u64;
        }
        output.write_all(&buffer[..length])?;
    }
    Ok(())
}

fn copy_all_but(input: &mut Input, output: &mut streams::Output, amount: &Amount, delimiter: u8) -> io::Result<()> {
    let measure =
        |block: &[u8]| if amount.in_lines { memchr::memchr_iter(delimiter, block).count() } else { block.len() };
    let (mut held, mut held_count) = (VecDeque::<(Vec<u8>, u64)>::new(), 0);
    loop {
        let mut block = vec![0; BLOCK];
        let length = streams::fill(input, &mut block)?;
        block.truncate(length);
        let count = measure(&block) as u64;
        held_count += count;
        held.push_back((block, count));
        while let Some((block, count)) = held.pop_front_if(|(_, count)| held_count - *count > amount.count) {
            output.write_all(&block)?;
            held_count -= count;
        }
        if length < BLOCK {
            break;
        }
    }
    let last_byte = held.iter().rev().find_map(|(block, _)| block.last());
    let unfinished_line = amount.in_lines && last_byte.is_some_and(|&last| last != delimiter);
    let mut left = (held_count + u64::from(unfinished_line)).saturating_sub(amount.count);
    for (block, count) in held {
        let length = match left {
            0 => break,
            _ if left > count => block.len(),
            _ if amount.in_lines => {
                memchr::memchr_iter(delimiter, &block).nth(left as usize - 1).map_or(0, |end| end + 1)
            }
            _ => left as usize,
        };
        output.write_all(&block[..length])?;
        left = left.saturating_sub(count);
    }
    Ok(())
}
