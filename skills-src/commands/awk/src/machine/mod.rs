//! The state of a running program, and the order in which its rules run.

mod builtins;
mod execute;
mod input;
mod output;
mod places;
mod sorting;
mod strings;

use std::rc::Rc;

use program::{Failure, bytes};

use crate::array::{Array, Key};
use crate::code::{Code, Flow};
use crate::command_line::CommandLine;
use crate::pattern::{Pattern, Patterns};
use crate::random::Random;
use crate::reader::Terminator;
use crate::record::Record;
use crate::splitter::Splitter;
use crate::streams::Streams;
use crate::text::Text;
use crate::value::Value;
use crate::{dialect, fatal, number, special, time};
use input::MainInput;

/// Why the rules stop running.
enum Stop {
    Exit,
    Failed(Box<Failure>),
}

impl From<Failure> for Stop {
    #[cold]
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

type Outcome<T = ()> = Result<T, Stop>;

/// What a call restores when it returns.
struct Frame {
    /// `None` if the machine itself made the call.
    return_address: Option<usize>,
    base: usize,
    loop_count: usize,
}

struct Machine<'a> {
    code: &'a Code,
    globals: Vec<Value>,
    /// The locals of every active call, and the operands of unfinished expressions.
    stack: Vec<Value>,
    /// Where the current call's locals start on the stack.
    base: usize,
    frames: Vec<Frame>,
    /// The subscripts that each active `for (k in a)` has yet to visit.
    loops: Vec<std::vec::IntoIter<Key>>,
    record: Record,
    input: MainInput,
    streams: Streams,
    patterns: Patterns,
    random: Random,
    exit_code: u8,
    // These hold the watched variables in the form in which they are used.
    splitter: Splitter,
    /// Which of `FS`, `FPAT` and `FIELDWIDTHS` was assigned last, and so makes the splitter.
    splitter_slot: usize,
    terminator: Terminator,
    field_separator: Text,
    record_separator: Text,
    conversion_format: Text,
    output_format: Text,
}

pub fn run(code: &Code, command_line: CommandLine) -> Result<u8, Failure> {
    let mut machine = Machine::new(code, &command_line);
    let outcome = machine.run_rules(&command_line);
    let closed = machine.streams.close_all();
    let code = match outcome {
        Err(Stop::Failed(failure)) => Err(*failure),
        _ => closed.map(|()| machine.exit_code),
    };
    // The instance ends here, so freeing large arrays element by element would only cost time.
    std::mem::forget(std::mem::take(&mut machine.globals));
    code
}

impl<'a> Machine<'a> {
    fn new(code: &'a Code, command_line: &CommandLine) -> Self {
        let mut globals = vec![Value::Unset; code.global_count];
        let strings: [(usize, &[u8]); _] = [
            (special::FS, b" "),
            (special::OFS, b" "),
            (special::RS, b"\n"),
            (special::ORS, b"\n"),
            (special::CONVFMT, number::DEFAULT_FORMAT),
            (special::OFMT, number::DEFAULT_FORMAT),
            (special::SUBSEP, b"\x1c"),
            (special::FILENAME, b""),
            (special::FPAT, b"[^[:space:]]+"),
        ];
        for (slot, text) in strings {
            globals[slot] = Value::string(text);
        }
        let gawk_counters = [special::RSTART, special::RLENGTH, special::ARGIND, special::IGNORECASE];
        for slot in
            [special::NR, special::FNR].into_iter().chain(gawk_counters.into_iter().filter(|_| dialect::is_gawk()))
        {
            globals[slot] = Value::Number(0.0);
        }
        let (arguments, environment) = (Array::default(), Array::default());
        for (index, argument) in command_line.arguments.iter().enumerate() {
            arguments.insert(&index.into(), Value::input(bytes(argument)));
        }
        for (name, value) in std::env::vars_os() {
            environment.insert(&Value::string(bytes(&name)), Value::input(bytes(&value)));
        }
        globals[special::ARGC] = arguments.len().into();
        globals[special::ARGV] = Value::Array(arguments);
        globals[special::ENVIRON] = Value::Array(environment.clone());
        Self {
            code,
            globals,
            stack: Vec::new(),
            base: 0,
            frames: Vec::new(),
            loops: Vec::new(),
            record: Record::default(),
            input: MainInput::new(command_line.edits_in_place),
            streams: Streams::new(command_line.is_unbuffered, environment),
            patterns: Patterns::default(),
            random: Random::new(if dialect::is_gawk() { 1.0 } else { time::now() }),
            exit_code: 0,
            splitter: Splitter::Blanks,
            splitter_slot: special::FS,
            terminator: Terminator::Byte(b'\n'),
            field_separator: b" ".to_vec().into(),
            record_separator: b"\n".to_vec().into(),
            conversion_format: number::DEFAULT_FORMAT.into(),
            output_format: number::DEFAULT_FORMAT.into(),
        }
    }

    fn run_rules(&mut self, command_line: &CommandLine) -> Outcome {
        self.patterns.compile_constants(&self.code.regexes)?;
        for (name, value) in &command_line.assignments {
            self.assign_by_name(name, value)?;
        }
        if let failed @ Err(Stop::Failed(_)) = self.run_without_record(self.code.begin).and_then(|()| self.run_main()) {
            return failed;
        }
        self.finish_edit()?;
        self.run_without_record(self.code.end)
    }

    fn run_without_record(&mut self, start: Option<usize>) -> Outcome {
        match start.map(|start| self.execute(start)).transpose()? {
            None | Some(Flow::Finished) => Ok(()),
            Some(_) => Err(fatal("next and nextfile cannot be used in BEGIN or END").into()),
        }
    }

    fn run_main(&mut self) -> Outcome {
        let Code { main, end, begin_file, end_file, .. } = *self.code;
        if main.or(end).or(begin_file).or(end_file).is_none() {
            return Ok(());
        }
        while self.advance_main_input()? {
            self.record.set(self.input.record(), &self.splitter);
            if let Some(main) = main
                && self.execute(main)? == Flow::NextFile
            {
                self.close_input_file()?;
            }
        }
        Ok(())
    }

    #[inline]
    fn pop(&mut self) -> Value {
        self.stack.pop().unwrap_or_default()
    }

    #[inline]
    fn text(&self, value: Value) -> Text {
        value.into_text(&self.conversion_format)
    }

    #[inline]
    fn pop_text(&mut self) -> Text {
        self.pop().into_text(&self.conversion_format)
    }

    fn pattern(&mut self, value: &Value) -> Outcome<Rc<Pattern>> {
        match value {
            Value::Regex(number) => Ok(self.patterns.constants[*number].clone()),
            _ => Ok(self.patterns.compile(&value.bytes(&self.conversion_format))?),
        }
    }

    /// An element of one of the special arrays, if it is there.
    fn special_element(&self, slot: usize, subscript: &Value) -> Option<Text> {
        let Value::Array(array) = &self.globals[slot] else { return None };
        Some(self.text(array.get(subscript)?))
    }
}
