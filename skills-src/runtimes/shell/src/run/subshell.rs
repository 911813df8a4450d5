//! Subshells that the shell waits for. They run in its own instance, on a copy of its state.

use std::io::Read;
use std::rc::Rc;

use program::jobs;
use program::modes::{set_umask, umask};

use crate::Bytes;
use crate::shell::{Outcome, Shell, Stop};
use crate::syntax::{Command, Kind, List, Operator, Word};

impl Shell {
    pub(super) fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Outcome) -> u8 {
        let (state, descriptors, mask) = (self.state.clone(), self.descriptors.clone(), umask());
        // `$(jobs -p)` lists the parent's jobs.
        let (jobs, lingering) = (self.jobs.clone(), std::mem::take(&mut self.lingering));
        self.jobs.iter_mut().for_each(|job| job.is_inherited = true);
        self.become_subshell();
        let outcome = run(self);
        let status = self.end(outcome);
        if self.state.folder != state.folder {
            program::enter(&state.folder);
        }
        set_umask(mask);
        (self.state, self.descriptors, self.jobs, self.lingering) = (state, descriptors, jobs, lingering);
        status
    }

    pub(super) fn become_subshell(&mut self) {
        let state = &mut self.state;
        let (options, traps) = (state.options, std::mem::take(&mut state.traps));
        for (name, handler) in traps {
            let is_kept = match name.as_str() {
                "ERR" => options.errtrace,
                "DEBUG" | "RETURN" => options.functrace,
                _ => handler.is_empty(),
            };
            if is_kept {
                state.traps.insert(name, handler);
            } else if state.subshells == 0 {
                state.inherited_signals.push(name);
            }
        }
        (state.subshells, state.loops) = (state.subshells + 1, 0);
        self.reseed();
    }

    /// Ends a shell or a subshell: runs its `EXIT` trap, closes its files, and gives its status.
    pub fn end(&mut self, outcome: Outcome) -> u8 {
        let mut status = match outcome {
            Ok(status) | Err(Stop::Exit(status) | Stop::Return(status) | Stop::Fail(status)) => status,
            Err(Stop::Break(_) | Stop::Continue(_)) => 0,
            Err(Stop::Abandon) => 1,
        };
        self.state.status = status;
        if let Some(handler) = self.state.traps.remove("EXIT")
            && let Err(Stop::Exit(chosen)) = self.run_handler(handler)
        {
            status = chosen;
        }
        self.descriptors.clear();
        self.lingering.drain(..).for_each(|program| _ = jobs::wait(&[program], None));
        status
    }

    /// Runs `$(list)` and gives what it printed.
    pub fn capture(&mut self, list: &List) -> Outcome<Bytes> {
        let (mut text, (reader, writer)) = (Bytes::new(), jobs::pipe(false));
        let status = self.subshell(|shell| {
            shell.descriptors.insert(1, Rc::new(writer));
            shell.state.options.errexit &= shell.state.options.inherit_errexit;
            shell.state.trace_depth += 1;
            let Some(path) = only_input(list) else { return shell.run_list(list) };
            let path = shell.expand_text(&path.parts)?;
            let read = (&*shell.open(&path, jobs::Access::Read)?).read_to_end(&mut text);
            read.map(|_| 0).or_else(|error| shell.fail(1, program::reason(&error)))
        });
        (&reader).read_to_end(&mut text).expect("a pipe can be read");
        (self.state.status, self.substitution_status) = (status, Some(status));
        if text.contains(&0) {
            self.warn("warning: command substitution: ignored null byte in input");
            text.retain(|byte| *byte != 0);
        }
        text.truncate(text.iter().rposition(|byte| *byte != b'\n').map_or(0, |last| last + 1));
        Ok(text)
    }
}

/// The list's command, if it has only one.
pub(super) fn only_command(list: &List) -> Option<&Command> {
    let [chain] = &list[..] else { return None };
    let is_plain = chain.rest.is_empty() && !chain.is_background && !chain.first.is_negated && !chain.first.is_timed;
    match &chain.first.commands[..] {
        [command] if is_plain => Some(command),
        _ => None,
    }
}

/// The file of `$(< file)`.
fn only_input(list: &List) -> Option<&Word> {
    let command = only_command(list)?;
    match (&command.kind, &command.redirections[..]) {
        (Kind::Simple { assignments, words, .. }, [input]) if assignments.is_empty() && words.is_empty() => {
            (input.operator == Operator::Read && input.number.is_none()).then_some(&input.target)
        }
        _ => None,
    }
}
