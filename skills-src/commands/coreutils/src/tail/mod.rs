//! `tail`. On WASI the one in uutils takes a pipe that is named by a path for a file, and prints the wrong part.

mod follow;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;
use program::{Arguments, Failure};

use crate::excerpt::{Amount, Headers};
use crate::streams::{self, BLOCK, Input, Output};
use follow::Follower;

pub const USAGE: &str = "[-n [+]LINES | -c [+]BYTES] [-fFqvz] [-s SECONDS] [--pid=PID] [FILE]...";

pub fn main(mut arguments: Arguments) -> Result<u8, Failure> {
    expand_short_form(&mut arguments);
    let (mut amount, mut headers, mut delimiter, mut names) = (Amount::DEFAULT, None, b'\n', Vec::new());
    let (mut follows, mut retries, mut follower) = (false, false, Follower::default());
    let mut parser = crate::option_parser(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('n') | Long("lines") => amount = Amount::parse(&parser.value()?, true)?,
            Short('c') | Long("bytes") => amount = Amount::parse(&parser.value()?, false)?,
            Short('q') | Long("quiet" | "silent") => headers = Some(false),
            Short('v') | Long("verbose") => headers = Some(true),
            Short('z') | Long("zero-terminated") => delimiter = 0,
            Short('f') => follows = true,
            Long("follow") => match parser.optional_value() {
                Some(how) if how != "name" => return Err(Failure::unavailable("--follow with a value but 'name'")),
                _ => follows = true,
            },
            Short('F') => (follows, retries) = (true, true),
            Long("retry") => retries = true,
            Short('s') | Long("sleep-interval") => {
                let interval = Duration::try_from_secs_f64(parser.value()?.parse()?);
                follower.interval = Some(interval.map_err(|_| Failure::new(1, "invalid number of seconds"))?);
            }
            Long("pid") => follower.program = Some(parser.value()?.parse()?),
            Value(name) => names.push(name),
            other => return Err(other.unexpected().into()),
        }
    }
    let (mut output, mut headers) = (streams::output(), Headers::new(headers, names.len()));
    let code = streams::each_input("tail", &names, &mut output, |name, input, output| {
        headers.write(name, output)?;
        match input.regular() {
            _ if amount.sign == Some('+') => copy_from(input, output, &amount, delimiter)?,
            Some((file, length @ 1..)) => copy_end_of_file(file, length, output, &amount, delimiter)?,
            _ => copy_end_of_stream(input, output, &amount, delimiter)?,
        }
        if follows { follower.add(name, input) } else { Ok(()) }
    })?;
    if follows {
        if retries {
            follower.add_missing(&names);
        }
        follower.run(&mut headers, &mut output)?;
    }
    Ok(code)
}

/// Rewrites a first argument such as `-5`, `+2` or `-20f` as ordinary options. It may come with one file at most.
fn expand_short_form(arguments: &mut Arguments) {
    let ([first] | [first, _]) = &arguments[..] else { return };
    let Some((sign @ ("-" | "+"), form)) = first.to_str().and_then(|first| first.split_at_checked(1)) else { return };
    let (digits, letters) = form.split_at(form.bytes().take_while(u8::is_ascii_digit).count());
    let count = match letters.strip_suffix('f').unwrap_or(letters) {
        _ if digits.is_empty() => return,
        "" | "l" => format!("-n{sign}{digits}"),
        "c" => format!("-c{sign}{digits}"),
        "b" => format!("-c{sign}{digits}b"),
        _ => return,
    };
    let options = letters.ends_with('f').then(|| "-f".to_owned()).into_iter().chain([count]);
    arguments.splice(..1, options.map(OsString::from));
}

fn copy_from(input: &mut Input, output: &mut Output, amount: &Amount, delimiter: u8) -> io::Result<()> {
    let (mut buffer, mut to_skip) = (vec![0; BLOCK], amount.count.saturating_sub(1));
    while let length @ 1.. = input.read(&mut buffer)? {
        let block = &buffer[..length];
        let (skipped, rest) = block.split_at(amount.length_of_first(to_skip, block, delimiter));
        to_skip -= amount.measure(skipped, delimiter);
        output.write_all(rest)?;
        output.flush()?;
    }
    Ok(())
}

fn copy_end_of_file(
    mut file: &File,
    length: u64,
    output: &mut Output,
    amount: &Amount,
    delimiter: u8,
) -> io::Result<()> {
    let start = match amount.count {
        1.. if amount.in_lines => start_of_last_lines(file, length, amount.count, delimiter)?,
        count => length.saturating_sub(count),
    };
    file.seek(SeekFrom::Start(start))?;
    io::copy(&mut file, output).map(drop)
}

fn start_of_last_lines(mut file: &File, length: u64, mut count: u64, delimiter: u8) -> io::Result<u64> {
    // The last byte belongs to the last line, whether it is a delimiter or not.
    let (mut buffer, mut position) = (vec![0; BLOCK], length - 1);
    while position > 0 {
        let block = &mut buffer[..position.min(BLOCK as u64) as usize];
        position -= block.len() as u64;
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(block)?;
        for end in memchr::memrchr_iter(delimiter, block) {
            count -= 1;
            if count == 0 {
                return Ok(position + end as u64 + 1);
            }
        }
    }
    Ok(0)
}

fn copy_end_of_stream(input: &mut Input, output: &mut Output, amount: &Amount, delimiter: u8) -> io::Result<()> {
    let (mut held, mut held_count, mut spare) = (VecDeque::<(Vec<u8>, u64)>::new(), 0, None);
    loop {
        let mut block: Vec<u8> = spare.take().unwrap_or_else(|| vec![0; BLOCK]);
        let length = streams::fill(input, &mut block)?;
        block.truncate(length);
        let count = amount.measure(&block, delimiter);
        held_count += count;
        held.push_back((block, count));
        while let Some((block, count)) = held.pop_front_if(|(_, count)| held_count - *count > amount.count) {
            (held_count, spare) = (held_count - count, Some(block));
        }
        if length < BLOCK {
            break;
        }
    }
    let last_byte = held.iter().rev().find_map(|(block, _)| block.last());
    let unfinished_line = amount.in_lines && last_byte.is_some_and(|&last| last != delimiter);
    let mut to_skip = (held_count + u64::from(unfinished_line)).saturating_sub(amount.count);
    for (block, count) in held {
        output.write_all(&block[amount.length_of_first(to_skip, &block, delimiter)..])?;
        to_skip = to_skip.saturating_sub(count);
    }
    Ok(())
}
