//! Asks a model, with the answer streamed, and again after a failure that may pass.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatStreamEvent, StopReason, StreamEnd};
use skillcell_policy::Redactor;

use super::failure::{Failure, Kind};
use super::{Model, Request, estimate, wire};
use crate::conversation::Message;
use crate::{Event, Log, Reply, StoreError, Usage};

/// A server that asks for a longer wait is out of service, as far as a task is concerned.
const MAX_WAIT: Duration = Duration::from_secs(600);
const INCOMPLETE: &str = "ended its stream before the answer was complete";

/// Why there is no reply.
pub(crate) struct NoReply {
    pub(crate) error: String,
    pub(crate) is_too_long: bool,
}

impl From<StoreError> for NoReply {
    fn from(error: StoreError) -> Self {
        Self { error: error.to_string(), is_too_long: false }
    }
}

impl Model {
    /// The log gets each retry, and if `is_shown` the text as it arrives.
    pub(crate) async fn reply(&self, request: &Request, log: &Log, is_shown: bool) -> Result<Reply, NoReply> {
        self.reply_to(request, log.redactor(), |event| match event {
            Event::Text { .. } if !is_shown => Ok(()),
            event => log.record(event),
        })
        .await
    }

    /// `record` gets each retry, and the text as it arrives.
    pub(super) async fn reply_to(
        &self,
        request: &Request,
        redactor: &Arc<Redactor>,
        record: impl Fn(Event) -> Result<(), StoreError>,
    ) -> Result<Reply, NoReply> {
        let mut retries = 0;
        loop {
            let show = |bytes: Vec<u8>| match !bytes.is_empty() {
                true => record(Event::Text { text: String::from_utf8_lossy(&bytes).into_owned() }),
                false => Ok(()),
            };
            // A secret can be split across pieces.
            let mut redacting = redactor.stream();
            let request = request.redacted(&redactor.snapshot());
            let attempt = self.attempt(&request, |text| show(redacting.push(text.as_bytes()))).await?;
            let Failure { what, kind } = match attempt {
                Ok(reply) => return Ok(show(redacting.finish()).map(|()| reply)?),
                Err(failure) => failure,
            };
            let error = format!("the model server at {} {:.1000}", self.base_url(), redactor.text(what));
            let wait = match kind {
                Kind::Passing(Some(wait)) if wait > MAX_WAIT => {
                    let error = format!("{error}\n  it asks for a wait of {} s", wait.as_secs());
                    return Err(NoReply { error, is_too_long: false });
                }
                Kind::Unauthorised if !self.has_key => {
                    let error = format!(
                        "{error}\n  it was sent no key, since a key goes only to the server that it is for\n  \
                        to send one: name its variable with --key-env, or with `key_env` under [model] in the config"
                    );
                    return Err(NoReply { error, is_too_long: false });
                }
                Kind::Passing(wait) if retries < self.retries => wait.unwrap_or_else(|| back_off(retries)),
                _ => return Err(NoReply { error, is_too_long: kind == Kind::TooLong }),
            };
            record(Event::Retry { error, wait_millis: wait.as_millis().try_into().unwrap_or(u64::MAX) })?;
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn attempt(
        &self,
        request: &Request,
        mut on_text: impl FnMut(&str) -> Result<(), StoreError>,
    ) -> Result<Result<Reply, Failure>, StoreError> {
        let options = ChatOptions::default()
            .with_capture_tool_calls(true)
            .with_capture_usage(true)
            .with_capture_reasoning_content(true);
        let mut stream =
            match self.client.exec_chat_stream(self.target.clone(), self.chat_request(request), Some(&options)).await {
                Ok(response) => response.stream,
                Err(error) => return Ok(Err(Failure::of(&error))),
            };
        let mut text = String::new();
        loop {
            let failure = match stream.next().await {
                Some(Ok(ChatStreamEvent::Chunk(chunk))) => {
                    on_text(&chunk.content)?;
                    text.push_str(&chunk.content);
                    continue;
                }
                Some(Ok(ChatStreamEvent::End(end))) => return Ok(self.complete(request, text, end)),
                Some(Ok(_)) => continue,
                Some(Err(error)) => Failure::of(&error),
                None => Failure::passing(INCOMPLETE.to_owned()),
            };
            let stalled = || {
                format!(
                    "was silent for too long\n  to wait longer than {}: raise `stall` under [model] in the config",
                    self.stall
                )
            };
            return Ok(Err(if failure.what.ends_with("timed out") { Failure::passing(stalled()) } else { failure }));
        }
    }

    fn complete(&self, request: &Request, text: String, end: StreamEnd) -> Result<Reply, Failure> {
        let is_cut = match &end.captured_stop_reason {
            // These two have no last event of their own, so a broken stream ends in the same way.
            None if matches!(self.target.model.adapter_kind, AdapterKind::Gemini | AdapterKind::Ollama) => {
                return Err(Failure::passing(INCOMPLETE.to_owned()));
            }
            Some(StopReason::ContentFilter(why)) => {
                return Err(Failure { what: format!("withheld its answer ({why})"), kind: Kind::Lasting });
            }
            stop => matches!(stop, Some(StopReason::MaxTokens(_))),
        };
        let stop = end.captured_stop_reason.clone();
        let counted = end.captured_usage.clone().unwrap_or_default();
        let (calls, thoughts) = wire::calls_and_thoughts(end);
        // After a tool's result, silence is how some models say that they are done.
        let was_asked = matches!(request.messages.last(), Some(Message::User(_)));
        match stop.filter(|_| calls.is_empty() && text.trim().is_empty()) {
            Some(StopReason::Other(why)) => return Err(Failure::passing(format!("gave no answer ({why})"))),
            Some(_) if was_asked => return Err(Failure::passing("gave an empty answer".to_owned())),
            _ => {}
        }
        let tokens = |counted: Option<i32>, bytes| {
            counted.and_then(|count| count.try_into().ok()).filter(|&count| count > 0).unwrap_or(estimate(bytes))
        };
        let said = text.len() + calls.iter().map(|call| call.arguments.to_string().len()).sum::<usize>();
        let usage = Usage {
            input_tokens: tokens(counted.prompt_tokens, request.bytes()),
            output_tokens: tokens(counted.completion_tokens, said),
        };
        Ok(Reply { model: self.name.clone(), text, calls, thoughts, is_cut, usage })
    }
}

/// Half a second, then twice as long each time, spread so that clients do not return together.
fn back_off(retries: u32) -> Duration {
    Duration::from_millis(500 << retries.min(6)).mul_f64(rand::random_range(0.75..1.25))
}
