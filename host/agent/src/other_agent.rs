//! Lets another maker's agent do a task in place of the model loop. Its work becomes the same events, under the same caps,
//! and its answer is verified in the same way.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use skillcell_policy::Redacting;

use crate::agent::{Agent, Stop};
use crate::conversation::Conversation;
use crate::{Call, Connection, Event, Model, Reply, Returned, Usage, estimate};

/// What a task's `model` starts with if another agent does it.
pub const AGENT_PREFIX: &str = "agent/";

/// What decides a task's steps.
#[derive(Clone)]
pub enum Driver {
    /// A model, in Skillcell's own loop.
    Model(Arc<Model>),
    /// Another agent, with its own loop and its own tools.
    Other(Arc<dyn OtherAgent>),
}

/// Another agent, for the length of one task.
#[async_trait]
pub trait OtherAgent: Send + Sync {
    /// Its profile's name.
    fn name(&self) -> &str;

    /// The server that runs its model.
    fn provider_url(&self) -> String;

    /// Gives it what waits for it, and goes on until it has answered and nothing more waits.
    async fn converse(&self, transcript: &Transcript) -> Result<String, Stop>;

    /// Ends it, and records its last changes.
    async fn close(&self, transcript: &Transcript, was_cancelled: bool) -> Result<(), Stop>;
}

/// Writes down what another agent does, and tells it what the user says.
pub struct Transcript {
    agent: Agent,
    /// What it has said since its last call.
    words: Mutex<String>,
    /// A secret can be split across pieces.
    redacting: Mutex<Redacting>,
    /// The size of its context, as it last gave that.
    context_tokens: Mutex<Option<u64>>,
}

impl Transcript {
    pub(crate) fn new(agent: &Agent) -> Self {
        let redacting = agent.log.redactor().stream().into();
        Self { agent: agent.clone(), words: Mutex::default(), redacting, context_tokens: Mutex::default() }
    }

    /// How it last described itself in this session, with the settings that the user has chosen since.
    pub fn connection(&self) -> Option<Connection> {
        self.agent.log.connection()
    }

    /// Records how it describes itself now.
    pub fn connected(&self, connection: Connection) -> Result<(), Stop> {
        Ok(self.agent.log.record(Event::Connected { connection })?)
    }

    /// Waits until the user has chosen a setting that it has not been given.
    pub async fn until_chosen(&self) {
        self.agent.log.until(|own| own.has_choice).await;
    }

    /// Waits until the user has said something that it has not been given.
    pub async fn until_steered(&self) {
        self.agent.log.until(Conversation::has_unread).await;
    }

    /// Whether [`Self::until_steered`] would return at once.
    pub fn is_steered(&self) -> bool {
        self.agent.log.has_unread()
    }

    /// Counts a step, and returns all that the agent is to be told.
    pub fn begin_turn(&self) -> Result<Vec<String>, Stop> {
        self.agent.log.record(Event::Step { step: self.agent.next_step()? })?;
        Ok(self.agent.log.conversation(|own| own.told.clone()))
    }

    /// Records a piece of what it says.
    pub fn say(&self, text: &str) -> Result<(), Stop> {
        *self.words.lock() += text;
        let piece = self.redacting.lock().push(text.as_bytes());
        self.show(&piece)
    }

    /// Notes how many tokens its model is sent at each step.
    pub fn set_context(&self, tokens: u64) {
        *self.context_tokens.lock() = Some(tokens);
    }

    /// Records that one of its calls starts, and returns that call's name in the session. The call counts as a step.
    pub fn call(&self, provider_id: &str, name: &str, arguments: Value) -> Result<String, Stop> {
        self.agent.next_step()?;
        let id = self.agent.log.next_call_id();
        self.start(Call { id, provider_id: provider_id.to_owned(), name: name.to_owned(), arguments }, true)
    }

    /// Records how a call ended.
    pub fn result(&self, id: String, Returned { outcome, text, effects, denials, .. }: Returned) -> Result<(), Stop> {
        Ok(self.agent.log.record(Event::ToolResult { id, outcome, text, effects, denials, images: 0 })?)
    }

    /// Records what the host has seen it do outside any of its calls.
    pub fn observed(&self, seen: Returned) -> Result<(), Stop> {
        let (id, arguments) = (self.agent.log.next_call_id(), Value::Object(Default::default()));
        let id =
            self.start(Call { provider_id: id.clone(), id, name: "other_effects".to_owned(), arguments }, false)?;
        self.result(id, seen)
    }

    /// Ends a turn, and returns its last words.
    pub fn end_turn(&self) -> Result<String, Stop> {
        self.reply(Vec::new(), true)
    }

    fn show(&self, piece: &[u8]) -> Result<(), Stop> {
        let text = String::from_utf8_lossy(piece).into_owned();
        if text.is_empty() { Ok(()) } else { Ok(self.agent.log.record(Event::Text { text })?) }
    }

    fn start(&self, call: Call, is_its_own: bool) -> Result<String, Stop> {
        self.reply(vec![call.clone()], is_its_own)?;
        let Call { id, name, arguments, .. } = call;
        Ok(self.agent.log.record(Event::ToolCall { id: id.clone(), name, arguments }).map(|()| id)?)
    }

    fn reply(&self, calls: Vec<Call>, is_its_own: bool) -> Result<String, Stop> {
        let mut reply = Reply { model: self.agent.driver.name(), calls, ..Reply::default() };
        if is_its_own {
            let rest = std::mem::replace(&mut *self.redacting.lock(), self.agent.log.redactor().stream()).finish();
            self.show(&rest)?;
            reply.text = std::mem::take(&mut *self.words.lock());
            let told = *self.context_tokens.lock();
            let input_tokens = told.unwrap_or_else(|| estimate(self.agent.log.conversation(Conversation::bytes)));
            reply.usage = Usage { input_tokens, cached_tokens: 0, output_tokens: estimate(reply.text.len()) };
        }
        let text = reply.text.clone();
        Ok(self.agent.log.record(Event::Reply(reply)).map(|()| text)?)
    }
}

impl Driver {
    /// As `provider/name`, or `agent/name`.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Model(model) => model.name().to_owned(),
            Self::Other(other) => format!("{AGENT_PREFIX}{}", other.name()),
        }
    }
}
