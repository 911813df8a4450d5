//! A running shell, its streams, and the ways in which a command can end.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::rc::{Rc, Weak};

use program::jobs::{self, Channel};

use crate::run::{Job, Substitution};
use crate::state::State;
use crate::{Bytes, shown};

/// What a shell reports of a program that `SIGPIPE` ended.
const BROKEN_PIPE: u8 = 141;

/// The open files, by number.
pub type Descriptors = BTreeMap<u32, Rc<Channel>>;

/// Why the commands that follow are not run.
#[derive(Clone, Copy)]
pub enum Stop {
    /// It leaves this many loops.
    Break(u32),
    Continue(u32),
    Return(u8),
    Exit(u8),
    /// An error that ends the present line of the script. The next line still runs.
    Abandon,
    /// An error that ends one builtin with this status.
    Fail(u8),
}

/// By default, an exit status.
pub type Outcome<T = u8> = Result<T, Stop>;

#[derive(Default)]
pub struct Shell {
    pub state: State,
    pub descriptors: Descriptors,
    pub jobs: Vec<Job>,
    /// The process substitutions of the running commands.
    pub substitutions: Vec<Substitution>,
    /// The programs that read from `>(...)` and outlive their command. The shell waits for them as it ends.
    pub lingering: Vec<u32>,
    /// The status of the last command substitution in the present command.
    pub substitution_status: Option<u8>,
    /// The signals that a subshell has sent to this instance's main shell.
    pub pending_signals: Vec<u8>,
    /// How many variables' values are being evaluated as arithmetic, one within another.
    pub arithmetic_depth: u32,
    pub is_in_trap: bool,
    pub has_warned_of_cut_character: bool,
    /// Whether the next program that is started is a background job.
    pub is_starting_job: bool,
    /// The script's own standard input, as opposed to that of a pipeline or a redirection.
    pub own_input: Weak<Channel>,
    /// The statuses of the jobs that `wait` has taken off the list.
    pub finished_jobs: BTreeMap<u32, u8>,
    /// The latest regular expressions, each after its pattern and options.
    pub regexes: Vec<((Bytes, posix_regex::Options), posix_regex::Regex)>,
}

impl Shell {
    pub fn new(state: State) -> Self {
        program::enter(&state.folder);
        let descriptors = jobs::take_inherited().into_iter().map(|(number, channel)| (number, Rc::new(channel)));
        let mut shell = Self { state, descriptors: descriptors.collect(), ..Self::default() };
        shell.reseed();
        shell.report_panics();
        shell
    }

    /// The shell has taken WASI's standard error, on which Rust would print a panic.
    fn report_panics(&self) {
        thread_local!(static ERRORS: RefCell<Weak<Channel>> = RefCell::default());
        ERRORS.set(self.descriptors.get(&2).map(Rc::downgrade).unwrap_or_default());
        std::panic::set_hook(Box::new(|panic| {
            if let Some(errors) = ERRORS.with_borrow(Weak::upgrade) {
                writeln!(&*errors, "bash: {panic}").ok();
            }
        }));
    }

    pub fn take_input_as_own(&mut self) {
        self.own_input = self.descriptors.get(&0).map(Rc::downgrade).unwrap_or_default();
    }

    pub fn reseed(&mut self) {
        self.state.random = (wasip2::random::random::get_random_u64() as u32, 0);
    }

    /// Writes a builtin's output, and gives the status of success.
    pub fn print(&self, text: impl AsRef<[u8]>) -> Outcome {
        let Some(output) = self.descriptors.get(&1) else { return self.fail(1, "write error: Bad file descriptor") };
        match (&**output).write_all(text.as_ref()) {
            Ok(()) => Ok(0),
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Stop::Exit(BROKEN_PIPE)),
            Err(error) => self.fail(1, format_args!("write error: {}", program::reason(&error))),
        }
    }

    pub fn print_lines(&self, lines: impl IntoIterator<Item: AsRef<[u8]>>) -> Outcome {
        self.print(lines.into_iter().flat_map(|line| [line.as_ref(), b"\n"].concat()).collect::<Bytes>())
    }

    /// Writes a line to standard error. There is nowhere to report that this failed.
    pub fn say(&self, line: impl AsRef<[u8]>) {
        self.descriptors.get(&2).map(|errors| (&**errors).write_all(&[line.as_ref(), b"\n"].concat()));
    }

    /// Reports an error, with its place in the script.
    pub fn warn(&self, message: impl Display) {
        let source = if self.state.source.is_empty() { &self.state.name } else { &*self.state.source };
        self.say(format!("{}: line {}: {message}", shown(source), self.state.line));
    }

    /// Reports an error that ends the running builtin.
    pub fn fail<T>(&self, status: u8, message: impl Display) -> Outcome<T> {
        self.warn(message);
        Err(Stop::Fail(status))
    }

    /// Reports an error that ends the present line.
    pub fn abandon<T>(&self, message: impl Display) -> Outcome<T> {
        self.warn(message);
        Err(Stop::Abandon)
    }

    /// Reports an error that ends the shell.
    pub fn die<T>(&self, message: impl Display) -> Outcome<T> {
        self.warn(message);
        Err(Stop::Exit(if self.state.options.is_command_line && self.state.subshells == 0 { 127 } else { 1 }))
    }
}

/// Turns an error that has been reported into a status, for a command that a script may test.
pub fn as_status(outcome: Outcome) -> Outcome {
    match outcome {
        Err(Stop::Abandon) => Ok(1),
        Err(Stop::Fail(status)) => Ok(status),
        other => other,
    }
}
