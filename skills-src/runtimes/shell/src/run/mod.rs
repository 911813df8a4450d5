//! Runs a script: its lists and compound commands here, and each other kind of step in a file of its own.

mod assign;
mod conditions;
mod external;
mod functions;
mod jobs;
mod loops;
mod pipeline;
mod redirect;
mod simple;
mod subshell;
mod traps;

pub use external::Lookup;
pub use jobs::{Job, RESUME, Substitution, resume};
pub use traps::{SIGNALS, signal_number};

use crate::shell::{Outcome, Shell, Stop, as_status};
use crate::syntax::{Arm, ArmEnding, Chain, Command, Kind, List, Parser, Word};
use crate::{Bytes, has_stack_left};

/// What bash reports of a script that it cannot parse.
const SYNTAX_ERROR: u8 = 2;

impl Shell {
    /// Parses and runs text, a line at a time.
    pub fn run_text(&mut self, text: Bytes, first_line: u32) -> Outcome {
        self.run_lines(Parser::new(text, first_line), |shell, _, list| shell.run_list(list))
    }

    /// Runs a script that came on standard input. Its commands read from there too, and so can take the lines after them.
    pub fn run_input(&mut self, text: Bytes) -> Outcome {
        self.run_lines(Parser::new(text, 1), |shell, parser, list| {
            let input = redirect::filled_pipe(&parser.take_rest());
            shell.descriptors.insert(0, input.clone());
            shell.take_input_as_own();
            let outcome = shell.run_list(list);
            parser.read_from(&mut &*input).expect("a pipe can be read");
            outcome
        })
    }

    fn run_lines(&mut self, mut parser: Parser, run: impl Fn(&mut Self, &mut Parser, &List) -> Outcome) -> Outcome {
        let mut status = 0;
        loop {
            parser.aliases =
                if self.state.options.expand_aliases { self.state.aliases.clone() } else { Default::default() };
            let list = match parser.next_line() {
                Ok(Some(list)) => list,
                Ok(None) => return Ok(status),
                Err(error) => {
                    self.state.line = error.line;
                    self.warn(error.message);
                    return Ok(SYNTAX_ERROR);
                }
            };
            if !self.state.options.noexec {
                status = match run(self, &mut parser, &list) {
                    Err(Stop::Abandon) if self.state.options.errexit => return Err(Stop::Exit(1)),
                    outcome => as_status(outcome)?,
                };
                self.state.status = status;
            }
        }
    }

    pub fn run_list(&mut self, list: &List) -> Outcome {
        let mut status = 0;
        for chain in list {
            status = if chain.is_background { self.start_background(chain)? } else { self.run_chain(chain)? };
            self.state.status = status;
            self.deliver_signals()?;
        }
        Ok(status)
    }

    fn run_chain(&mut self, chain: &Chain) -> Outcome {
        let mut status = self.as_condition(!chain.rest.is_empty(), |shell| shell.run_pipeline(&chain.first))?;
        for (index, (needs_success, pipeline)) in chain.rest.iter().enumerate() {
            if (status == 0) == *needs_success {
                self.state.status = status;
                status = self.as_condition(index + 1 < chain.rest.len(), |shell| shell.run_pipeline(pipeline))?;
            }
        }
        Ok(status)
    }

    /// Runs something whose failure the script looks at, and which `set -e` therefore lets pass.
    fn as_condition(&mut self, is_condition: bool, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        self.state.conditions += u32::from(is_condition);
        let outcome = run(self);
        self.state.conditions -= u32::from(is_condition);
        outcome
    }

    fn succeeds(&mut self, condition: &List) -> Outcome<bool> {
        Ok(self.as_condition(true, |shell| shell.run_list(condition))? == 0)
    }

    pub fn run_command(&mut self, command: &Command) -> Outcome {
        self.state.line = command.line;
        if !has_stack_left() {
            self.warn("functions or commands are nested too deeply for the sandbox");
            return Err(Stop::Exit(1));
        }
        let substitutions = self.substitutions.len();
        let outcome = match &command.kind {
            Kind::Simple { .. } => self.run_simple(command, false).map(|started| self.finish(started)),
            kind => match self.redirected(&command.redirections, |shell| shell.run_compound(kind)) {
                Err(Stop::Fail(status)) => self.check_failure(status, true),
                outcome => outcome,
            },
        };
        self.end_substitutions(substitutions);
        outcome
    }

    fn run_compound(&mut self, kind: &Kind) -> Outcome {
        match kind {
            Kind::Simple { .. } => unreachable!("a simple command is run with its own redirections"),
            Kind::Group(list) => self.run_list(list),
            Kind::Subshell(list) => Ok(self.subshell(|shell| shell.run_list(list))),
            Kind::If { branches, otherwise } => {
                for (condition, body) in branches {
                    if self.succeeds(condition)? {
                        return self.run_list(body);
                    }
                }
                self.run_list(otherwise)
            }
            Kind::While { condition, body, is_until } => {
                self.repeat(body, |shell| Ok(shell.succeeds(condition)? != *is_until))
            }
            Kind::For { name, words, body } => self.run_for(name, words.as_deref(), body),
            Kind::Select { name, words, body } => self.run_select(name, words.as_deref(), body),
            Kind::ArithmeticFor { start, condition, step, body } => {
                let mut next = start;
                as_status(self.repeat(body, |shell| {
                    shell.expand_arithmetic(&std::mem::replace(&mut next, step).parts)?;
                    Ok(condition.text.is_empty() || shell.expand_arithmetic(&condition.parts)? != 0)
                }))
            }
            Kind::Case { subject, arms } => self.run_case(subject, arms),
            Kind::Arithmetic(expression) => {
                self.begin_command(expression.text[..].into())?;
                self.trace(|| [b"((", &expression.text[2..expression.text.len() - 2], b"))"].join(&b' '))?;
                as_status(self.expand_arithmetic(&expression.parts).map(|value| u8::from(value == 0)))
            }
            Kind::Condition(condition) => as_status(self.holds(condition).map(|holds| u8::from(!holds))),
            Kind::Function { name, body } => Ok(self.define_function(name, body)),
        }
    }

    fn run_case(&mut self, subject: &Word, arms: &[Arm]) -> Outcome {
        let (subject, mut status, mut falls_through) = (self.expand_text(&subject.parts)?, 0, false);
        for arm in arms {
            let (mut patterns, mut is_taken) = (arm.patterns.iter(), falls_through);
            while !is_taken && let Some(pattern) = patterns.next() {
                is_taken = self.expand_pattern(&pattern.parts, true)?.matches(&subject);
            }
            if is_taken {
                status = self.run_list(&arm.body)?;
                falls_through = arm.ending == ArmEnding::FallThrough;
                if arm.ending == ArmEnding::Stop {
                    break;
                }
            }
        }
        Ok(status)
    }
}
