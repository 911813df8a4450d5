//! Commands that run beside the shell: a pipeline's stages, background jobs and process substitutions.
//!
//! A plain program is simply started. Shell code gets a second shell, which is handed a copy of this one's state.

use std::rc::Rc;

use program::jobs::{self, Access, Channel};

use super::subshell::only_command;
use crate::shell::{Outcome, Shell};
use crate::state::State;
use crate::syntax::{Assigned, Chain, Command, Kind, List, Operation, Part, Subscript};
use crate::{Bytes, builtins};

/// The argument of `bash` that the copy of a shell's state follows.
pub const RESUME: &[u8] = b"--resume-subshell";
/// One more background job waits for one of these to end, since each can hold two of the call's open files.
const MAX_RUNNING_JOBS: usize = 48;
/// Bash numbers process substitutions downwards from here.
const FIRST_SUBSTITUTION: u32 = 63;

#[derive(Clone, Copy)]
pub enum Started {
    Running(u32),
    Ended(u8),
}

#[derive(Clone)]
pub struct Job {
    /// What `%1` and its kin name.
    pub index: usize,
    pub program: u32,
    pub text: Rc<[u8]>,
    pub status: Option<u8>,
    /// Whether it is the job of this subshell's parent, which alone may wait for it.
    pub is_inherited: bool,
}

pub struct Substitution {
    number: u32,
    /// The program that reads what the command writes to `>(...)`.
    reader: Option<u32>,
}

/// Channels for a command, in place of the shell's own of those numbers.
pub(super) type Connections = Vec<(u32, Rc<Channel>)>;

/// Goes on in a fresh instance from what `Shell::fork` sent.
pub fn resume(sent: &[u8]) -> Option<u8> {
    let (state, list): (State, List) = postcard::from_bytes(sent).ok()?;
    let mut shell = Shell::new(state);
    shell.become_subshell();
    let outcome = shell.run_list(&list);
    Some(shell.end(outcome))
}

impl Shell {
    pub(super) fn finish(&self, started: Started) -> u8 {
        match started {
            Started::Ended(status) => status,
            Started::Running(program) => jobs::wait(&[program], None).map_or(crate::NOT_FOUND, |(_, status)| status),
        }
    }

    /// Whether the command is a program whose line can be expanded without running anything.
    pub(super) fn is_plain_program(&self, command: &Command) -> bool {
        let Kind::Simple { assignments, words, .. } = &command.kind else { return false };
        let is_program = words.first().and_then(|name| name.literal()).is_some_and(|name| {
            !self.state.functions.contains_key(name) && builtins::find(name).is_none() && !name.contains(&b'{')
        });
        is_program
            && words.iter().all(|word| is_inert(&word.parts))
            && assignments.iter().all(|it| matches!(&it.value, Assigned::Scalar(parts) if is_inert(parts)))
            && command.redirections.iter().all(|it| is_inert(&it.target.parts))
            && command.redirections.iter().flat_map(|it| &it.document).all(|body| is_inert(&body.borrow().parts))
    }

    pub(super) fn start_list(&mut self, list: &List, connections: Connections) -> Started {
        let Some(command) = only_command(list).filter(|command| self.is_plain_program(command)) else {
            return self.fork(list, connections);
        };
        let mut started = None;
        let status = self.subshell(|shell| {
            shell.descriptors.extend(connections);
            shell.state.line = command.line;
            started = Some(shell.run_simple(command, true)?);
            Ok(0)
        });
        started.unwrap_or(Started::Ended(status))
    }

    fn fork(&mut self, list: &List, connections: Connections) -> Started {
        let sent = postcard::to_allocvec(&(&self.state, list)).expect("the state has only plain data");
        let mut descriptors = self.descriptors.clone();
        descriptors.extend(connections);
        self.spawn(vec![Bytes::from("bash"), RESUME.to_vec(), sent], Vec::new(), &descriptors)
    }

    pub(super) fn start_background(&mut self, chain: &Chain) -> Outcome {
        while self.running_jobs().len() >= MAX_RUNNING_JOBS && self.reap(&self.running_jobs(), None).is_some() {}
        // A script's job does not take the script's input, unless that comes from a pipe or a redirection of its own.
        let is_own = self.descriptors.get(&0).is_some_and(|input| Rc::as_ptr(input) == self.own_input.as_ptr());
        let input = is_own.then(|| self.open(b"/dev/null", Access::Read)).transpose()?;
        let list = vec![Chain { is_background: false, ..chain.clone() }];
        self.is_starting_job = true;
        let started = self.start_list(&list, Vec::from_iter(input.map(|input| (0, input))));
        self.is_starting_job = false;
        let (program, status) = match started {
            Started::Running(program) => (program, None),
            // No program has such a number.
            Started::Ended(status) => (u32::MAX / 2 - self.jobs.len() as u32, Some(status)),
        };
        let index = self.jobs.last().map_or(1, |job| job.index + 1);
        self.jobs.push(Job {
            index,
            program,
            text: crate::syntax::chain_text(chain).into(),
            status,
            is_inherited: false,
        });
        self.state.last_job = Some(program);
        Ok(0)
    }

    pub fn running_jobs(&self) -> Vec<u32> {
        self.jobs.iter().filter(|job| job.status.is_none() && !job.is_inherited).map(|job| job.program).collect()
    }

    /// Waits for one of these jobs to end, and notes its status.
    pub fn reap(&mut self, programs: &[u32], timeout_millis: Option<u64>) -> Option<u32> {
        let (program, status) = jobs::wait(programs, timeout_millis)?;
        self.jobs.iter_mut().filter(|job| job.program == program).for_each(|job| job.status = Some(status));
        Some(program)
    }

    /// Starts `<(list)` or `>(list)`, and gives the path that stands for it.
    pub fn substitute_process(&mut self, list: &List, is_written: bool) -> Outcome<String> {
        let (reader, writer) = jobs::pipe(true);
        let (kept, given) = if is_written { (writer, (0, Rc::new(reader))) } else { (reader, (1, Rc::new(writer))) };
        let program = match self.start_list(list, vec![given]) {
            Started::Running(program) => Some(program),
            Started::Ended(_) => None,
        };
        let Some(number) = (3..=FIRST_SUBSTITUTION).rev().find(|number| !self.descriptors.contains_key(number)) else {
            return self.abandon("too many process substitutions");
        };
        self.descriptors.insert(number, Rc::new(kept));
        self.substitutions.push(Substitution { number, reader: program.filter(|_| is_written) });
        self.state.last_job = program;
        Ok(format!("/dev/fd/{number}"))
    }

    /// Closes the process substitutions after the first `kept`.
    pub(super) fn end_substitutions(&mut self, kept: usize) {
        while self.substitutions.len() > kept
            && let Some(Substitution { number, reader }) = self.substitutions.pop()
        {
            let is_closed = self.descriptors.remove(&number).and_then(Rc::into_inner).is_some();
            match reader {
                Some(reader) if is_closed => _ = jobs::wait(&[reader], None),
                reader => self.lingering.extend(reader),
            }
        }
    }
}

/// Whether expanding these parts runs no command. One that did might wait for a stage that has not started.
fn is_inert(parts: &[Part]) -> bool {
    parts.iter().all(|part| match part {
        Part::Literal(_) | Part::Quoted(_) => true,
        Part::DoubleQuoted(inner) | Part::Arithmetic(inner) => is_inert(inner),
        Part::Parameter(parameter) => {
            matches!(parameter.operation, Operation::Value | Operation::Length)
                && !matches!(&parameter.subscript, Some(Subscript::Key(key)) if !is_inert(key))
        }
        _ => false,
    })
}
