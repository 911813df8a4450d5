//! Reads the files that `ARGV` names, and `getline`.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use program::{modes, os_string, reason};

use super::{Machine, Outcome};
use crate::code::{Flow, Redirection, Target};
use crate::reader::Reader;
use crate::streams::failed;
use crate::text::Text;
use crate::value::Value;
use crate::{command_line, dialect, special};

#[derive(Default)]
pub(super) struct MainInput {
    reader: Option<Reader>,
    /// The index in `ARGV` of the operand that was looked at last.
    argument: usize,
    has_had_file: bool,
    edits_in_place: bool,
    edit: Option<Edit>,
}

/// A file that is being edited in place. Its replacement is removed unless it has taken the file's name.
struct Edit {
    original: PathBuf,
    replacement: PathBuf,
}

impl Drop for Edit {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.replacement);
    }
}

impl MainInput {
    pub fn new(edits_in_place: bool) -> Self {
        Self { edits_in_place, ..Self::default() }
    }

    #[inline]
    pub fn record(&self) -> &[u8] {
        self.reader.as_ref().map_or(b"", Reader::record)
    }
}

impl Machine<'_> {
    /// Moves to the next record of the main input and counts it. Returns whether there is one.
    pub(super) fn advance_main_input(&mut self) -> Outcome<bool> {
        loop {
            let Some(reader) = &mut self.input.reader else {
                let Some(name) = self.next_file_name()? else { return Ok(false) };
                self.open_input_file(name)?;
                continue;
            };
            match reader.advance(&self.terminator) {
                Ok(true) if self.code.uses_record_ending => self.globals[special::RT] = Value::string(reader.ending()),
                Ok(true) => {}
                Ok(false) => {
                    self.close_input_file()?;
                    continue;
                }
                Err(error) => {
                    let name = self.text(self.globals[special::FILENAME].clone());
                    return Err(failed("cannot read", &name, &error).into());
                }
            }
            for slot in [special::NR, special::FNR] {
                match &mut self.globals[slot] {
                    Value::Number(count) => *count += 1.0,
                    other => *other = Value::Number(other.number() + 1.0),
                }
            }
            return Ok(true);
        }
    }

    /// Performs the assignments among the operands up to the next file. Without any file, standard input is read.
    fn next_file_name(&mut self) -> Outcome<Option<Text>> {
        while ((self.input.argument + 1) as f64) < self.globals[special::ARGC].number() {
            self.input.argument += 1;
            let operand = self.special_element(special::ARGV, &self.input.argument.into()).unwrap_or_default();
            if let Some((name, value)) = command_line::assignment(&operand) {
                self.assign_by_name(&name, &value)?;
            } else if !operand.is_empty() {
                self.globals[special::ARGIND] = self.input.argument.into();
                return Ok(Some(operand));
            }
        }
        Ok((!self.input.has_had_file).then(|| b"-".to_vec().into()))
    }

    fn open_input_file(&mut self, name: Text) -> Outcome {
        self.input.has_had_file = true;
        let opened = Reader::open(&name);
        self.globals[special::FILENAME] = Value::Input(name.clone());
        self.globals[special::FNR] = Value::Number(0.0);
        self.globals[special::ERRNO] =
            Value::string(opened.as_ref().err().map(reason).unwrap_or_default().into_bytes());
        if self.input.edits_in_place && opened.is_ok() && *name != *b"-" {
            self.start_edit(&name)?;
        }
        if let Some(start) = self.code.begin_file
            && self.execute(start)? == Flow::NextFile
        {
            // A file that was skipped stays as it is.
            self.input.edit = None;
            return Ok(self.streams.divert(None)?);
        }
        match opened {
            Ok(reader) => self.input.reader = Some(reader),
            Err(error) if error.kind() == io::ErrorKind::IsADirectory && dialect::is_gawk() => {
                eprintln!("gawk: warning: {} is a directory, and is skipped", String::from_utf8_lossy(&name));
            }
            Err(error) => return Err(failed("cannot open", &name, &error).into()),
        }
        Ok(())
    }

    pub(super) fn close_input_file(&mut self) -> Outcome {
        self.input.reader = None;
        self.finish_edit()?;
        self.run_without_record(self.code.end_file)
    }

    fn start_edit(&mut self, name: &[u8]) -> Outcome {
        let refused = |error| failed("cannot edit", name, &error);
        let original = PathBuf::from(os_string(name));
        let replacement =
            PathBuf::from(os_string([name, format!(".gawk{}", program::jobs::own_number()).as_bytes()].concat()));
        let file = File::create_new(&replacement).map_err(refused)?;
        let edit = self.input.edit.insert(Edit { original, replacement });
        modes::get(&edit.original).and_then(|mode| modes::set(&edit.replacement, mode)).map_err(refused)?;
        Ok(self.streams.divert(Some(file))?)
    }

    pub(super) fn finish_edit(&mut self) -> Outcome {
        let Some(edit) = self.input.edit.take() else { return Ok(()) };
        self.streams.divert(None)?;
        let renamed = fs::rename(&edit.replacement, &edit.original);
        Ok(renamed.map_err(|error| failed("cannot replace", program::bytes(&edit.original), &error))?)
    }

    /// Returns 1 for a record, 0 at the end of the input, and -1 if the input cannot be read.
    pub(super) fn getline(&mut self, source: Option<Redirection>, target: Target) -> Outcome<f64> {
        let name = source.map(|_| self.pop_text());
        let address = self.address(target)?;
        let record = match name {
            None => self.advance_main_input()?.then(|| Value::input(self.input.record())),
            Some(name) => {
                let reader = self.streams.input(&name, source == Some(Redirection::Command))?;
                match reader.and_then(|reader| Ok(reader.advance(&self.terminator)?.then_some(reader))) {
                    Ok(reader) => reader.map(|reader| {
                        if self.code.uses_record_ending {
                            self.globals[special::RT] = Value::string(reader.ending());
                        }
                        Value::input(reader.record())
                    }),
                    Err(error) => {
                        self.globals[special::ERRNO] = Value::string(reason(&error).into_bytes());
                        return Ok(-1.0);
                    }
                }
            }
        };
        record.map_or(Ok(0.0), |record| self.store(&address, record).map(|()| 1.0))
    }
}
