//! The queue of inputs, which the main loop shares with `input` and `inputs`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Read};

use program::Failure;

use crate::builtins::stream_events;
use crate::value::Value;
use crate::{json, print, yaml};

thread_local! {
    pub static INPUTS: RefCell<Inputs> = RefCell::default();
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Json,
    /// The `[path, leaf]` events of `--stream`.
    Events,
    Lines,
    Yaml,
}

#[derive(Default)]
pub struct Inputs {
    /// The files that are still to be opened. `-` is standard input.
    pub files: VecDeque<OsString>,
    pub format: Format,
    /// Whether all the inputs are still to be given as one value.
    pub slurps: bool,
    pub file_name: Option<String>,
    pub has_missed_a_file: bool,
    reader: Option<json::Reader<BufReader<Source>>>,
    /// Values that have been read and not yet given.
    ready: VecDeque<Value>,
}

/// Flushes the output before each read, so that a slow producer does not hold back results.
struct Source(Box<dyn Read>);

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        print::flush()?;
        self.0.read(buffer)
    }
}

impl Inputs {
    /// jq reads a whole line before it parses a value, so the break that ends the value's line counts too.
    pub fn line_number(&mut self) -> usize {
        let Some(reader) = &mut self.reader else { return 0 };
        reader.lines + usize::from(self.format != Format::Lines && reader.is_line_break_ahead())
    }

    pub fn next_input(&mut self) -> Result<Option<Value>, String> {
        if !std::mem::take(&mut self.slurps) {
            return self.next_value(false);
        }
        let (mut text, mut items) = (String::new(), Vec::new());
        while let Some(value) = self.next_value(true)? {
            match value {
                Value::String(line) if self.format == Format::Lines => text.push_str(&line),
                _ => items.push(value),
            }
        }
        Ok(Some(if self.format == Format::Lines { text.into() } else { items.into() }))
    }

    fn next_value(&mut self, keeps_line_break: bool) -> Result<Option<Value>, String> {
        while self.ready.is_empty() {
            if let Err(message) = self.read_more(keeps_line_break) {
                // Nothing after a syntax error can be trusted to start at a value.
                (self.reader, self.files) = (None, VecDeque::new());
                return Err(message);
            }
            if self.ready.is_empty() && !self.open_next() {
                break;
            }
        }
        Ok(self.ready.pop_front())
    }

    fn read_more(&mut self, keeps_line_break: bool) -> Result<(), String> {
        let Some(reader) = &mut self.reader else { return Ok(()) };
        match self.format {
            Format::Json => self.ready.extend(reader.next_value()?),
            Format::Events => self.ready.extend(reader.next_value()?.iter().flat_map(stream_events)),
            Format::Lines => self.ready.extend(reader.next_line()?.map(|mut line| {
                if !keeps_line_break && line.ends_with('\n') {
                    line.pop();
                }
                Value::from(line)
            })),
            Format::Yaml => {
                let text = std::iter::from_fn(|| reader.next_line().transpose()).collect::<Result<String, _>>()?;
                self.ready.extend(yaml::documents(&text)?);
            }
        }
        Ok(())
    }

    fn open_next(&mut self) -> bool {
        while let Some(path) = self.files.pop_front() {
            let (source, name): (Box<dyn Read>, _) = match (path != "-").then(|| File::open(&path)) {
                None => (Box::new(io::stdin()), "<stdin>".into()),
                Some(Ok(file)) => (Box::new(file), path.to_string_lossy()),
                Some(Err(error)) => {
                    eprintln!("jq: error: Could not open {}", Failure::at(&path, &error).message);
                    self.has_missed_a_file = true;
                    continue;
                }
            };
            self.reader = Some(json::Reader::new(BufReader::with_capacity(64 * 1024, Source(source))));
            self.file_name = Some(name.into_owned());
            return true;
        }
        false
    }
}
