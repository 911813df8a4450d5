//! A reply as its provider gave it, which is what the provider wants back, and what it is bound to.

use rig_core::completion::{AssistantContent, AssistantMessage, CompletionResponse};
use rig_core::message::{ToolCall, ToolFunction, ToolName};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Call, Reply};

/// A digest of all that a model had been sent at some point.
#[derive(Clone, Default)]
pub(super) struct Prefix(Sha256);

impl Prefix {
    pub(super) fn add(&mut self, part: &impl Serialize) {
        self.0.update(json!(part).to_string());
    }

    pub(super) fn digest(&self) -> String {
        hex::encode(&self.0.clone().finalize()[..16])
    }
}

/// What is stored among a reply's `thoughts`.
#[derive(Serialize, Deserialize)]
pub(super) struct Turn {
    /// With its reasoning and the provider's seals, in their order.
    message: AssistantMessage,
    /// The digest of the request that it answered.
    prefix: String,
}

impl Turn {
    pub(super) fn stored(response: &CompletionResponse, prefix: &Prefix) -> Value {
        // A reply that was taken is replayed, however it ended.
        let message = response.continued(response.choice.clone()).with_stop(None);
        json!(Self { message, prefix: prefix.digest() })
    }

    /// A reply of the model that is being asked, as it came.
    ///
    /// Claude binds its reasoning to all that came before, and refuses it after any change there. So if `bound_to` is
    /// not what the reply answered, the reasoning is left out. That is a change in turn, for the replies after it.
    pub(super) fn replayed(reply: &Reply, bound_to: Option<&Prefix>) -> Option<AssistantMessage> {
        let Self { mut message, prefix } = Self::deserialize(reply.thoughts.first()?).ok()?;
        if bound_to.is_some_and(|now| now.digest() != prefix) {
            message.content.retain(|block| !matches!(block, AssistantContent::Reasoning(_)));
        }
        (message.tool_calls().count() == reply.calls.len()).then_some(message)
    }
}

/// A reply from its text and calls alone. One provider's names and seals mean nothing to another.
pub(super) fn rebuilt(reply: &Reply) -> AssistantMessage {
    let call = |call: &Call| {
        // Servers reject a history in which a call's arguments are not an object.
        let arguments = if call.arguments.is_object() { call.arguments.clone() } else { json!({}) };
        let function =
            ToolFunction::new(ToolName::new(&call.name).or_else(|_| ToolName::new("unnamed")).ok()?, arguments);
        // Nine letters and digits suit them all.
        Some(AssistantContent::ToolCall(ToolCall::from_wire(format!("{:0>9}", call.id), function)))
    };
    let said = (!reply.text.trim().is_empty()).then(|| AssistantContent::text(&reply.text));
    AssistantMessage::new(said.into_iter().chain(reply.calls.iter().filter_map(call)).collect())
}

/// A response's calls, still without our ids. Arguments that did not parse stay text.
pub(super) fn calls(response: &CompletionResponse) -> Vec<Call> {
    let call = |ToolCall { id, function, .. }: &ToolCall| Call {
        id: String::new(),
        provider_id: id.provider().map(|id| id.as_str().to_owned()).unwrap_or_default(),
        name: function.name.to_string(),
        arguments: function.invalid_arguments.clone().map_or_else(|| function.arguments.clone().into(), Value::String),
    };
    response.tool_calls().map(call).collect()
}
