//! The client's side of version 1 of the Agent Client Protocol.
//!
//! The agent is offered no file and no terminal of ours. It has its own, in its compartment.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use skillcell_agent::{Connection, Stop, Transcript};
use skillcell_broker::Confined;

use super::calls::Calls;
use super::rpc::{Broken, Message, Rpc};
use super::settings::Settings;

const VERSION: u64 = 1;
/// The most that an agent says in one turn.
const MAX_TURN_BYTES: usize = 4 << 20;

pub(super) struct Client {
    rpc: Rpc,
    confined: Arc<Confined>,
    calls: Calls,
    settings: Settings,
    /// Its settings here are those that are on record.
    connection: Connection,
    /// How much the agent has said in this turn. Outside a turn it only repeats its history, which is passed over.
    turn_bytes: Option<usize>,
}

/// Why the agent cannot go on.
pub(super) enum Fault {
    Stop(Stop),
    Broken(Broken),
    /// It has answered with this error.
    Refused(String),
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<Broken> for Fault {
    fn from(broken: Broken) -> Self {
        Self::Broken(broken)
    }
}

impl Client {
    pub(super) fn new(rpc: Rpc, confined: Arc<Confined>) -> Self {
        let calls = Calls::new(confined.clone());
        Self {
            rpc,
            confined,
            calls,
            settings: Settings::default(),
            connection: Connection::default(),
            turn_bytes: None,
        }
    }

    /// Opens a session of the agent's, or takes up the one that is on record.
    pub(super) async fn open(&mut self, workspace: &Path, transcript: &Transcript) -> Result<(), Fault> {
        let about = json!({"name": "skillcell", "version": env!("CARGO_PKG_VERSION")});
        let greeting = json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": about});
        let hello = self.request("initialize", greeting, transcript).await?;
        if hello["protocolVersion"] != VERSION {
            return Err(Fault::Refused(format!(
                "it speaks version {} of the protocol, and not {VERSION}",
                hello["protocolVersion"]
            )));
        }
        let (can, info) = (&hello["agentCapabilities"], &hello["agentInfo"]);
        let resume = can["sessionCapabilities"]["resume"].is_object().then_some("session/resume");
        let resume = resume.or((can["loadSession"] == true).then_some("session/load"));
        let (earlier, mut place) =
            (transcript.connection(), json!({"cwd": workspace.to_string_lossy(), "mcpServers": []}));
        let method = match &earlier {
            Some(earlier) => {
                place["sessionId"] = earlier.session.clone().into();
                resume.ok_or_else(|| Fault::Refused("it cannot take a session up again; start a new one".to_owned()))?
            }
            None => "session/new",
        };
        let opened = self.request(method, place, transcript).await?;
        let session = earlier.map(|earlier| earlier.session).or(opened["sessionId"].as_str().map(str::to_owned));
        let session = session.ok_or_else(|| Fault::Refused("it gave its session no name".to_owned()))?;
        let title: Vec<_> =
            info["title"].as_str().or(info["name"].as_str()).into_iter().chain(info["version"].as_str()).collect();
        self.connection =
            Connection { session, title: title.join(" "), can_resume: resume.is_some(), settings: Vec::new() };
        self.settings.take(&opened);
        self.apply_choices(transcript).await
    }

    /// Prompts the agent until it has answered and nothing more waits for it.
    pub(super) async fn converse(&mut self, transcript: &Transcript) -> Result<String, Fault> {
        loop {
            let refusals = std::mem::take(&mut self.calls.refusals);
            let refused = (!refusals.is_empty())
                .then(|| format!("[Skillcell] These were refused, and did not happen:\n{}", refusals.join("\n")));
            let told: Vec<_> = refused.into_iter().chain(transcript.begin_turn()?).collect();
            let text = if told.is_empty() { "Go on.".to_owned() } else { told.join("\n\n") };
            self.turn_bytes = Some(0);
            let ended = self.prompt(text, transcript).await;
            self.turn_bytes = None;
            let ended = ended?;
            self.calls.end_turn(transcript).await?;
            let answer = transcript.end_turn()?;
            match ended["stopReason"].as_str().unwrap_or("none given") {
                _ if transcript.is_steered() => {}
                "end_turn" => return Ok(answer),
                reason => return Err(Fault::Refused(format!("it stopped early, for the reason `{reason:.40}`"))),
            }
        }
    }

