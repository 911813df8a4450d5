//! The options of `xargs`.

use std::ffi::OsString;

use file_status::field::{unescape, unescape_hex};
use lexopt::prelude::*;
use program::{Arguments, Failure};

use crate::COMMAND_LINE_SIZE;

/// How much of the input goes to one command. Of the options that choose it, the last wins.
#[derive(Default, PartialEq)]
pub enum Grouping {
    #[default]
    AllThatFits,
    Items(usize),
    Lines(usize),
    /// One line, which takes the place of this text in the arguments.
    Replacing(Vec<u8>),
}

#[derive(Default)]
pub struct Options {
    pub command: Vec<Vec<u8>>,
    pub file: Option<OsString>,
    pub delimiter: Option<u8>,
    /// The item at which the input ends.
    pub end_mark: Option<Vec<u8>>,
    pub grouping: Grouping,
    pub max_size: usize,
    /// Whether it is an error if a group does not fit in `max_size`.
    pub must_fit: bool,
    /// How many commands may run at once. 0 is no limit.
    pub parallelism: usize,
    pub skips_empty: bool,
    pub is_verbose: bool,
}

impl Options {
    pub fn parse(arguments: Arguments) -> Result<Self, Failure> {
        let mut options = Self { max_size: COMMAND_LINE_SIZE, parallelism: 1, ..Self::default() };
        let mut parser = lexopt::Parser::from_args(arguments);
        parser.set_short_equals(false);
        while let Some(argument) = parser.next()? {
            match argument {
                Short('0') | Long("null") => options.delimiter = Some(0),
                Short('d') | Long("delimiter") => options.delimiter = Some(delimiter(parser.value()?)?),
                Short('a') | Long("arg-file") => options.file = Some(parser.value()?).filter(|path| path != "-"),
                Short('E') => options.end_mark = Some(parser.value()?.into_encoded_bytes()),
                Short('e') | Long("eof") => {
                    options.end_mark = parser.optional_value().map(OsString::into_encoded_bytes)
                }
                Short('I') => options.grouping = Grouping::Replacing(parser.value()?.into_encoded_bytes()),
                Short('i') | Long("replace") => {
                    options.grouping =
                        Grouping::Replacing(parser.optional_value().unwrap_or("{}".into()).into_encoded_bytes())
                }
                Short('L') => options.grouping = Grouping::Lines(positive(parser.value()?)?),
                Short('l') | Long("max-lines") => {
                    options.grouping = Grouping::Lines(parser.optional_value().map_or(Ok(1), positive)?)
                }
                Short('n') | Long("max-args") => match (positive(parser.value()?)?, &options.grouping) {
                    (1, Grouping::Replacing(_)) => {}
                    (count, _) => options.grouping = Grouping::Items(count),
                },
                Short('s') | Long("max-chars") => options.max_size = positive(parser.value()?)?,
                Short('x') | Long("exit") => options.must_fit = true,
                Short('P') | Long("max-procs") => options.parallelism = parser.value()?.parse()?,
                Short('r') | Long("no-run-if-empty") => options.skips_empty = true,
                Short('t') | Long("verbose") => options.is_verbose = true,
                Value(program) => {
                    options.command =
                        [program].into_iter().chain(parser.raw_args()?).map(OsString::into_encoded_bytes).collect()
                }
                _ => return Err(argument.unexpected().into()),
            }
        }
        if options.command.is_empty() {
            options.command.push(b"echo".to_vec());
        }
        if options.grouping == Grouping::Replacing(Vec::new()) {
            return Err(Failure::new(1, "the text to replace is empty"));
        }
        options.end_mark.take_if(|mark| mark.is_empty() || options.delimiter.is_some());
        Ok(options)
    }
}

fn positive(value: OsString) -> Result<usize, Failure> {
    Ok(value.parse::<std::num::NonZero<usize>>()?.get())
}

fn delimiter(value: OsString) -> Result<u8, Failure> {
    match value.as_encoded_bytes() {
        [byte] => Some(*byte),
        [b'\\', rest @ ..] => {
            let mut rest = rest;
            unescape(&mut rest).or_else(|| unescape_hex(&mut rest)).filter(|_| rest.is_empty())
        }
        _ => None,
    }
    .ok_or_else(|| Failure::new(1, format_args!("the delimiter {value:?} is not one character or one escape")))
}
