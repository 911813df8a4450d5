//! Standard output, and the files and commands that a program names in `print` and `getline`.

use std::fs::File;
use std::io::{self, Read, Write};

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use program::child::{self, Child};
use program::jobs::{self, Channel};
use program::{Failure, os_string, reason};

use crate::array::Array;
use crate::code::Redirection;
use crate::reader::Reader;
use crate::value::Value;
use crate::{dialect, fatal, number};

/// A call may have only a few files open, but a program may write to thousands. The files after this many are open
/// only while their buffers are written.
const MOST_OPEN_FILES: usize = 32;

#[derive(Default)]
enum Sink {
    #[default]
    StandardOutput,
    StandardError,
    File(File),
    ReopenedFile,
    Command(Channel, Child),
}

#[derive(Default)]
pub struct Output {
    pub buffer: Vec<u8>,
    /// How many bytes may wait in the buffer.
    limit: usize,
    sink: Sink,
    name: Vec<u8>,
}

impl Output {
    #[inline]
    pub fn flush_if_full(&mut self) -> Result<(), Failure> {
        if self.buffer.len() > self.limit { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Failure> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        let bytes = &self.buffer;
        let written = match &mut self.sink {
            Sink::StandardOutput => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Sink::StandardError => io::stderr().write_all(bytes),
            Sink::File(file) => file.write_all(bytes),
            Sink::ReopenedFile => open_for_writing(&self.name, true).and_then(|mut file| file.write_all(bytes)),
            Sink::Command(channel, _) => (&*channel).write_all(bytes),
        };
        self.buffer.clear();
        written.map_err(|error| failed("cannot write to", &self.name, &error))
    }

    /// Returns what `close` returns to the program.
    fn close(mut self) -> Result<u8, Failure> {
        let flushed = self.flush();
        let Sink::Command(channel, child) = self.sink else { return flushed.map(|()| 0) };
        drop(channel);
        let code = child.wait();
        flushed.map(|()| code)
    }
}

struct Pipe(Channel);

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Read::read(&mut &self.0, buffer)
    }
}

pub struct Streams {
    pub standard: Output,
    outputs: IndexMap<Vec<u8>, Output, FixedState>,
    inputs: IndexMap<Vec<u8>, (Reader, Option<Child>), FixedState>,
    open_files: usize,
    /// `ENVIRON`, whose changes gawk hands on to commands.
    environment: Array,
}

impl Streams {
    pub fn new(is_unbuffered: bool, environment: Array) -> Self {
        let limit = if is_unbuffered { 0 } else { 64 << 10 };
        let standard = Output { limit, name: b"standard output".to_vec(), ..Output::default() };
        Self { standard, outputs: IndexMap::default(), inputs: IndexMap::default(), open_files: 0, environment }
    }

    pub fn output(&mut self, redirection: Redirection, name: &[u8]) -> Result<&mut Output, Failure> {
        if is_standard_output(name) {
            return Ok(&mut self.standard);
        }
        if let Some(index) = self.outputs.get_index_of(name) {
            return Ok(&mut self.outputs[index]);
        }
        let sink = if redirection == Redirection::Command {
            self.flush_all()?;
            let (reading, writing) = jobs::pipe(true);
            Sink::Command(writing, self.start(name, Some(&reading), None)?)
        } else if name == b"/dev/stderr" {
            Sink::StandardError
        } else {
            let opened = open_for_writing(name, redirection == Redirection::Append);
            let file = opened.map_err(|error| failed("cannot write to", name, &error))?;
            let stays_open = self.open_files < MOST_OPEN_FILES;
            self.open_files += usize::from(stays_open);
            if stays_open { Sink::File(file) } else { Sink::ReopenedFile }
        };
        let limit = if matches!(sink, Sink::StandardError) { 0 } else { self.standard.limit / 4 };
        Ok(self.outputs.entry(name.to_vec()).or_insert(Output { buffer: Vec::new(), limit, sink, name: name.to_vec() }))
    }

