//! Our messages and replies, to and from the provider library's.

use genai::adapter::AdapterKind;
use genai::chat::{ChatMessage, ChatRequest, ContentPart, MessageContent, StreamEnd, Tool, ToolCall, ToolResponse};
use serde_json::{Value, json};
use skillcell_policy::ToolSpec;

use super::{Model, Request};
use crate::conversation::Message;
use crate::{Call, Reply, Thought};

/// The most that OpenAI takes.
const MAX_DESCRIPTION_CHARS: usize = 1024;

impl Model {
    pub(super) fn chat_request(&self, Request { system, tools, messages }: &Request) -> ChatRequest {
        let mut request = ChatRequest::default().with_system(system);
        if !tools.is_empty() {
            request = request.with_tools(tools.iter().map(tool));
        }
        for (index, message) in messages.iter().enumerate() {
            match message {
                Message::User(text) => request.messages.push(ChatMessage::user(text)),
                Message::Assistant(reply, answers) => {
                    request.messages.extend(self.exchange(reply, answers));
                    // Mistral refuses a user's message straight after a tool's.
                    let is_interrupted =
                        !answers.is_empty() && matches!(messages.get(index + 1), Some(Message::User(_)));
                    if is_interrupted && self.name.starts_with("mistral/") {
                        request.messages.push(ChatMessage::assistant("Noted."));
                    }
                }
            }
        }
        request
    }

    fn exchange(&self, reply: &Reply, answers: &[String]) -> Vec<ChatMessage> {
        // One provider's names and seals mean nothing to another.
        let is_own = reply.model == self.name;
        let call = |call: &Call| {
            let is_unique = reply.calls.iter().filter(|other| other.provider_id == call.provider_id).count() == 1;
            ToolCall {
                call_id: match is_own && is_unique && !call.provider_id.is_empty() {
                    true => call.provider_id.clone(),
                    // Nine letters and digits suit them all.
                    false => format!("{:0>9}", call.id),
                },
                fn_name: call.name.clone(),
                // Servers reject a history in which a call's arguments are not an object.
                fn_arguments: if call.arguments.is_object() { call.arguments.clone() } else { json!({}) },
                thought_signatures: call.signatures.clone().filter(|_| is_own),
            }
        };
        let calls: Vec<_> = reply.calls.iter().map(call).collect();
        let results = calls.iter().zip(answers).map(|(call, answer)| ToolResponse::from_tool_call(call, answer));
        let results: Vec<_> = results.map(ContentPart::ToolResponse).collect();
        let thoughts = reply.thoughts.iter().filter(|_| is_own).cloned().map(|thought| match thought {
            Thought::Reasoning(text) => ContentPart::ReasoningContent(text),
            Thought::Signature(signature) => ContentPart::ThoughtSignature(signature),
            Thought::Opaque(block) => ContentPart::from_custom(block, Some(self.target.model.clone())),
        });
        let said = (!reply.text.trim().is_empty()).then(|| ContentPart::Text(reply.text.clone()));
        let parts: Vec<_> = thoughts.chain(said).chain(calls.into_iter().map(ContentPart::ToolCall)).collect();
        // Ollama's message holds one result. Anthropic and Gemini want them all in one.
        let together = if self.target.model.adapter_kind == AdapterKind::Ollama { 1 } else { usize::MAX };
        let results =
            results.chunks(together).map(|results| ChatMessage::tool(MessageContent::from_parts(results.to_vec())));
        [ChatMessage::assistant(MessageContent::from_parts(parts))].into_iter().chain(results).collect()
    }
}

fn tool(spec: &ToolSpec) -> Tool {
    let description = format!("{:.MAX_DESCRIPTION_CHARS$}", spec.description);
    Tool::new(&spec.name).with_description(description).with_schema(spec.portable_input_schema())
}

/// The calls, still without our ids, and the thoughts that must go back with them.
pub(super) fn calls_and_thoughts(end: StreamEnd) -> (Vec<Call>, Vec<Thought>) {
    let (mut calls, mut thoughts) = (Vec::new(), Vec::new());
    for part in end.captured_content.map(MessageContent::into_parts).unwrap_or_default() {
        match part {
            ContentPart::ToolCall(ToolCall { call_id, fn_name, fn_arguments, thought_signatures }) => {
                calls.push(Call {
                    id: String::new(),
                    provider_id: call_id,
                    name: fn_name,
                    arguments: arguments(fn_arguments),
                    signatures: thought_signatures,
                })
            }
            ContentPart::ReasoningContent(text) => thoughts.push(Thought::Reasoning(text)),
            ContentPart::ThoughtSignature(signature) => thoughts.push(Thought::Signature(signature)),
            ContentPart::Custom(part) => thoughts.push(Thought::Opaque(part.data)),
            _ => {}
        }
    }
    if thoughts.is_empty() {
        thoughts.extend(end.captured_reasoning_content.map(Thought::Reasoning));
    }
    thoughts.retain(|_| !calls.is_empty());
    (calls, thoughts)
}

/// Arguments that did not parse arrive as their text.
fn arguments(given: Value) -> Value {
    match &given {
        Value::Null => json!({}),
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or(given),
        _ => given,
    }
}
