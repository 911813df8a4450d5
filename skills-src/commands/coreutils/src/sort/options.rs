//! The command line of `sort`.

use std::ffi::OsString;
use std::io::BufRead;

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;
use program::{Arguments, Failure, bytes, os_string};
use uucore::parser::parse_size::Parser;

use super::key::Key;
use super::order::Order;

/// The most that one `sort` holds in memory. Two at once, as in a pipeline, leave room in a call's 256 MiB.
const MOST_MEMORY: usize = 80 << 20;

/// The names by which `--sort=NAME` and `--NAME-sort` choose a way to compare, each with its short option.
const COMPARISONS: [(&str, char); 6] = [
    ("general-numeric", 'g'),
    ("human-numeric", 'h'),
    ("month", 'M'),
    ("numeric", 'n'),
    ("random", 'R'),
    ("version", 'V'),
];

#[derive(Clone, Copy)]
pub enum Mode {
    Sort,
    Merge,
    Check { quiet: bool },
}

pub struct Options {
    pub mode: Mode,
    pub order: Order,
    pub unique: bool,
    pub delimiter: u8,
    pub inputs: Vec<OsString>,
    pub output: Option<OsString>,
    pub scratch_folder: Option<OsString>,
    pub memory: usize,
}

impl Options {
    pub fn parse(arguments: Arguments) -> Result<Self, Failure> {
        let (mut mode, mut unique, mut stable, mut delimiter) = (Mode::Sort, false, false, b'\n');
        let (mut keys, mut letters, mut separator) = (Vec::new(), String::new(), None);
        let (mut inputs, mut list, mut output, mut scratch_folder, mut memory) =
            (Vec::new(), None, None, None, MOST_MEMORY);
        let mut parser = crate::option_parser(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Short(letter @ ('b' | 'd' | 'f' | 'g' | 'h' | 'i' | 'M' | 'n' | 'r' | 'R' | 'V')) => {
                    letters.push(letter)
                }
                Long("ignore-leading-blanks") => letters.push('b'),
                Long("dictionary-order") => letters.push('d'),
                Long("ignore-case") => letters.push('f'),
                Long("ignore-nonprinting") => letters.push('i'),
                Long("reverse") => letters.push('r'),
                Long("numeric") => letters.push('n'),
                Long("sort") => letters.push(comparison(&parser.value()?.string()?)?),
                Long(name) if name.ends_with("-sort") => letters.push(comparison(name.trim_end_matches("-sort"))?),
                Short('k') | Long("key") => keys.push(parser.value()?.string()?),
                Short('t') | Long("field-separator") => match (bytes(&parser.value()?), separator) {
                    (&[byte], earlier) if earlier.is_none_or(|earlier| earlier == byte) => separator = Some(byte),
                    (b"\\0", None | Some(0)) => separator = Some(0),
                    _ => return Err(Failure::new(2, "the separator of -t must be one byte, such as $'\\t'")),
                },
                Short('u') | Long("unique") => unique = true,
                Short('s') | Long("stable") => stable = true,
                Short('z') | Long("zero-terminated") => delimiter = 0,
                Short('m') | Long("merge") => mode = Mode::Merge,
                Short(letter @ ('c' | 'C')) => mode = Mode::Check { quiet: letter == 'C' },
                Long("check") => match parser.optional_value().as_ref().map(bytes) {
                    None | Some(b"diagnose-first") => mode = Mode::Check { quiet: false },
                    Some(b"quiet" | b"silent") => mode = Mode::Check { quiet: true },
                    _ => return Err(Failure::new(2, "--check takes diagnose-first, quiet or silent")),
                },
                Short('o') | Long("output") => output = Some(parser.value()?),
                Short('T') | Long("temporary-directory") => scratch_folder = Some(parser.value()?),
                Short('S') | Long("buffer-size") => memory = buffer_size(&parser.value()?.string()?)?,
                // These are upper bounds, which one thread and one scratch file always meet.
                Long("parallel" | "batch-size") => _ = parser.value()?.parse::<std::num::NonZeroU32>()?,
                Long("files0-from") => list = Some(parser.value()?),
                Value(name) => inputs.push(name),
                other => return Err(other.unexpected().into()),
            }
        }
        if let Some(list) = list {
            if !inputs.is_empty() {
                return Err(Failure::new(2, "file operands cannot be combined with --files0-from"));
            }
            inputs = super::open_input(&list)?.split(0).map(|name| name.map(os_string)).collect::<Result<_, _>>()?;
            if inputs.is_empty() {
                return Err(Failure::new(2, format_args!("no input from {}", list.display())));
            }
        } else if inputs.is_empty() {
            inputs.push("-".into());
        }
        let mut keys = keys.iter().map(|key| Key::parse(key, &letters, separator)).collect::<Result<Vec<_>, _>>()?;
        if keys.is_empty() {
            keys.push(Key::parse("1", &letters, separator)?);
        }
        let order = Order::new(keys, !stable && !unique, letters.contains('r'));
        Ok(Self { mode, order, unique, delimiter, inputs, output, scratch_folder, memory })
    }
}

fn comparison(name: &str) -> Result<char, Failure> {
    let found = COMPARISONS.iter().find(|(known, _)| *known == name);
    found.map(|&(_, letter)| letter).ok_or_else(|| Failure::new(2, format_args!("there is no '{name}' sort")))
}

fn buffer_size(text: &str) -> Result<usize, Failure> {
    if text.strip_suffix('%').is_some_and(|share| share.parse::<u32>().is_ok()) {
        return Ok(MOST_MEMORY);
    }
    let size = Parser::default().with_default_unit("K").with_b_byte_count(true).parse_u64_max(text);
    let size = size.map_err(|_| Failure::new(2, format_args!("invalid -S argument '{text}'")))?;
    Ok(size.min(MOST_MEMORY as u64) as usize)
}
