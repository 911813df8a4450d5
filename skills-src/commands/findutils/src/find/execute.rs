//! Runs the commands of `-exec`, `-execdir`, `-ok` and `-okdir`.

use file_status::Console;
use program::child::{self, Child};
use program::jobs::Access;
use program::{Failure, Invocation};

use super::entry::Entry;
use crate::COMMAND_LINE_SIZE;

const PLACEHOLDER: &[u8] = b"{}";

pub struct Command {
    words: Vec<Vec<u8>>,
    is_in_folder: bool,
    asks: bool,
    /// The files gathered for a command that ends in `{} +`.
    batch: Option<Batch>,
}

#[derive(Default)]
struct Batch {
    folder: Option<String>,
    paths: Vec<Vec<u8>>,
    size: usize,
}

impl Command {
    /// Reads the words after `action`, up to and with `;` or `{} +`.
    pub fn parse(action: &str, rest: &mut impl Iterator<Item = Vec<u8>>) -> Result<Self, Failure> {
        let mut command = Self {
            words: Vec::new(),
            is_in_folder: action.ends_with("dir"),
            asks: action.starts_with("-ok"),
            batch: None,
        };
        let missing = || Failure::new(1, format_args!("missing argument to `{action}'"));
        let has_placeholder = |word: &Vec<u8>| word.windows(2).any(|pair| pair == PLACEHOLDER);
        loop {
            let word = rest.next().ok_or_else(missing)?;
            if word == b";" {
                break;
            }
            if word == b"+" && !command.asks && command.words.last().is_some_and(has_placeholder) {
                if command.words.pop().is_some_and(|last| last != PLACEHOLDER)
                    || command.words.iter().any(has_placeholder)
                {
                    return Err(Failure::new(1, format_args!("with {action} ... +, {{}} must appear once, by itself")));
                }
                command.batch = Some(Batch::default());
                break;
            }
            command.words.push(word);
        }
        if command.words.is_empty() && command.batch.is_none() { Err(missing()) } else { Ok(command) }
    }

    /// Runs the command on a file, or adds the file to the batch. Returns the value of the action.
    pub fn accept(&mut self, entry: &Entry, console: &mut Console) -> bool {
        let (folder, path) = match entry.split() {
            _ if !self.is_in_folder => (None, entry.path.clone()),
            ("", name) => (Some("/"), format!("./{name}")),
            (folder, name) => (Some(folder), format!("./{name}")),
        };
        let Some(batch) = &self.batch else {
            let line: Vec<_> =
                self.words.iter().map(|word| crate::xargs::replace(word, PLACEHOLDER, path.as_bytes())).collect();
            let question = format_args!("< {} ... {} > ", String::from_utf8_lossy(&line[0]), entry.path);
            return (!self.asks || console.confirm(question)) && self.run(line, folder, console);
        };
        let own_size: usize = self.words.iter().map(|word| word.len() + 1).sum();
        if batch.folder.as_deref() != folder || own_size + batch.size + path.len() + 1 > COMMAND_LINE_SIZE {
            self.run_batch(console);
        }
        let batch = self.batch.get_or_insert_default();
        batch.folder = folder.map(str::to_owned);
        batch.size += path.len() + 1;
        batch.paths.push(path.into_bytes());
        true
    }

    /// Unlike a command that is run for each file, one for a batch makes `find` fail if it fails.
    pub fn run_batch(&mut self, console: &mut Console) {
        if let Some(batch) = self.batch.as_mut().map(std::mem::take).filter(|batch| !batch.paths.is_empty())
            && !self.run([self.words.clone(), batch.paths].concat(), batch.folder.as_deref(), console)
        {
            console.code = 1;
        }
    }

    fn run(&self, arguments: Vec<Vec<u8>>, folder: Option<&str>, console: &mut Console) -> bool {
        console.flush();
        let start = || -> Result<Child, Failure> {
            let mut invocation = Invocation { arguments, ..child::invocation([""; 0]) };
            if let Some(folder) = folder {
                invocation.folder = std::fs::canonicalize(folder)?.to_string_lossy().into_owned();
            }
            // The answers to the questions come from standard input, so the command must not read it.
            let input = self.asks.then(|| child::open("/dev/null", Access::Read)).transpose()?;
            Child::spawn(&invocation, input.as_ref(), None)
        };
        console.check(start()).is_some_and(|child| child.wait() == 0)
    }
}
