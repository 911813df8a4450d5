//! Runs the script on each line.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::mem;
use std::path::Path;

use posix_regex::Regex;
use program::{Failure, bytes};

use crate::address::{Position, RangeState};
use crate::input::{Input, Line};
use crate::output::{Outputs, open_if_present};
use crate::script::{Action, RegexIndex, Script};
use crate::substitution::Substitution;
use crate::{BAD_USAGE, Options, shell, text};

/// What `a`, `r` and `R` have set aside for the end of the cycle.
enum Appended<'a> {
    Text(&'a [u8]),
    File(&'a Path),
    Line(Vec<u8>),
}

/// How the script's run on one line ended.
enum Ending {
    Finished,
    Deleted,
    Quit(u8),
}

pub struct Editor<'a> {
    script: &'a Script,
    options: &'a Options,
    pub outputs: Outputs,
    pattern: Line,
    held: Line,
    /// Room in which the next pattern space is built.
    spare: Vec<u8>,
    appended: Vec<Appended<'a>>,
    /// The state of each command's range.
    ranges: Vec<RangeState>,
    /// The files of `R`, once they are opened.
    readers: Vec<Option<BufReader<File>>>,
    last_regex: RegexIndex,
    has_replaced: bool,
}

struct Cursor<'a, 'b, 'c> {
    editor: &'a mut Editor<'b>,
    input: &'a mut Input<'c>,
}

impl Position for Cursor<'_, '_, '_> {
    fn line_number(&self) -> u64 {
        self.input.line_number
    }

    fn is_last(&mut self) -> Result<bool, Failure> {
        self.input.is_at_end()
    }

    fn matches(&mut self, regex: RegexIndex) -> Result<bool, Failure> {
        Ok(self.editor.regex(regex)?.is_match(&self.editor.pattern.text))
    }
}

impl<'a> Editor<'a> {
    pub fn new(script: &'a Script, options: &'a Options) -> Result<Self, Failure> {
        let outputs = Outputs::new(&script.written, options)?;
        let (pattern, held, spare, appended, ranges, readers, last_regex, has_replaced) = Default::default();
        Ok(Self { script, options, outputs, pattern, held, spare, appended, ranges, readers, last_regex, has_replaced })
    }

    /// Edits an input from its first line. Returns the exit code if the script quits.
    pub fn run(&mut self, input: &mut Input) -> Result<Option<u8>, Failure> {
        self.ranges = self.script.commands.iter().map(|command| command.selector.first_state()).collect();
        self.readers = self.script.read.iter().map(|_| None).collect();
        self.held.text.clear();
        while !input.is_at_end()? {
            self.pattern.text.clear();
            self.read_line(input)?;
            match self.cycle(input)? {
                Ending::Finished => self.print_unless_quiet()?,
                Ending::Deleted => {}
                Ending::Quit(code) => return Ok(Some(code)),
            }
            self.write_appended()?;
            if self.options.is_unbuffered {
                self.outputs.flush()?;
            }
        }
        Ok(None)
    }

    fn read_line(&mut self, input: &mut Input) -> Result<(), Failure> {
        self.write_appended()?;
        self.has_replaced = false;
        input.read_onto(&mut self.pattern)
    }

    fn print_unless_quiet(&mut self) -> std::io::Result<()> {
        if self.options.is_quiet { Ok(()) } else { self.outputs.main.whole(&self.pattern) }
    }

    fn write_appended(&mut self) -> Result<(), Failure> {
        if self.appended.is_empty() {
            return Ok(());
        }
        for appended in self.appended.drain(..) {
            match appended {
                Appended::Text(text) => self.outputs.main.bytes(text)?,
                Appended::Line(line) => self.outputs.main.bytes(&line)?,
                Appended::File(path) => {
                    self.outputs.flush_files()?;
                    self.outputs.main.file(path)?;
                }
            }
        }
        Ok(())
    }

