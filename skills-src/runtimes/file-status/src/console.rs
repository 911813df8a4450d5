//! The standard streams of a command that goes on after one file has failed.

use std::fmt::{Arguments, Display};
use std::io::{self, BufRead, BufWriter, StdoutLock, Write};

use program::{Failure, reason};

use crate::name::quote;

pub struct Console {
    command: String,
    output: BufWriter<StdoutLock<'static>>,
    /// The first failure to write to standard output, which is reported at the end.
    write_error: Option<io::Error>,
    /// The exit code so far.
    pub code: u8,
}

impl Console {
    /// Runs a command with a console, and returns its exit code.
    pub fn run(command: &str, main: impl FnOnce(&mut Self) -> Result<(), Failure>) -> Result<u8, Failure> {
        let output = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        let mut console = Self { command: command.to_owned(), output, write_error: None, code: 0 };
        let result = main(&mut console);
        console.flush();
        result?;
        match console.write_error {
            Some(error) => Err(Failure::new(1, format_args!("write error: {}", reason(&error)))),
            None => Ok(console.code),
        }
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        if let Err(error) = self.output.write_all(bytes.as_ref()) {
            self.write_error.get_or_insert(error);
        }
    }

    /// Lets `write!` and `writeln!` take a console.
    pub fn write_fmt(&mut self, arguments: Arguments) {
        if let Err(error) = self.output.write_fmt(arguments) {
            self.write_error.get_or_insert(error);
        }
    }

    pub fn flush(&mut self) {
        if let Err(error) = self.output.flush() {
            self.write_error.get_or_insert(error);
        }
    }

    /// Prints a message that leaves the exit code as it is.
    pub fn warn(&mut self, message: impl Display) {
        self.flush();
        let line = format!("{}: {message}\n", self.command);
        // There is nowhere to report a failure to write to standard error.
        let _ = io::stderr().write_all(line.as_bytes());
    }

    /// Prints a message, and makes the command fail when it ends.
    pub fn fail(&mut self, message: impl Display) {
        self.warn(message);
        self.code = self.code.max(1);
    }

    /// Reports the failure in `result`, if it has one, and otherwise returns its value.
    pub fn check<T>(&mut self, result: Result<T, Failure>) -> Option<T> {
        result.map_err(|failure| self.fail(failure.message)).ok()
    }

    /// Asks a question on standard error, and reads the answer from standard input. No answer means no.
    pub fn confirm(&mut self, question: impl Display) -> bool {
        self.flush();
        let _ = io::stderr().write_all(format!("{}: {question}? ", self.command).as_bytes());
        let mut answer = Vec::new();
        io::stdin().lock().read_until(b'\n', &mut answer).is_ok() && matches!(answer.first(), Some(b'y' | b'Y'))
    }
}

/// Words an error as "cannot ACTION 'PATH': REASON".
pub fn cannot<'a>(action: &'a str, path: &'a str) -> impl Fn(io::Error) -> Failure + 'a {
    move |error| Failure::new(1, format_args!("cannot {action} {}: {}", quote(path), reason(&error)))
}
