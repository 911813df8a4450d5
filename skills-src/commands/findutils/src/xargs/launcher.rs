//! Starts the commands of `xargs`, and turns their exit codes into its own.

use file_status::name::quote;
use program::child::{self, Child, NOT_FOUND};
use program::jobs::{self, Access, Channel};
use program::{Failure, Invocation};

use super::options::Options;

/// The most commands that run at once, whatever `-P` allows. All of them share the call's memory.
const MAX_PARALLELISM: usize = 8;
const SOME_FAILED: u8 = 123;
const ASKED_TO_STOP: u8 = 124;
const KILLED: u8 = 125;
/// The exit code of a program that wrote to a closed pipe.
const BROKEN_PIPE: u8 = 141;

pub struct Launcher<'a> {
    options: &'a Options,
    /// What the commands read if the items come from standard input.
    null: Option<Channel>,
    running: Vec<u32>,
    pub has_started_any: bool,
    pub code: u8,
}

impl<'a> Launcher<'a> {
    pub fn new(options: &'a Options) -> Result<Self, Failure> {
        let null = options.file.is_none().then(|| child::open("/dev/null", Access::Read)).transpose()?;
        Ok(Self { options, null, running: Vec::new(), has_started_any: false, code: 0 })
    }

    /// Starts a command, and waits until there is room for another.
    pub fn start(&mut self, arguments: Vec<Vec<u8>>) -> Result<(), Failure> {
        if self.options.is_verbose {
            eprintln!("{}", arguments.iter().map(|word| show(word)).collect::<Vec<_>>().join(" "));
        }
        let invocation = Invocation { arguments, ..child::invocation([""; 0]) };
        self.running.push(Child::spawn(&invocation, self.null.as_ref(), None)?.0);
        self.has_started_any = true;
        if self.running.len() == self.options.parallelism || self.running.len() == MAX_PARALLELISM {
            self.wait_for_one()?;
        }
        Ok(())
    }

    pub fn wait_for_all(&mut self) -> Result<(), Failure> {
        let mut outcome = Ok(());
        while !self.running.is_empty() {
            outcome = outcome.and(self.wait_for_one());
        }
        outcome
    }

    fn wait_for_one(&mut self) -> Result<(), Failure> {
        let (number, code) = jobs::wait(&self.running, None).unwrap_or((self.running[0], NOT_FOUND));
        self.running.retain(|&other| other != number);
        let stop = |code, why: &str| Err(Failure::new(code, format_args!("{}: {why}", show(&self.options.command[0]))));
        match code {
            0 => {}
            u8::MAX => return stop(ASKED_TO_STOP, "exited with status 255; aborting"),
            BROKEN_PIPE => return stop(KILLED, "terminated by signal 13"),
            NOT_FOUND if !self.is_command_known()? => return stop(NOT_FOUND, "No such file or directory"),
            _ => self.code = SOME_FAILED,
        }
        Ok(())
    }

    /// An unknown name goes to the shell, whose exit code for it a command that does exist could also give.
    fn is_command_known(&self) -> Result<bool, Failure> {
        let mut question = child::invocation(["sh", "-c", "command -v -- \"$0\" > /dev/null"]);
        question.arguments.push(self.options.command[0].clone());
        Ok(Child::spawn(&question, None, None)?.wait() == 0)
    }
}

/// A word as a shell would need it.
fn show(word: &[u8]) -> String {
    let word = String::from_utf8_lossy(word);
    let is_plain = |letter: char| letter.is_alphanumeric() || "%+,-./:@]_{}".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) { word.into_owned() } else { quote(&word) }
}
