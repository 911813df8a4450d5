//! `skillcell run`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use skillcell_agent::{Ending, Event, Model, Task};
use skillcell_broker::{Broker, SessionOptions};
use skillcell_format::NetRule;
use skillcell_policy::Mode;
use url::Url;

use crate::terminal::{self, one_line};
use crate::toolbox::BrokerToolbox;
use crate::{approver, on_interrupt};

#[derive(Args)]
#[command(
    after_help = "The server's key, if it needs one, is $OPENAI_API_KEY. Exits with 0 only if the task finished.\n\n\
    Example:\n  skillcell run 'Summarise notes.txt in summary.md' --model openai/qwen3 --base-url http://localhost:11434/v1"
)]
pub struct Run {
    /// What to do, in your own words
    task: String,
    /// The model, as openai/NAME
    #[arg(long, value_name = "PROVIDER/NAME", env = "SKILLCELL_MODEL")]
    model: Option<String>,
    /// Any server that speaks Chat Completions
    #[arg(long, value_name = "URL", env = "SKILLCELL_BASE_URL")]
    base_url: Option<Url>,
    /// How much is done without asking: plan, ask, auto or full
    #[arg(long, value_name = "MODE", default_value_t)]
    perm: Mode,
    /// The folder to work in
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    workspace: PathBuf,
    /// A host that this task may reach after it has read your files (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
    /// The most times that the model is asked
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    max_steps: u32,
    /// Print each event as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Run {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        ensure!(!self.task.trim().is_empty(), "the task is empty");
        let name = self.model.context(
            "no model is set\n  OpenAI: export OPENAI_API_KEY=..., and add --model openai/NAME\n  \
             any compatible server: add --model openai/NAME --base-url http://localhost:11434/v1",
        )?;
        let model = Model::new(&name, self.base_url.as_ref())?;
        let options =
            SessionOptions { mode: Some(self.perm), named: self.allow_net, approver: approver::at_terminal() };
        let session = broker.session(&self.workspace, options)?;
        session.warning().inspect(|warning| note!("warning: {warning}"));
        let toolbox = BrokerToolbox::new(broker, &session)?;
        let task = Task {
            text: &self.task,
            workspace: session.workspace(),
            max_steps: self.max_steps,
            cancel: &on_interrupt()?,
        };

        let mut line_is_open = false;
        let show = |event: Event| match self.json {
            true => terminal::write_json(&event).expect("an event is JSON"),
            false => print(&event, &mut line_is_open),
        };
        let (code, problem) = match skillcell_agent::run(task, &model, &toolbox, show).await {
            Ending::Finished { .. } => return Ok(0),
            Ending::Cancelled => (130, "the task was cancelled".to_owned()),
            Ending::Failed { error } => (1, error),
            _ => (
                1,
                format!("the task was not finished after {} steps\n  to allow more: raise --max-steps", self.max_steps),
            ),
        };
        note!("error: {problem}");
        Ok(code)
    }
}

fn print(event: &Event, line_is_open: &mut bool) {
    if let Event::Text { text } = event {
        terminal::write(text);
        *line_is_open = !text.ends_with('\n');
        return;
    }
    if std::mem::take(line_is_open) {
        terminal::write("\n");
    }
    match event {
        Event::ToolCall { name, arguments, .. } => note!("> {}", one_line(&format!("{name} {arguments}"), 160)),
        Event::ToolResult { ok: false, text, .. } => {
            note!("  {}", one_line(text.lines().next().unwrap_or_default(), 160))
        }
        _ => {}
    }
}
