//! jq's command line.

use std::ffi::OsString;
use std::fs;
use std::rc::Rc;

use lexopt::Arg::{self, Long, Short};
use lexopt::ValueExt;
use program::{Arguments, Failure};

use crate::inputs::Format;
use crate::json;
use crate::print::Style;
use crate::value::{Object, Value};

#[derive(Default)]
pub struct Options {
    pub filter: String,
    pub files: Vec<OsString>,
    pub named: Object,
    pub positional: Vec<Value>,
    pub format: Format,
    pub has_null_input: bool,
    pub slurps: bool,
    pub style: Style,
    /// Whether strings are printed without quotes.
    pub is_raw: bool,
    /// What follows each result.
    pub terminator: &'static str,
    pub is_unbuffered: bool,
    pub exits_by_result: bool,
    pub shows_version: bool,
    /// Whether the command line of `yq` leaves no doubt that JSON is wanted.
    pub asks_for_json: bool,
}

/// Reads a word after the filter that is not a file.
type WordReader = fn(OsString) -> Result<Value, Failure>;

impl Options {
    pub fn parse(arguments: Arguments, is_yq: bool) -> Result<Self, Failure> {
        let mut options = Self { terminator: "\n", ..Self::default() };
        options.style.indent = "  ".into();
        let (mut filter, mut is_filter_a_file, mut word_reader) = (None, false, None::<WordReader>);
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Short('r') | Long("raw-output") => options.is_raw = true,
                Short('j') | Long("join-output") => (options.is_raw, options.terminator) = (true, ""),
                Long("raw-output0") => (options.is_raw, options.terminator) = (true, "\0"),
                Short('c') | Long("compact-output") => {
                    (options.style.indent, options.asks_for_json) = (String::new(), true)
                }
                Long("tab") => options.style.indent = "\t".into(),
                Long("indent") => match parser.value()?.parse()? {
                    width @ 0..=7 => options.style.indent = " ".repeat(width),
                    _ => return Err(Failure::new(2, "--indent takes a number between 0 and 7")),
                },
                Short('S') | Long("sort-keys") => options.style.sorts_keys = true,
                Short('a') | Long("ascii-output") => options.style.is_ascii = true,
                Short('C') | Long("color-output") => options.style.has_colour = true,
                Short('M') | Long("monochrome-output") => options.style.has_colour = false,
                Long("unbuffered") => options.is_unbuffered = true,
                Short('n') | Long("null-input") => options.has_null_input = true,
                Short('s') | Long("slurp") => options.slurps = true,
                Short('R') | Long("raw-input") if !is_yq => options.format = Format::Lines,
                Long("stream") if !is_yq => options.format = Format::Events,
                Short('e') | Long("exit-status") => options.exits_by_result = true,
                Short('f') | Long("from-file") => is_filter_a_file = true,
                Short('V') | Long("version") => options.shows_version = true,
                Long("arg") => options.bind(&mut parser, read_string)?,
                Long("argjson") => options.bind(&mut parser, read_json)?,
                Long("rawfile") => options.bind(&mut parser, |path| Ok(read_file(&path)?.into()))?,
                Long("slurpfile") => options.bind(&mut parser, slurp_file)?,
                Long("argfile") => options.bind(&mut parser, |path| {
                    slurp_file(path).map(|all| if let Ok([only]) = all.items() { only.clone() } else { all })
                })?,
                Long("args") => word_reader = Some(read_string),
                Long("jsonargs") => word_reader = Some(read_json),
                Short('o') | Long("output-format") if is_yq => match parser.value()?.string()?.as_str() {
                    "json" | "j" => options.asks_for_json = true,
                    other => return Err(Failure::unavailable(format_args!("the output format {other}"))),
                },
                Arg::Value(word) if is_yq && filter.is_none() && (word == "e" || word == "eval") => {}
                Arg::Value(word) if filter.is_none() => filter = Some(word),
                Arg::Value(word) => match word_reader {
                    Some(read) => options.positional.push(read(word)?),
                    None => options.files.push(word),
                },
                _ => return Err(argument.unexpected().into()),
            }
        }
        options.filter = match filter {
            Some(path) if is_filter_a_file => read_file(&path)?,
            None if is_filter_a_file => return Err(Failure::new(2, "-f takes the name of a file")),
            Some(filter) => filter.to_string_lossy().into_owned(),
            None => ".".to_owned(),
        };
        if is_yq {
            options.format = Format::Yaml;
        }
        Ok(options)
    }

    fn bind(&mut self, parser: &mut lexopt::Parser, read: WordReader) -> Result<(), Failure> {
        let (name, value) = (parser.value()?.string()?, read(parser.value()?)?);
        self.named.entry(Rc::new(name)).or_insert(value);
        Ok(())
    }
}

fn read_string(word: OsString) -> Result<Value, Failure> {
    Ok(word.to_string_lossy().into_owned().into())
}

fn read_json(word: OsString) -> Result<Value, Failure> {
    let text = word.to_string_lossy();
    json::parse(&text).map_err(|message| Failure::new(2, format!("the argument `{text}` is not JSON: {message}")))
}

fn read_file(path: &OsString) -> Result<String, Failure> {
    let content = fs::read(path).map_err(|error| Failure { code: 2, ..Failure::at(path, &error) })?;
    Ok(String::from_utf8(content).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn slurp_file(path: OsString) -> Result<Value, Failure> {
    let text = read_file(&path)?;
    let mut reader = json::Reader::new(text.as_bytes());
    let values = std::iter::from_fn(|| reader.next_value().transpose()).collect::<Result<Value, _>>();
    values.map_err(|message| Failure::new(2, format!("{}: {message}", path.display())))
}
