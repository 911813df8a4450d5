//! A session's events as spans: each task, with each time that a model was asked and each call.

mod otlp;

use std::collections::HashMap;

pub use otlp::export;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Ending, Event, LogEntry, Outcome, Store, StoreError, Usage};

/// A stretch of work. It is made from stored events, so it holds no secret.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Span {
    /// The number of the event that began it.
    pub id: u64,
    /// The task or call that it is part of.
    pub parent: Option<u64>,
    /// What did the work.
    pub kind: Kind,
    /// The model or the tool.
    pub name: String,
    /// RFC 3339, in UTC.
    pub start: String,
    /// How long it took, as far as is known.
    pub millis: u64,
    /// A tool's arguments, or what a model was told that is not a tool's result.
    pub input: String,
    /// What came of it.
    pub output: String,
    /// How it went wrong, if it did.
    pub error: Option<String>,
    /// Tokens.
    pub usage: Option<Usage>,
}

/// What did a span's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The agent, on one task.
    Task,
    /// The model, in one step.
    Model,
    /// A tool, in one call.
    Tool,
}

/// The spans of a session's events after the number `after`, in the order in which they began.
pub fn spans(store: &Store, session: &str, after: u64) -> Result<Vec<Span>, StoreError> {
    let mut builder = Builder::default();
    store.each_entry(session, after, |entry| builder.take(entry))?;
    Ok(builder.spans)
}

#[derive(Default)]
struct Builder {
    spans: Vec<Span>,
    /// Indexes into `spans`.
    task: Option<usize>,
    steps: HashMap<Option<String>, usize>,
    calls: HashMap<String, usize>,
    /// What the user has said since the last task ended.
    asked: Vec<String>,
    /// What each agent's model will be told next.
    told: HashMap<Option<String>, Vec<String>>,
}

impl Builder {
    fn take(&mut self, LogEntry { number, time, agent, event }: LogEntry) {
        let parent = agent.as_ref().map_or(self.task, |call| self.calls.get(call).copied()).map(|at| self.spans[at].id);
        let next = self.spans.len();
        let begin = |kind, name, input| Span {
            id: number,
            parent: parent.filter(|_| kind != Kind::Task),
            kind,
            name,
            start: time.clone(),
            millis: 0,
            input,
            output: String::new(),
            error: Some("it did not end".to_owned()),
            usage: None,
        };
        match event {
            Event::Start(start) => {
                self.spans.push(begin(Kind::Task, start.model, std::mem::take(&mut self.asked).join("\n")));
                self.task = Some(next);
            }
            Event::User { text, .. } => {
                if let Some(task) = self.task.filter(|_| agent.is_none()).map(|at| &mut self.spans[at]) {
                    task.input = if task.input.is_empty() { text.clone() } else { format!("{}\n{text}", task.input) };
                } else if agent.is_none() {
                    self.asked.push(text.clone());
                }
                self.told.entry(agent).or_default().push(text);
            }
            Event::Verified { problems, .. } => self.told.entry(agent).or_default().extend(problems),
            Event::Step { .. } => {
                let model = self.task.map(|at| self.spans[at].name.clone()).unwrap_or_default();
                self.spans.push(begin(Kind::Model, model, self.told.remove(&agent).unwrap_or_default().join("\n")));
                self.steps.insert(agent, next);
            }
            Event::Reply(reply) => {
                let calls = reply.calls.iter().map(|call| format!("{} {}", call.name, call.arguments));
                let said: Vec<_> =
                    [reply.text.clone()].into_iter().filter(|text| !text.is_empty()).chain(calls).collect();
                self.end(self.steps.get(&agent).copied(), &time, said.join("\n"), None, Some(reply.usage));
            }
            Event::ToolCall { id, name, arguments } => {
                self.spans.push(begin(Kind::Tool, name, arguments.to_string()));
                self.calls.insert(id, next);
            }
            Event::ToolResult { id, outcome, text, .. } => {
                let error = match outcome {
                    Outcome::Ok => None,
                    Outcome::Failed => Some("failed"),
                    Outcome::Cancelled => Some("cancelled"),
                    Outcome::Unknown => Some("outcome unknown"),
                };
                self.told.entry(agent).or_default().push(format!("[the result of {id}]"));
                self.end(self.calls.get(&id).copied(), &time, text, error, None);
            }
            Event::End { ending, usage, .. } if agent.is_none() => {
                let (output, error) = match ending {
                    Ending::Finished { answer } => (answer, None),
                    Ending::Unverified { problems, .. } => (problems.join("\n"), Some("unverified")),
                    Ending::Capped { summary, .. } => (summary, Some("capped")),
                    Ending::Cancelled => (String::new(), Some("cancelled")),
                    Ending::Failed { error } => (error, Some("failed")),
                };
                let task = self.task.take();
                self.end(task, &time, output, error, Some(usage));
            }
            _ => {}
        }
    }

    fn end(&mut self, at: Option<usize>, time: &str, output: String, error: Option<&str>, usage: Option<Usage>) {
        if let Some(span) = at.map(|at| &mut self.spans[at]) {
            span.millis = unix_millis(time).saturating_sub(unix_millis(&span.start));
            (span.output, span.error, span.usage) = (output, error.map(str::to_owned), usage);
        }
    }
}

fn unix_millis(time: &str) -> u64 {
    let since = humantime::parse_rfc3339(time).ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    since.and_then(|since| since.as_millis().try_into().ok()).unwrap_or(0)
}
