//! Runs a simple command: its assignments, and then a function, a builtin or a program.

use std::rc::Rc;

use super::Lookup;
use super::jobs::Started;
use crate::shell::{Outcome, Shell, Stop, as_status};
use crate::state::{Function, Scope};
use crate::syntax::{Assignment, Command, Kind};
use crate::{Bytes, builtins, quoting};

const MISSING_HANDLER: &[u8] = b"command_not_found_handle";

impl Shell {
    /// With `leaves_running`, a program is started and not waited for.
    pub(super) fn run_simple(&mut self, command: &Command, leaves_running: bool) -> Outcome<Started> {
        let Kind::Simple { assignments, words, text } = &command.kind else { unreachable!("the caller has looked") };
        self.begin_command(text.clone())?;
        self.substitution_status = None;
        let line = self.expand_words(words)?;
        if line.is_empty() {
            assignments.iter().try_for_each(|assignment| self.perform(assignment))?;
            let outcome = self.redirected(&command.redirections, |shell| Ok(shell.substitution_status.unwrap_or(0)));
            return as_status(outcome).map(Started::Ended);
        }
        if line == [b"exec"] {
            return as_status(self.redirect_for_good(&command.redirections)).map(Started::Ended);
        }
        let outcome = self.with_assignments(assignments, |shell| {
            shell.trace(|| line.iter().map(|word| quoting::if_needed(word)).collect::<Vec<_>>().join(&b' '))?;
            shell.redirected(&command.redirections, |shell| match shell.state.functions.get(&line[0]) {
                Some(function) => shell.call(function.clone(), &line).map(Started::Ended),
                None if let Some(handler) = shell.handler_of_missing(&line[0]) => {
                    let line = [&[MISSING_HANDLER.to_vec()], &line[..]].concat();
                    Ok(Started::Ended(shell.subshell(|shell| {
                        Rc::make_mut(&mut shell.state.functions).remove(MISSING_HANDLER);
                        shell.call(handler, &line)
                    })))
                }
                None if leaves_running => Ok(shell.start_program(line.clone(), shell.environment())),
                None => shell.run_builtin_or_program(&line).map(Started::Ended),
            })
        });
        self.state.last_argument = line.into_iter().next_back().unwrap_or_default();
        outcome.or_else(|stop| if let Stop::Fail(status) = stop { Ok(Started::Ended(status)) } else { Err(stop) })
    }

    /// The function that the script has for commands that are not there, if this is such a command.
    fn handler_of_missing(&self, name: &[u8]) -> Option<Function> {
        let handler = self.state.functions.get(MISSING_HANDLER)?;
        let is_missing = !name.contains(&b'/') && builtins::find(name).is_none();
        (is_missing && matches!(self.look_up(name), Lookup::Missing)).then(|| handler.clone())
    }

    /// Runs a command line, passing over any function of that name.
    pub fn run_builtin_or_program(&mut self, line: &[Bytes]) -> Outcome {
        match builtins::find(&line[0]) {
            Some(builtin) => as_status(builtin(self, line)),
            None => Ok(self.run_program(line.to_vec(), self.environment())),
        }
    }

    /// Runs something with variables that last only as long as it does.
    fn with_assignments<T>(
        &mut self,
        assignments: &[Assignment],
        run: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        if assignments.is_empty() {
            return run(self);
        }
        self.state.variables.scopes.push(Scope::default());
        let assigned = assignments.iter().try_for_each(|assignment| {
            let name = assignment.name.as_str();
            let mut shadow = self.state.variables.get(name).map(|outer| (**outer).clone()).unwrap_or_default();
            shadow.is_exported = true;
            self.state.variables.scopes.last_mut().map(|scope| scope.variables.insert(name.into(), Rc::new(shadow)));
            self.perform(assignment)
        });
        let outcome = assigned.and_then(|()| run(self));
        self.state.variables.scopes.pop();
        outcome
    }

    /// Shows a command under `set -x`.
    pub(super) fn trace(&mut self, text: impl FnOnce() -> Bytes) -> Outcome<()> {
        if !self.state.options.xtrace {
            return Ok(());
        }
        self.state.options.xtrace = false;
        let (prompt, status) = (self.state.parameter("PS4").unwrap_or_default(), self.substitution_status);
        let prompt = self.expand_prompt(&prompt);
        (self.state.options.xtrace, self.substitution_status) = (true, status);
        let prompt = prompt?;
        let depth = prompt[..prompt.len().min(1)].repeat(self.state.trace_depth as usize);
        self.say([depth, prompt, text()].concat());
        Ok(())
    }
}