    fn regex(&mut self, index: RegexIndex) -> Result<&'a Regex, Failure> {
        self.last_regex = index.or(self.last_regex);
        let index = self.last_regex.ok_or_else(|| Failure::new(BAD_USAGE, "no previous regular expression"))?;
        Ok(&self.script.regexes[index])
    }

    /// Where the pattern space's first line ends, if it has more than one.
    fn first_line_end(&self) -> Option<usize> {
        memchr::memchr(self.options.terminator, &self.pattern.text)
    }

    fn cycle(&mut self, input: &mut Input) -> Result<Ending, Failure> {
        let (mut next, script, terminator) = (0, self.script, self.options.terminator);
        while let Some(command) = script.commands.get(next) {
            let mut range = self.ranges[next];
            let is_selected = command.selector.selects(&mut range, &mut Cursor { editor: self, input })?;
            self.ranges[next] = range;
            next += 1;
            match command.action {
                Action::Block(end) if !is_selected => next = end,
                _ if !is_selected => {}
                Action::Block(_) => {}
                Action::Jump(target) => next = target,
                Action::JumpIfReplaced(target) => next = if mem::take(&mut self.has_replaced) { target } else { next },
                Action::JumpUnlessReplaced(target) => {
                    next = if mem::take(&mut self.has_replaced) { next } else { target }
                }
                Action::Substitute(ref substitution) => self.substitute(substitution)?,
                Action::Transliterate(ref pairs) => {
                    self.spare.clear();
                    text::transliterate(&self.pattern.text, pairs, self.options.is_utf8, &mut self.spare);
                    mem::swap(&mut self.pattern.text, &mut self.spare);
                }
                Action::Append(ref text) => self.appended.push(Appended::Text(text)),
                Action::Insert(ref text) => self.insert(text)?,
                Action::Change(ref text) => {
                    if !matches!(range, RangeState::Open(_)) {
                        self.insert(text)?;
                    }
                    return Ok(Ending::Deleted);
                }
                Action::Run(ref command) => self.outputs.main.bytes(&shell::output_of(command)?)?,
                Action::Evaluate => self.evaluate()?,
                Action::AppendFile(ref path) => self.appended.push(Appended::File(path)),
                Action::InsertFile(ref path) => self.outputs.main.file(path)?,
                Action::AppendLineOf(file) => self.append_line_of(file)?,
                Action::Write(file) => self.outputs.file(file).whole(&self.pattern)?,
                Action::WriteFirstLine(file) => match self.first_line_end() {
                    Some(end) => self.outputs.file(file).line(&self.pattern.text[..end], false)?,
                    None => self.outputs.file(file).whole(&self.pattern)?,
                },
                Action::Delete => return Ok(Ending::Deleted),
                Action::DeleteFirstLine => {
                    let Some(end) = self.first_line_end() else { return Ok(Ending::Deleted) };
                    self.pattern.text.drain(..=end);
                    next = 0;
                }
                Action::Print => self.outputs.main.whole(&self.pattern)?,
                Action::PrintFirstLine => match self.first_line_end() {
                    Some(end) => self.outputs.main.line(&self.pattern.text[..end], false)?,
                    None => self.outputs.main.whole(&self.pattern)?,
                },
                Action::PrintLineNumber => self.outputs.main.line(input.line_number.to_string().as_bytes(), false)?,
                Action::PrintFileName => self.outputs.main.line(bytes(input.path), false)?,
                Action::List(width) => self.outputs.main.line(&text::list(&self.pattern.text, width), false)?,
                Action::Next | Action::AppendNext if input.is_at_end()? => break,
                Action::Next => {
                    self.print_unless_quiet()?;
                    self.pattern.text.clear();
                    self.read_line(input)?;
                }
                Action::AppendNext => {
                    self.pattern.text.push(terminator);
                    self.read_line(input)?;
                }
                Action::Get => copy(&self.held, &mut self.pattern),
                Action::Hold => copy(&self.pattern, &mut self.held),
                Action::AppendHeld => join(&self.held, &mut self.pattern, terminator),
                Action::AppendToHeld => join(&self.pattern, &mut self.held, terminator),
                Action::Exchange => mem::swap(&mut self.pattern, &mut self.held),
                Action::Clear => self.pattern.text.clear(),
                Action::Quit(code) => {
                    self.print_unless_quiet()?;
                    self.outputs.main.bytes(b"")?;
                    self.write_appended()?;
                    return Ok(Ending::Quit(code));
                }
                Action::QuitSilently(code) => return Ok(Ending::Quit(code)),
            }
        }
        Ok(Ending::Finished)
    }

    fn insert(&mut self, text: &[u8]) -> std::io::Result<()> {
        text.strip_suffix(b"\n").map_or(Ok(()), |text| self.outputs.main.line(text, false))
    }

    fn append_line_of(&mut self, file: usize) -> Result<(), Failure> {
        let (path, reader) = (&self.script.read[file], &mut self.readers[file]);
        if reader.is_none() {
            *reader = open_if_present(path)?.map(BufReader::new);
        }
        let mut line = Vec::new();
        if let Some(reader) = reader
            && reader.read_until(self.options.terminator, &mut line).map_err(|error| Failure::at(path, &error))? > 0
        {
            self.appended.push(Appended::Line(line));
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<(), Failure> {
        self.pattern.text = shell::output_of(&self.pattern.text)?;
        self.pattern.text.pop_if(|last| *last == self.options.terminator);
        Ok(())
    }

    fn substitute(&mut self, substitution: &Substitution) -> Result<(), Failure> {
        let regex = self.regex(substitution.regex)?;
        self.spare.clear();
        if substitution.apply(regex, &self.pattern.text, self.options.is_utf8, &mut self.spare) {
            mem::swap(&mut self.pattern.text, &mut self.spare);
            self.has_replaced = true;
            if substitution.prints_command {
                self.outputs.main.whole(&self.pattern)?;
            }
            if substitution.evaluates {
                self.evaluate()?;
            }
            if substitution.prints {
                self.outputs.main.whole(&self.pattern)?;
            }
            if let Some(file) = substitution.file {
                self.outputs.file(file).whole(&self.pattern)?;
            }
        }
        Ok(())
    }
}

fn copy(from: &Line, to: &mut Line) {
    to.text.clone_from(&from.text);
    to.lacks_terminator = from.lacks_terminator;
}

fn join(from: &Line, to: &mut Line, terminator: u8) {
    to.text.push(terminator);
    to.text.extend_from_slice(&from.text);
    to.lacks_terminator = from.lacks_terminator;
}
