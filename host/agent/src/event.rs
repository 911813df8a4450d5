//! What happens in a session, in order. This is the stored format, and that of `--json`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillcell_policy::{Denial, Effect, Mode, Redactor};

/// An event in its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Entry")]
pub struct LogEntry {
    /// Counted from 1 in each session, without gaps.
    pub number: u64,
    /// RFC 3339, in UTC.
    pub time: String,
    /// For a sub-agent's event, the call that started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

/// One thing that happened. Text in it comes from a model or a skill, so it is escaped where it is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the fields are named for what they are")]
#[non_exhaustive]
pub enum Event {
    /// A task begins.
    Start(Start),
    /// The user's words: a task, or steering.
    User {
        text: String,
        /// The number of the ticket's mail that this delivers.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        mail: Option<i64>,
    },
    /// The model is asked, with all that came before.
    Step { step: u32 },
    /// A piece of what the model says. It may end in the middle of a word.
    Text { text: String },
    /// Asking failed, and the text so far is void. It is tried again after a wait.
    Retry { error: String, wait_millis: u64 },
    /// The model's whole answer.
    Reply(Reply),
    /// A call starts to run.
    ToolCall { id: String, name: String, arguments: Value },
    /// A call goes on while the model is asked again.
    Background { id: String },
    /// A call has ended. `text` is whole, though the model may get it in pages.
    ToolResult {
        id: String,
        outcome: Outcome,
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        effects: Vec<Effect>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        denials: Vec<Denial>,
        /// How many images it returned. They are stored beside the events.
        #[serde(default, skip_serializing_if = "is_zero")]
        images: u64,
    },
    /// The user is asked about an effect.
    Question { skill: String, effect: Effect, reason: String },
    /// What they said.
    Answer { allowed: bool, text: String },
    /// All but the last `kept` messages are replaced by a summary.
    Compacted { summary: String, kept: usize, usage: Usage },
    /// The answer was checked against the disk. Any problems go back to the model.
    Verified {
        files: Vec<PathBuf>,
        checked: bool,
        problems: Vec<String>,
        /// The names that the next answer must make good or take back.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        disputed: Vec<String>,
        /// The answer's other names, of which this task wrote none.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        unwritten: Vec<String>,
    },
    /// Between tasks, the user has taken back these changes to files, or with `is_redo` has brought them back.
    Undone {
        effects: Vec<Effect>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_redo: bool,
    },
    /// Another agent has been started for the task, or its settings have changed.
    Connected { connection: Connection },
    /// The user has chosen a value for one of that agent's settings.
    Chosen { setting: String, value: String },
    /// A task's last event.
    End {
        #[serde(flatten)]
        ending: Ending,
        steps: u32,
        usage: Usage,
    },
}

/// What a task runs under.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Start {
    /// The session's name.
    pub session: String,
    /// As `provider/name`, or `agent/name` if another agent does the task.
    pub model: String,
    /// The model's server.
    pub base_url: String,
    /// The variable that the user named for that server's key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_env: Option<String>,
    /// The task's mode.
    pub mode: Mode,
    /// Whether it is the unfinished task before, with the files that it has written, and not a new one.
    pub goes_on: bool,
    /// The files that it must write.
    pub expect: Vec<PathBuf>,
    /// The command line that must then succeed.
    pub check: Option<String>,
}

/// What another agent says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Connection {
    /// Its own name for this session.
    pub session: String,
    /// Its name and its version.
    pub title: String,
    /// Whether it can take the session up again, and so be given another task.
    pub can_resume: bool,
    /// What the user may choose.
    pub settings: Vec<AgentSetting>,
}

/// One of another agent's settings, such as its model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentSetting {
    /// The name by which it is set.
    pub key: String,
    /// The name that a person is shown.
    pub label: String,
    /// Its present value.
    pub value: String,
    /// The values that it can have.
    pub choices: Vec<Choice>,
}

/// A value that a setting can have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    /// The value.
    pub value: String,
    /// The name that a person is shown.
    pub label: String,
}

impl Connection {
    /// The event of the user's choice, if the agent offers that choice.
    pub fn choose(&self, setting: &str, value: &str) -> Result<Event, String> {
        let found = self.settings.iter().find(|own| own.key == setting);
        let choices = &found.ok_or_else(|| format!("the agent has no setting `{setting:.100}`"))?.choices;
        let values: Vec<_> = choices.iter().map(|choice| choice.value.as_str()).collect();
        match values.contains(&value) {
            true => Ok(Event::Chosen { setting: setting.to_owned(), value: value.to_owned() }),
            false => Err(format!("the agent's `{setting}` is one of {}", values.join(", "))),
        }
    }
}

