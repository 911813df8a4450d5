//! Our request, as the provider library takes it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rig_core::completion::{
    CacheRetention, CompletionRequest, GenerationOptions, Message as Sent, OnUnsupported, ToolDefinition,
};
use rig_core::message::{self, DocumentSourceKind, ImageMediaType, ToolName, ToolResultContent, UserContent};
use serde_json::json;
use skillcell_policy::ToolSpec;

use super::turn::{self, Prefix, Turn};
use super::{Model, Request};
use crate::conversation::Message;
use crate::presets::Format;
use crate::{Image, Reply};

/// The most that OpenAI takes.
const MAX_DESCRIPTION_CHARS: usize = 1024;
/// Anthropic wants a limit on the reply, and counts it against the context. Each of its models in service takes this.
const MAX_REPLY_TOKENS: u64 = 32_000;

impl Model {
    /// Also returns the digest of it all, to which the reply is bound.
    pub(super) async fn encode(&self, request: &Request) -> (CompletionRequest, Prefix) {
        let mut sent = CompletionRequest::new(Sent::user(""));
        sent.chat_history = vec![Sent::System { content: request.system.clone() }];
        sent.tools = request.tools.iter().filter_map(tool).collect();
        sent.accept_unknown_finish_reasons = true;
        let mut prefix = Prefix::default();
        prefix.add(&(&request.system, &sent.tools));
        self.set_options(&mut sent, &prefix).await;

        let takes_images = request.images.is_empty() || self.takes_images().await;
        for run in
            request.messages.chunk_by(|first, next| matches!((first, next), (Message::User(_), Message::User(_))))
        {
            let parts = match run {
                [Message::Assistant(reply, answers)] => self.exchange(reply, answers, request, takes_images, &prefix),
                said => vec![Sent::user(joined(said))],
            };
            for part in parts {
                prefix.add(&part);
                // Mistral refuses a user's message straight after a tool's.
                if self.is_mistral()
                    && sent.chat_history.last().is_some_and(is_result)
                    && matches!(part, Sent::User { .. })
                {
                    sent.chat_history.push(Sent::assistant("Noted."));
                }
                sent.chat_history.push(part);
            }
        }
        (sent, prefix)
    }

    fn is_mistral(&self) -> bool {
        self.name.starts_with("mistral/")
    }

    /// `start` is the digest of the prompt and the tools, which all of a session's requests share.
    async fn set_options(&self, sent: &mut CompletionRequest, start: &Prefix) {
        let cached = GenerationOptions::new().cache(CacheRetention::Short).on_unsupported(OnUnsupported::Ignore);
        match self.server.format {
            Format::Responses => {
                sent.additional_params = Some(json!({"store": false, "prompt_cache_key": start.digest()}))
            }
            Format::Anthropic => {
                sent.max_tokens = Some(self.output().await.map_or(MAX_REPLY_TOKENS, |most| most.min(MAX_REPLY_TOKENS)));
                sent.options = cached;
            }
            // Without the last two, Ollama drops what does not fit and says nothing.
            Format::Ollama => {
                sent.additional_params =
                    Some(json!({"num_ctx": self.context().await, "truncate": false, "shift": false}))
            }
            Format::Chat(_) if self.name.starts_with("openrouter/") => sent.options = cached,
            Format::Chat(_) if self.is_mistral() => {
                sent.additional_params = Some(json!({"prompt_cache_key": start.digest()}))
            }
            // These cache without being asked.
            Format::Chat(_) | Format::Gemini => {}
        }
    }

    /// A reply, the results of its calls, and any images that they returned.
    fn exchange(
        &self,
        reply: &Reply,
        answers: &[String],
        request: &Request,
        takes_images: bool,
        prefix: &Prefix,
    ) -> Vec<Sent> {
        let is_bound = self.server.format == Format::Anthropic || self.name.contains("claude");
        let own = (reply.model == self.name).then(|| Turn::replayed(reply, is_bound.then_some(prefix)));
        let said = own.flatten().unwrap_or_else(|| turn::rebuilt(reply));
        let (mut results, mut after) = (Vec::new(), Vec::new());
        for ((sent, call), answer) in said.tool_calls().zip(&reply.calls).zip(answers) {
            let (mut text, mut images) = (answer.clone(), Vec::new());
            for image in request.images.get(&call.id).into_iter().flatten() {
                match image {
                    _ if !takes_images => text += "\n[This model takes no images, so you have not seen this one.]",
                    None => text += "\n[This image is no longer shown. To see it again, repeat the call.]",
                    Some(image) => images.push(encoded(image)),
                }
            }
            // The library would put Mistral's straight after the results.
            if self.is_mistral() && !images.is_empty() {
                after.push(UserContent::text(format!("[Skillcell] The call of {} returned this:", call.name)));
                after.extend(images.drain(..).map(UserContent::Image));
            }
            let content =
                [ToolResultContent::text(text)].into_iter().chain(images.into_iter().map(ToolResultContent::Image));
            results.push(UserContent::ToolResult(sent.result(content.collect())));
        }
        let replies = [results, after].into_iter().filter(|content| !content.is_empty());
        [Sent::Assistant(said)].into_iter().chain(replies.map(|content| Sent::User { content })).collect()
    }
}

/// The user's messages in a row, as one text. Many chat templates take neither two in a row nor a list of parts.
fn joined(said: &[Message]) -> String {
    let texts = said.iter().filter_map(|message| if let Message::User(text) = message { Some(&**text) } else { None });
    texts.collect::<Vec<_>>().join("\n\n* * *\n\n")
}

fn is_result(message: &Sent) -> bool {
    matches!(message, Sent::User { content } if matches!(content[..], [UserContent::ToolResult(_), ..]))
}

fn encoded(image: &Image) -> message::Image {
    message::Image {
        data: DocumentSourceKind::Base64(STANDARD.encode(&image.data)),
        media_type: Some(if image.is_png() { ImageMediaType::PNG } else { ImageMediaType::JPEG }),
        ..message::Image::default()
    }
}

fn tool(spec: &ToolSpec) -> Option<ToolDefinition> {
    let description = format!("{:.MAX_DESCRIPTION_CHARS$}", spec.description);
    Some(ToolDefinition::new(ToolName::new(&spec.name).ok()?, description, spec.portable_input_schema()))
}
