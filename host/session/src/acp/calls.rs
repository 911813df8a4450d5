//! Follows an agent's tool calls, which it describes piece by piece, and joins each to the effects that the host saw.

use std::sync::Arc;

use serde_json::{Map, Value};
use skillcell_agent::{Outcome, Returned, Stop, Transcript};
use skillcell_broker::Confined;
use skillcell_policy::{Denial, Effect};

const MAX_OPEN_CALLS: usize = 64;
const MAX_PRINTED_BYTES: usize = 1 << 20;
/// The most denials that the agent is told of at once.
const MAX_TOLD_DENIALS: usize = 20;

pub(super) struct Calls {
    confined: Arc<Confined>,
    open: Vec<OpenCall>,
    /// What the agent was refused since its last prompt. It does not see that a change was refused after it had made it.
    pub(super) refusals: Vec<String>,
}

struct OpenCall {
    /// Each field as it was last given.
    fields: Map<String, Value>,
    /// Its name in the session, once it is on record.
    id: Option<String>,
    /// What its command has printed, if the agent sends that in pieces, as Codex does.
    printed: String,
}

impl Calls {
    pub(super) fn new(confined: Arc<Confined>) -> Self {
        Self { confined, open: Vec::new(), refusals: Vec::new() }
    }

    pub(super) fn are_running(&self) -> bool {
        self.open.iter().any(|call| call.id.is_some())
    }

    /// Takes a new call, or news of one. A call goes on record once it starts.
    pub(super) async fn update(&mut self, update: &Value, transcript: &Transcript) -> Result<(), Stop> {
        // Some agents add to a call after they have ended it.
        if update["sessionUpdate"] == "tool_call_update" && self.find(update).is_none() {
            return Ok(());
        }
        let at = self.merge(update)?;
        let outcome = match self.open[at].text("status") {
            Some("completed") => Outcome::Ok,
            Some("failed") => Outcome::Failed,
            Some("in_progress") => return self.open[at].record(transcript).map(drop),
            _ => return Ok(()),
        };
        let mut call = self.open.remove(at);
        let id = call.record(transcript)?;
        transcript.result(id, self.with_effects(outcome, call.output()).await)
    }

    /// Puts a call that the agent asks leave for on record. Returns its title, and what it is given.
    pub(super) fn ask(&mut self, call: &Value, transcript: &Transcript) -> Result<(String, Value), Stop> {
        let at = self.merge(call)?;
        let call = &mut self.open[at];
        call.record(transcript)?;
        Ok((call.text("title").unwrap_or(call.name()).to_owned(), call.input().cloned().unwrap_or_default()))
    }

    /// Ends the calls that the agent has left open, and records the effects that belong to no call.
    pub(super) async fn end_turn(&mut self, transcript: &Transcript) -> Result<(), Stop> {
        for id in std::mem::take(&mut self.open).into_iter().filter_map(|call| call.id) {
            transcript
                .result(id, self.with_effects(Outcome::Cancelled, "the agent gave no result".to_owned()).await)?;
        }
        let Returned { effects, denials, .. } = self.with_effects(Outcome::Ok, String::new()).await;
        record_effects(effects, denials, transcript)
    }

    fn find(&self, update: &Value) -> Option<usize> {
        self.open.iter().position(|call| call.fields.get("toolCallId") == update.get("toolCallId"))
    }

    fn merge(&mut self, update: &Value) -> Result<usize, Stop> {
        let at = self.find(update).unwrap_or(self.open.len());
        if at == MAX_OPEN_CALLS {
            return Err(Stop::Failed(format!("the agent has more than {MAX_OPEN_CALLS} calls open at once")));
        }
        self.open.extend((at == self.open.len()).then(|| OpenCall {
            fields: Map::new(),
            id: None,
            printed: String::new(),
        }));
        let keys = ["toolCallId", "title", "name", "kind", "status", "content", "rawInput", "rawOutput"];
        let given = keys.into_iter().filter(|key| !update[key].is_null());
        self.open[at].fields.extend(given.map(|key| (key.to_owned(), update[key].clone())));
        let printed = &mut self.open[at].printed;
        if printed.len() <= MAX_PRINTED_BYTES {
            *printed += update["_meta"]["terminal_output_delta"]["data"].as_str().unwrap_or_default();
            *printed += if printed.len() > MAX_PRINTED_BYTES { "\n[the rest is not kept]" } else { "" };
        }
        Ok(at)
    }

    async fn with_effects(&mut self, outcome: Outcome, text: String) -> Returned {
        self.confined.settle().await;
        let (effects, denials) = self.confined.take_news();
        let room = MAX_TOLD_DENIALS.saturating_sub(self.refusals.len());
        self.refusals.extend(denials.iter().take(room).map(ToString::to_string));
        Returned { effects: without_provider(effects), denials, ..Returned::new(outcome, text) }
    }
}

pub(super) fn record_effects(effects: Vec<Effect>, denials: Vec<Denial>, transcript: &Transcript) -> Result<(), Stop> {
    let seen = Returned { effects: without_provider(effects), denials, ..Returned::new(Outcome::Ok, "") };
    if seen.effects.is_empty() && seen.denials.is_empty() { Ok(()) } else { transcript.observed(seen) }
}

/// The requests to its own provider are its steps, and stand only in the audit log.
fn without_provider(mut effects: Vec<Effect>) -> Vec<Effect> {
    effects.retain(|effect| !matches!(effect, Effect::Request { search: true, .. }));
    effects
}

impl OpenCall {
    fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str()
    }

    fn name(&self) -> &str {
        self.text("name").or(self.text("kind")).unwrap_or("tool")
    }

    /// Its arguments, or else what it shows of itself, such as a diff.
    fn input(&self) -> Option<&Value> {
        self.fields.get("rawInput").or(self.fields.get("content"))
    }

    fn record(&mut self, transcript: &Transcript) -> Result<String, Stop> {
        if let Some(id) = &self.id {
            return Ok(id.clone());
        }
        let own = self.fields.get("rawInput").and_then(Value::as_object).filter(|own| !own.is_empty()).cloned();
        let arguments = own.unwrap_or_else(|| Map::from_iter([("title".to_owned(), self.text("title").into())]));
        let id = transcript.call(self.text("toolCallId").unwrap_or_default(), self.name(), arguments.into())?;
        Ok(self.id.insert(id).clone())
    }

    fn output(&self) -> String {
        let contents = self.fields.get("content").and_then(Value::as_array).into_iter().flatten();
        let texts: Vec<_> = contents.filter_map(|item| item["content"]["text"].as_str()).collect();
        match self.fields.get("rawOutput") {
            _ if texts.is_empty() && !self.printed.is_empty() => self.printed.clone(),
            Some(raw) if texts.is_empty() => raw.as_str().map_or_else(|| raw.to_string(), str::to_owned),
            _ => texts.join("\n"),
        }
    }
}
