//! Runs a pipeline. Its stages run side by side, and the last that is shell code runs in this instance.

use std::rc::Rc;
use std::time::Instant;

use program::jobs;

use super::jobs::{Connections, Started};
use crate::shell::{Outcome, Shell};
use crate::syntax::{Chain, Command, Kind, Pipeline, chain_text};
use crate::{shown, unavailable};

impl Shell {
    pub(super) fn run_pipeline(&mut self, pipeline: &Pipeline) -> Outcome {
        let start = pipeline.is_timed.then(Instant::now);
        let had_trap = self.state.traps.contains_key("ERR");
        let is_leaf = |kind: &Kind| {
            matches!(kind, Kind::Simple { .. } | Kind::Subshell(_) | Kind::Arithmetic(_) | Kind::Condition(_))
        };
        // The commands inside any other compound command answer for themselves.
        let counts = !matches!(&pipeline.commands[..], [only] if !is_leaf(&only.kind));
        let status = self.as_condition(pipeline.is_negated, |shell| match &pipeline.commands[..] {
            [only] => {
                let status = shell.run_command(only)?;
                if counts {
                    shell.state.pipe_statuses.clear();
                    shell.state.pipe_statuses.push(status);
                    shell.state.line = only.line;
                }
                Ok(status)
            }
            stages => shell.run_stages(stages),
        })?;
        if let Some(start) = start {
            self.report_time(start.elapsed().as_secs_f64(), pipeline.is_time_portable);
        }
        if status != 0
            && had_trap
            && counts
            && !self.is_in_trap
            && let [.., last] = &pipeline.commands[..]
            && (pipeline.commands.len() > 1 || !matches!(last.kind, Kind::Simple { .. }))
        {
            self.state.command = chain_text(&alone(last)).into();
        }
        match (pipeline.is_negated, counts) {
            (true, _) => Ok(u8::from(status == 0)),
            (false, true) => self.check_failure(status, had_trap),
            (false, false) => Ok(status),
        }
    }

    fn run_stages(&mut self, stages: &[Rc<Command>]) -> Outcome {
        let last = stages.len() - 1;
        let mut own =
            stages.iter().rposition(|stage| !self.is_plain_program(stage)).map(|index| (index, Connections::new()));
        let (mut started, mut input) = (Vec::new(), None);
        for (index, stage) in stages.iter().enumerate() {
            // What `echo` prints has an end, so it needs no second shell: it can fill the pipe before the next starts.
            let is_finite = index == 0 && self.only_prints(stage);
            let mut connections = Connections::from_iter(input.take());
            if index < last {
                let (reader, writer) = jobs::pipe(!is_finite);
                connections.push((1, Rc::new(writer)));
                input = Some((0, Rc::new(reader)));
            }
            started.push(match &mut own {
                _ if is_finite => Started::Ended(self.run_stage(stage, connections)),
                Some((own, kept)) if *own == index => {
                    *kept = connections;
                    Started::Ended(0)
                }
                _ => self.start_list(&vec![alone(stage)], connections),
            });
        }
        if let Some((index, connections)) = own.filter(|(_, connections)| !connections.is_empty()) {
            started[index] = Started::Ended(if index == last && self.state.options.lastpipe {
                let earlier = self.replace_descriptor(0, connections.into_iter().next().map(|(_, input)| input));
                let outcome = self.run_command(&stages[index]);
                self.replace_descriptor(0, earlier);
                outcome?
            } else {
                self.run_stage(&stages[index], connections)
            });
        }
        let statuses: Vec<_> = started.into_iter().map(|started| self.finish(started)).collect();
        let failure = statuses.iter().rev().find(|status| **status != 0).filter(|_| self.state.options.pipefail);
        let status = *failure.unwrap_or(&statuses[last]);
        self.state.pipe_statuses = statuses;
        Ok(status)
    }

    fn run_stage(&mut self, stage: &Command, connections: Connections) -> u8 {
        self.subshell(|shell| {
            shell.descriptors.extend(connections);
            shell.run_command(stage)
        })
    }

    fn only_prints(&self, command: &Command) -> bool {
        let Kind::Simple { words, .. } = &command.kind else { return false };
        let name = words.first().and_then(|name| name.literal());
        name.is_some_and(|name| matches!(name, b"echo" | b"printf") && !self.state.functions.contains_key(name))
    }

    /// The sandbox does not measure processor time, so only the real time is shown.
    fn report_time(&self, seconds: f64, is_portable: bool) {
        let chosen = self.state.variables.text("TIMEFORMAT").map(shown);
        let mut text = if is_portable { "real %2R" } else { chosen.as_deref().unwrap_or("\nreal\t%3lR") }.to_owned();
        for (digit, places) in [("", 3), ("0", 0), ("1", 1), ("2", 2), ("3", 3)] {
            let long = format!("{}m{:.places$}s", seconds as u64 / 60, seconds % 60.0);
            text = text.replace(&format!("%{digit}R"), &format!("{seconds:.places$}"));
            text = text.replace(&format!("%{digit}lR"), &long);
        }
        if text.contains('%') {
            self.warn(unavailable("a TIMEFORMAT with more than the real time"));
        } else if !text.is_empty() {
            self.say(text);
        }
    }
}

fn alone(command: &Rc<Command>) -> Chain {
    let first = Pipeline { commands: vec![command.clone()], ..Pipeline::default() };
    Chain { first, rest: Vec::new(), is_background: false }
}
