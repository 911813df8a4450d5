//! Finds and starts programs: the sandbox's own commands, and scripts.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use program::modes::{self, SCRIPT_ENDINGS};
use program::{Invocation, jobs, os_string};

use super::jobs::Started;
use crate::shell::{Descriptors, Shell};
use crate::{Bytes, NOT_FOUND, base_name, launchers, script, shown, syntax, system, unavailable};

/// What a shell reports of a file that is there and cannot be run.
const NOT_RUNNABLE: u8 = 126;

/// Where a program's name leads.
pub enum Lookup {
    /// One of the sandbox's commands or a granted native program, by the path that it seems to have.
    Provided(Bytes),
    File(Bytes),
    Missing,
}

impl Shell {
    /// The variables that a child gets, with the exported functions as bash passes them.
    pub fn environment(&self) -> Vec<(Bytes, Bytes)> {
        let functions = self.state.functions.iter().filter(|(_, function)| function.is_exported);
        let functions =
            functions.map(|(name, it)| ([b"BASH_FUNC_", &name[..], b"%%"].concat(), syntax::function_text(&it.body)));
        self.state.variables.exported().into_iter().chain(functions).collect()
    }

    pub fn look_up(&self, name: &[u8]) -> Lookup {
        let at = |path: Bytes| match system::is_in_program_folder(&path) {
            true => system::can_start(base_name(&path)).then_some(Lookup::Provided(path)),
            false => Path::new(&os_string(&*path)).is_file().then_some(Lookup::File(path)),
        };
        if name.contains(&b'/') {
            return at(name.to_vec()).unwrap_or(Lookup::Missing);
        }
        let folders = self.state.variables.text("PATH").unwrap_or(b"/usr/bin").split(|byte| *byte == b':');
        let mut paths = folders.map(|folder| [if folder.is_empty() { b"." } else { folder }, b"/", name].concat());
        paths.find_map(at).unwrap_or(Lookup::Missing)
    }

    pub fn run_program(&mut self, line: Vec<Bytes>, environment: Vec<(Bytes, Bytes)>) -> u8 {
        let started = self.start_program(line, environment);
        self.finish(started)
    }

    /// Starts a program, and gives its number if it is running, or else its status.
    pub fn start_for_number(&mut self, line: Vec<Bytes>, environment: Vec<(Bytes, Bytes)>) -> Result<u32, u8> {
        match self.start_program(line, environment) {
            Started::Running(number) => Ok(number),
            Started::Ended(status) => Err(status),
        }
    }

    pub(super) fn start_program(&mut self, line: Vec<Bytes>, environment: Vec<(Bytes, Bytes)>) -> Started {
        match launchers::answer_install(&line) {
            Some(Ok(note)) => return Started::Ended(self.print_lines([note.into_bytes()]).is_err().into()),
            Some(Err(refusal)) => {
                self.say(refusal);
                return Started::Ended(1);
            }
            None => {}
        }
        match self.resolve(line) {
            Ok(line) => self.spawn(line, environment, &self.descriptors),
            Err((status, message)) => {
                self.say(message);
                Started::Ended(status)
            }
        }
    }

    /// The line with a program's bare name first, or else a status and a message.
    fn resolve(&self, mut line: Vec<Bytes>) -> Result<Vec<Bytes>, (u8, String)> {
        let name = shown(&line[0]).into_owned();
        match self.look_up(&line[0]) {
            Lookup::File(path) => {
                let interpreter = interpreter_of(&path)?;
                line[0] = path;
                line.splice(..0, interpreter);
                if !system::can_start(&line[0]) {
                    return Err((NOT_FOUND, system::refusal(&line[0])));
                }
            }
            Lookup::Provided(path) => line[0] = base_name(&path).to_vec(),
            // Instructions name the interpreter of a virtual environment, which stands for ours.
            Lookup::Missing if name.contains('/') && system::is_interpreter(base_name(&line[0])) => {
                line[0] = base_name(&line[0]).to_vec();
            }
            Lookup::Missing if !name.contains('/') || system::is_in_program_folder(&line[0]) => {
                return Err((NOT_FOUND, system::refusal(&line[0])));
            }
            Lookup::Missing if Path::new(&name).is_dir() => {
                return Err((NOT_RUNNABLE, format!("bash: {name}: Is a directory")));
            }
            Lookup::Missing => return Err((NOT_FOUND, format!("bash: {name}: No such file or directory"))),
        }
        Ok(line)
    }

    pub(super) fn spawn(
        &self,
        arguments: Vec<Bytes>,
        environment: Vec<(Bytes, Bytes)>,
        descriptors: &Descriptors,
    ) -> Started {
        let channels: Vec<_> = descriptors.iter().map(|(number, channel)| (*number, &**channel)).collect();
        let invocation = Invocation { arguments, environment, folder: self.state.folder.clone() };
        jobs::spawn(&invocation, Some(&channels), self.is_starting_job).map(Started::Running).unwrap_or_else(
            |message| {
                self.say(message);
                Started::Ended(NOT_FOUND)
            },
        )
    }
}

/// The command that runs a file: the one on its `#!` line, or the one for its ending, or else the shell.
fn interpreter_of(path: &[u8]) -> Result<Vec<Bytes>, (u8, String)> {
    let mut start = Bytes::new();
    let read = File::open(os_string(path)).and_then(|file| file.take(256).read_to_end(&mut start));
    read.map_err(|error| (NOT_RUNNABLE, format!("bash: {}: {}", shown(path), program::reason(&error))))?;
    if start.contains(&0) {
        return Err((NOT_FOUND, unavailable(shown(path))));
    }
    if let Some(first_line) =
        script::cleaned(start).strip_prefix(b"#!").and_then(|rest| rest.split(|byte| *byte == b'\n').next())
    {
        let mut words =
            first_line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(<[u8]>::to_vec).peekable();
        let mut name = words.next().map(|path| base_name(&path).to_vec()).unwrap_or_default();
        words.next_if(|word| name == b"env" && word == b"-S");
        name = words.next_if(|word| name == b"env" && !word.starts_with(b"-") && !word.contains(&b'=')).unwrap_or(name);
        return Ok([name].into_iter().chain(words).collect());
    }
    let by_ending = SCRIPT_ENDINGS.iter().find(|(ending, _)| path.ends_with(format!(".{ending}").as_bytes()));
    if by_ending.is_none() && modes::get(os_string(path)).is_ok_and(|mode| mode & 0o111 == 0) {
        return Err((NOT_RUNNABLE, format!("bash: {}: Permission denied", shown(path))));
    }
    Ok(vec![by_ending.map_or("bash", |(_, interpreter)| interpreter).into()])
}