    /// One turn. The protocol has no steering, so the turn is cancelled once no call is running, and the next has the user's words.
    async fn prompt(&mut self, text: String, transcript: &Transcript) -> Result<Value, Fault> {
        let prompt = self.in_session(json!({"prompt": [{"type": "text", "text": text}]}));
        let (number, mut is_cancelled) = (self.rpc.request("session/prompt", prompt).await?, false);
        loop {
            tokio::select! {
                biased;
                () = transcript.until_steered(), if !is_cancelled && !self.calls.are_running() => {
                    self.rpc.notify("session/cancel", self.in_session(json!({}))).await?;
                    is_cancelled = true;
                }
                () = transcript.until_chosen() => self.apply_choices(transcript).await?,
                message = self.rpc.next() => self.handle(message?, transcript).await?,
            }
            if let Some(result) = self.rpc.responses.remove(&number) {
                // Some agents answer a cancelled prompt with an error.
                return if is_cancelled { Ok(result.unwrap_or_default()) } else { result.map_err(Fault::Refused) };
            }
        }
    }

    /// Gives the agent the settings that are on record, and records those that it then has.
    async fn apply_choices(&mut self, transcript: &Transcript) -> Result<(), Fault> {
        for wanted in transcript.connection().into_iter().flat_map(|own| own.settings) {
            let Some((method, params)) = self.settings.request_for(&wanted) else { continue };
            match self.request(method, self.in_session(params), transcript).await {
                Ok(result) => {
                    self.settings.note(&wanted.key, &wanted.value);
                    self.settings.take(&result);
                }
                // The record then shows the value that it has kept.
                Err(Fault::Refused(cause)) => tracing::warn!("the agent has kept its `{}`: {cause:.300}", wanted.key),
                Err(fault) => return Err(fault),
            }
        }
        self.record_settings(transcript)
    }

    fn record_settings(&mut self, transcript: &Transcript) -> Result<(), Fault> {
        self.connection.settings = self.settings.all();
        Ok(transcript.connected(self.connection.clone())?)
    }

    fn in_session(&self, mut params: Value) -> Value {
        params["sessionId"] = self.connection.session.clone().into();
        params
    }

    async fn request(&mut self, method: &str, params: Value, transcript: &Transcript) -> Result<Value, Fault> {
        let number = self.rpc.request(method, params).await?;
        loop {
            let message = self.rpc.next().await?;
            self.handle(message, transcript).await?;
            if let Some(result) = self.rpc.responses.remove(&number) {
                return result.map_err(Fault::Refused);
            }
        }
    }

    async fn handle(&mut self, message: Message, transcript: &Transcript) -> Result<(), Fault> {
        match message {
            Message::Response => Ok(()),
            Message::Request { id, method, params } if method == "session/request_permission" => {
                let outcome = self.ask(&params, transcript).await?;
                Ok(self.rpc.respond(id, Some(json!({"outcome": outcome}))).await?)
            }
            Message::Request { id, .. } => Ok(self.rpc.respond(id, None).await?),
            Message::Notification { method, params } if method == "session/update" => {
                self.update(&params["update"], transcript).await
            }
            Message::Notification { .. } => Ok(()),
        }
    }

    /// The agent is only ever allowed one step, so that our own record of wider answers is the only one.
    async fn ask(&mut self, request: &Value, transcript: &Transcript) -> Result<Value, Stop> {
        let (title, input) = self.calls.ask(&request["toolCall"], transcript)?;
        let kind = if self.confined.may_take_step(title, &input).await { "allow_once" } else { "reject_once" };
        let option = request["options"].as_array().into_iter().flatten().find(|option| option["kind"] == kind);
        Ok(option.map_or_else(
            || json!({"outcome": "cancelled"}),
            |option| json!({"outcome": "selected", "optionId": option["optionId"]}),
        ))
    }

    async fn update(&mut self, update: &Value, transcript: &Transcript) -> Result<(), Fault> {
        match (update["sessionUpdate"].as_str().unwrap_or_default(), &mut self.turn_bytes) {
            ("current_mode_update" | "config_option_update", in_turn) => {
                let is_in_turn = in_turn.is_some();
                self.settings.take(update);
                if is_in_turn && self.settings.all() != self.connection.settings {
                    self.record_settings(transcript)?;
                }
            }
            ("usage_update", _) => {
                update["used"].as_u64().into_iter().for_each(|tokens| transcript.set_context(tokens))
            }
            ("agent_message_chunk", Some(bytes)) => {
                let text = update["content"]["text"].as_str().unwrap_or_default();
                *bytes += text.len();
                if *bytes > MAX_TURN_BYTES {
                    return Err(Fault::Refused(format!(
                        "it has said more than {} MiB in one turn",
                        MAX_TURN_BYTES >> 20
                    )));
                }
                transcript.say(text)?;
            }
            ("tool_call" | "tool_call_update", Some(_)) => self.calls.update(update, transcript).await?,
            _ => {}
        }
        Ok(())
    }
}
