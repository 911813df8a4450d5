//! `skillcell run`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use skillcell_agent::{Ending, Task};
use skillcell_broker::Broker;

use super::terminal_session::{Options, TerminalSession};
use crate::keyboard::{self, Messages};
use crate::{on_interrupt, terminal};

#[derive(Args)]
#[command(after_help = "Type while it works to steer it. Exits with 0 only if the task finished and was verified.\n\n\
    Examples:\n  skillcell run 'Summarise notes.txt in summary.docx' --model ollama/qwen3 --expect summary.docx\n  \
    skillcell run 'Make the tests pass' --agent codex --check 'make test'\n  \
    skillcell run --resume")]
pub struct Run {
    /// What to do, in your own words
    #[arg(required_unless_present = "resume")]
    task: Option<String>,
    #[command(flatten)]
    options: Options,
    /// A file that the task must write (repeatable)
    #[arg(long, value_name = "PATH")]
    expect: Vec<PathBuf>,
    /// A command line that must succeed at the end, confined to the workspace
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// Print each event as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Run {
    pub async fn run(self, broker: Broker) -> Result<u8> {
        let Self { task: mut text, mut options, mut expect, mut check, json } = self;
        // In `run --resume 'Now add a chart'`, the flag has taken the task.
        if text.is_none() && options.resume.as_ref().is_some_and(|id| id.contains(|c: char| !c.is_ascii_graphic())) {
            text = options.resume.replace(String::new());
        }
        ensure!(text.as_ref().is_none_or(|text| !text.trim().is_empty()), "the task is empty");
        let mut session = TerminalSession::open(broker, options, json).await?;
        let unfinished = session.log().and_then(|log| log.unfinished());
        ensure!(text.is_some() || unfinished.is_some(), "the session's last task is finished; say what to do next");
        if let Some(start) = unfinished.filter(|_| text.is_none()) {
            expect = if expect.is_empty() { start.expect } else { expect };
            check = check.or(start.check);
        }

        let mut steering = (terminal::can_ask() && keyboard::is_ours()).then(Messages::listen);
        let task = Task { text, expect, check, cancel: on_interrupt()?, ..Task::default() };
        Ok(match session.work(task, steering.as_mut()).await? {
            Ending::Finished { .. } => 0,
            Ending::Cancelled => 130,
            _ => 1,
        })
    }
}
