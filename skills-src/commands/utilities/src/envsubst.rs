//! `envsubst`: replaces `$NAME` and `${NAME}` with the values of variables.

use std::io::{BufRead, Write};

use lexopt::Parser;
use lexopt::prelude::*;
use program::{Failure, bytes, os_string};

use crate::{Outcome, Output, input};

pub fn run(mut parser: Parser, output: &mut Output) -> Outcome {
    let (mut lists_names, mut format) = (false, None);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('v') | Long("variables") => lists_names = true,
            Value(text) if format.is_none() => format = Some(text),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let chosen: Option<Vec<_>> =
        format.as_ref().map(|format| pieces(bytes(format)).filter_map(|(_, name)| name).collect());
    if lists_names {
        for name in chosen.ok_or(Failure::new(1, "missing arguments"))? {
            output.write_all(&[name, b"\n"].concat())?;
        }
        return Ok(0);
    }
    let (mut input, mut line) = (input::open("-")?, Vec::new());
    while input.read_until(b'\n', &mut line)? > 0 {
        for (text, name) in pieces(&line) {
            match name.filter(|name| chosen.as_ref().is_none_or(|chosen| chosen.contains(name))) {
                Some(name) => output.write_all(bytes(&std::env::var_os(os_string(name)).unwrap_or_default()))?,
                None => output.write_all(text)?,
            }
        }
        line.clear();
    }
    Ok(0)
}

/// Splits a text into plain stretches and references. A reference comes with the name in it.
fn pieces(mut rest: &[u8]) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
    std::iter::from_fn(move || {
        let (length, name) = match rest {
            [] => return None,
            [b'$', b'{', after @ ..] => match leading_name(after).filter(|name| after.get(name.len()) == Some(&b'}')) {
                Some(name) => (name.len() + 3, Some(name)),
                None => (2, None),
            },
            [b'$', after @ ..] => leading_name(after).map_or((1, None), |name| (name.len() + 1, Some(name))),
            _ => (rest.iter().position(|&byte| byte == b'$').unwrap_or(rest.len()), None),
        };
        Some((rest.split_off(..length)?, name))
    })
}

fn leading_name(text: &[u8]) -> Option<&[u8]> {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    (length > 0 && !text[0].is_ascii_digit()).then_some(&text[..length])
}
