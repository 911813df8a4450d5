//! `head`. The one in uutils reads ahead on WASI, which would lose the lines in `{ head -n 1; sort; } < file`.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, Read, Write};

use lexopt::Arg::{Long, Short, Value};
use program::{Arguments, Failure, modes};

use crate::excerpt::{Amount, Headers};
use crate::streams::{self, BLOCK, Input};

pub const USAGE: &str = "[-n [-]LINES | -c [-]BYTES] [-qvz] [FILE]...";

/// With this many lines to go, standard input is read a line at a time.
const FEW_LINES: u64 = 64;

pub fn main(mut arguments: Arguments) -> Result<u8, Failure> {
    expand_short_form(&mut arguments);
    let mut amount = Amount::DEFAULT;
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
    let mut headers = Headers::new(headers, names.len());
    streams::each_input("head", &names, &mut streams::output(), |name, input, output| {
        headers.write(name, output)?;
        let copy = if amount.sign == Some('-') { copy_all_but } else { copy_first };
        copy(input, output, &amount, delimiter)
    })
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
        let length = match input {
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
        let wanted = &buffer[..amount.length_of_first(left, &buffer[..length], delimiter)];
        left -= amount.measure(wanted, delimiter);
        output.write_all(wanted)?;
    }
    Ok(())
}

fn copy_all_but(input: &mut Input, output: &mut streams::Output, amount: &Amount, delimiter: u8) -> io::Result<()> {
    let (mut held, mut held_count) = (VecDeque::<(Vec<u8>, u64)>::new(), 0);
    loop {
        let mut block = vec![0; BLOCK];
        let length = streams::fill(input, &mut block)?;
        block.truncate(length);
        let count = amount.measure(&block, delimiter);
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
        output.write_all(&block[..amount.length_of_first(left, &block, delimiter)])?;
        left = left.saturating_sub(count);
    }
    Ok(())
}