    /// The outer error ends the program. The inner one is for `getline` to report.
    pub fn input(&mut self, name: &[u8], is_command: bool) -> Result<io::Result<&mut Reader>, Failure> {
        if let Some(index) = self.inputs.get_index_of(name) {
            return Ok(Ok(&mut self.inputs[index].0));
        }
        let opened = if is_command {
            self.flush_all()?;
            let (reading, writing) = jobs::pipe(true);
            Ok((Reader::new(Pipe(reading)), Some(self.start(name, None, Some(&writing))?)))
        } else {
            Reader::open(name).map(|reader| (reader, None))
        };
        Ok(opened.map(|input| &mut self.inputs.entry(name.to_vec()).or_insert(input).0))
    }

    /// Returns whether such an output is open.
    pub fn flush(&mut self, name: &[u8]) -> Result<bool, Failure> {
        let output = if is_standard_output(name) { Some(&mut self.standard) } else { self.outputs.get_mut(name) };
        output.map_or(Ok(name == b"/dev/stderr"), |output| output.flush().map(|()| true))
    }

    pub fn flush_all(&mut self) -> Result<(), Failure> {
        self.standard.flush()?;
        self.outputs.values_mut().try_for_each(Output::flush)
    }

    /// Returns a command's exit code, 0 for a file, and `None` if nothing of that name is open.
    pub fn close(&mut self, name: &[u8]) -> Result<Option<u8>, Failure> {
        let mut code = self.inputs.swap_remove(name).map(close_input);
        if is_standard_output(name) {
            return self.standard.flush().map(|()| Some(0));
        }
        if let Some(output) = self.outputs.swap_remove(name) {
            if dialect::is_gawk() && matches!(output.sink, Sink::Command(..)) {
                self.standard.flush()?;
            }
            self.open_files -= usize::from(matches!(output.sink, Sink::File(_)));
            code = Some(output.close()?);
        }
        Ok(code)
    }

    /// Closes the newest stream first and standard output last, which decides the order of what commands print.
    pub fn close_all(&mut self) -> Result<(), Failure> {
        let closed: Vec<_> = self.outputs.drain(..).rev().map(|(_, output)| output.close()).collect();
        self.standard.flush()?;
        for (_, input) in self.inputs.drain(..) {
            close_input(input);
        }
        closed.into_iter().try_for_each(|result| result.map(drop))
    }

    pub fn system(&mut self, command: &[u8]) -> Result<u8, Failure> {
        self.flush_all()?;
        Ok(self.start(command, None, None)?.wait())
    }

    fn start(&self, command: &[u8], input: Option<&Channel>, output: Option<&Channel>) -> Result<Child, Failure> {
        let mut invocation = child::invocation(["sh".into(), "-c".into(), os_string(command)]);
        if dialect::is_gawk() {
            let text = |value: Value| value.bytes(number::DEFAULT_FORMAT).into_owned();
            let variables = self.environment.entries().into_iter();
            invocation.environment = variables.map(|(name, value)| (text(name), text(value))).collect();
        }
        Child::spawn(&invocation, input, output)
    }

    /// Sends standard output to a file, or with `None` back to where it went at first.
    pub fn divert(&mut self, file: Option<File>) -> Result<(), Failure> {
        self.standard.flush()?;
        self.standard.sink = file.map_or(Sink::StandardOutput, Sink::File);
        Ok(())
    }
}

fn is_standard_output(name: &[u8]) -> bool {
    name == b"/dev/stdout" || (name == b"-" && dialect::is_gawk())
}

fn open_for_writing(path: &[u8], appends: bool) -> io::Result<File> {
    File::options().create(true).write(true).append(appends).truncate(!appends).open(os_string(path))
}

fn close_input((reader, child): (Reader, Option<Child>)) -> u8 {
    drop(reader);
    child.map_or(0, Child::wait)
}

pub fn failed(action: &str, name: &[u8], error: &io::Error) -> Failure {
    fatal(format_args!("{action} {}: {}", String::from_utf8_lossy(name), reason(error)))
}
