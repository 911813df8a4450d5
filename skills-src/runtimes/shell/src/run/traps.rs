//! Runs the handlers that `trap` has set, and applies `set -e`.

use std::rc::Rc;

use crate::Bytes;
use crate::shell::{Outcome, Shell, Stop};

/// Linux's signals by number, after the shell's own `EXIT`.
pub const SIGNALS: [&str; 32] = [
    "EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
    "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH",
    "IO", "PWR", "SYS",
];

/// The signal that a number or a name such as `int` or `SIGINT` means.
pub fn signal_number(text: &[u8]) -> Option<u8> {
    let text = crate::shown(text).to_uppercase();
    let number =
        text.parse().ok().or_else(|| SIGNALS.iter().position(|name| *name == text.trim_start_matches("SIG")))?;
    (number < SIGNALS.len()).then_some(number as u8)
}

impl Shell {
    pub(super) fn run_trap(&mut self, name: &str) -> Outcome<()> {
        match self.state.traps.get(name).filter(|_| !self.is_in_trap) {
            Some(handler) => self.run_handler(handler.clone()),
            None => Ok(()),
        }
    }

    pub(super) fn run_handler(&mut self, handler: Bytes) -> Outcome<()> {
        let (status, line, statuses) = (self.state.status, self.state.line, self.state.pipe_statuses.clone());
        let was_in_trap = std::mem::replace(&mut self.is_in_trap, true);
        let outcome = self.run_text(handler, line);
        (self.state.status, self.state.line, self.state.pipe_statuses, self.is_in_trap) =
            (status, line, statuses, was_in_trap);
        outcome.map(drop)
    }

    pub(super) fn begin_command(&mut self, text: Rc<[u8]>) -> Outcome<()> {
        if !self.is_in_trap {
            self.state.command = text;
        }
        self.run_trap("DEBUG")
    }

    /// Runs the `ERR` trap and applies `set -e`, if the status is a failure that the script does not look at. A
    /// command does not set off a trap that it has set itself.
    pub(super) fn check_failure(&mut self, status: u8, had_trap: bool) -> Outcome {
        if status == 0 || self.state.conditions > 0 {
            return Ok(status);
        }
        self.state.status = status;
        if had_trap {
            self.run_trap("ERR")?;
        }
        if self.state.options.errexit { Err(Stop::Exit(status)) } else { Ok(status) }
    }

    /// Acts on the signals that the script has sent to itself.
    pub(super) fn deliver_signals(&mut self) -> Outcome<()> {
        while self.state.subshells == 0
            && let Some(signal) = self.pending_signals.pop()
        {
            self.receive(signal)?;
        }
        Ok(())
    }

    pub fn receive(&mut self, signal: u8) -> Outcome<()> {
        match self.state.traps.get(SIGNALS[usize::from(signal)]).filter(|_| SIGNALS[usize::from(signal)] != "KILL") {
            Some(handler) => self.run_handler(handler.clone()),
            None => Err(Stop::Exit(128 + signal)),
        }
    }
}