/// One answer of a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    /// As `provider/name`.
    pub model: String,
    /// What it said.
    pub text: String,
    /// The tools that it called.
    pub calls: Vec<Call>,
    /// What the provider wants to be sent back: its reasoning, and its seals on that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub thoughts: Vec<Value>,
    /// Whether it ran into the provider's limit on length.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
    /// What it cost.
    pub usage: Usage,
}

impl Reply {
    /// The same reply with no secret in it. A provider refuses reasoning that has been changed, so that is left out
    /// if the reply holds a secret anywhere.
    pub(crate) fn redacted(&self, redactor: &Redactor) -> Self {
        let call = |call: &Call| Call {
            id: call.id.clone(),
            provider_id: redactor.text(call.provider_id.clone()),
            name: redactor.text(call.name.clone()),
            arguments: redactor.json(call.arguments.clone()),
        };
        let mut clear = Self {
            model: redactor.text(self.model.clone()),
            text: redactor.text(self.text.clone()),
            calls: self.calls.iter().map(call).collect(),
            thoughts: self.thoughts.iter().map(|thought| redactor.json(thought.clone())).collect(),
            ..*self
        };
        if clear != *self {
            clear.thoughts.clear();
        }
        clear
    }
}

/// A tool call as the model made it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    /// Unique in the session, which the provider's own is not.
    pub id: String,
    /// The provider's own.
    pub provider_id: String,
    /// The tool.
    pub name: String,
    /// An object, or else the text that did not parse as one.
    pub arguments: Value,
}

/// Tokens, as the provider counts them or else as estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Those sent.
    pub input_tokens: u64,
    /// How many of those the provider had in its cache, and charges less for.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cached_tokens: u64,
    /// Those received.
    pub output_tokens: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} tokens sent", self.input_tokens)?;
        if self.cached_tokens > 0 {
            write!(f, " ({} cached)", self.cached_tokens)?;
        }
        write!(f, ", {} received", self.output_tokens)
    }
}

impl Usage {
    /// Those sent and those received.
    pub fn total(self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens += more.input_tokens;
        self.cached_tokens += more.cached_tokens;
        self.output_tokens += more.output_tokens;
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It returned a result.
    Ok,
    /// It returned an error.
    Failed,
    /// It was stopped, or never started.
    Cancelled,
    /// Skillcell itself ended while it ran.
    Unknown,
}

/// How a task ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "ending", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the fields are named for what they are")]
#[non_exhaustive]
pub enum Ending {
    /// The model answered, and the answer held on the disk.
    Finished { answer: String },
    /// It answered, but these problems remained.
    Unverified { answer: String, problems: Vec<String> },
    /// It hit the cap named `steps`, `time` or `tokens`. The summary says what is done and what is not.
    Capped { cap: String, summary: String },
    /// The user stopped it.
    Cancelled,
    /// The model could not be reached or understood, or the session could not be stored.
    Failed { error: String },
}

impl Event {
    /// The event of something that the user said.
    pub fn user(text: String) -> Self {
        Self::User { text, mail: None }
    }

    /// The same event with no secret in it.
    pub(crate) fn redacted(&self, redactor: &Redactor) -> serde_json::Result<Self> {
        // A short secret could happen to be one of the format's own words.
        const OWN: [&str; 6] = ["event", "ending", "outcome", "kind", "mode", "id"];
        fn clear(value: &mut Value, redactor: &Redactor) {
            match value {
                Value::String(text) => *text = redactor.text(std::mem::take(text)),
                Value::Array(items) => items.iter_mut().for_each(|item| clear(item, redactor)),
                Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| match key.as_str() {
                    "arguments" => *field = redactor.json(field.take()),
                    key if OWN.contains(&key) => {}
                    _ => clear(field, redactor),
                }),
                _ => {}
            }
        }
        if let Self::Reply(reply) = self {
            return Ok(Self::Reply(reply.redacted(redactor)));
        }
        let mut value = serde_json::to_value(self)?;
        clear(&mut value, redactor);
        serde_json::from_value(value)
    }
}
