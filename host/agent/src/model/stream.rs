//! Asks a model, with the answer streamed, and again after a failure that may pass.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::StreamExt;
use rig_core::completion::{CompletionResponse, FinishReason};
use rig_core::streaming::{Item, StreamEvent};
use skillcell_policy::Redactor;

use super::failure::{Failure, Kind};
use super::turn::{self, Prefix, Turn};
use super::{Model, Request, estimate};
use crate::conversation::Message;
use crate::{Event, Log, Reply, StoreError, Usage};

/// A server that asks for a longer wait is out of service, as far as a task is concerned.
const MAX_WAIT: Duration = Duration::from_secs(600);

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
        let (mut retries, mut replays_reasoning) = (0, true);
        loop {
            let show = |bytes: Vec<u8>| match !bytes.is_empty() {
                true => record(Event::Text { text: String::from_utf8_lossy(&bytes).into_owned() }),
                false => Ok(()),
            };
            // A secret can be split across pieces.
            let mut redacting = redactor.stream();
            let mut request = request.redacted(&redactor.snapshot());
            for message in request.messages.iter_mut().filter(|_| !replays_reasoning) {
                if let Message::Assistant(reply, _) = message {
                    reply.thoughts.clear();
                }
            }
            let has_images = !request.images.is_empty() && self.takes_images().await;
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
                Kind::Unauthorised if self.server.key.is_none() => {
                    let error = format!(
                        "{error}\n  it was sent no key, since a key goes only to the server that it is for\n  \
                        to send one: name its variable with --key-env, or with `key_env` under [model] in the config"
                    );
                    return Err(NoReply { error, is_too_long: false });
                }
                Kind::BadSeal if std::mem::take(&mut replays_reasoning) => continue,
                Kind::NoImages if has_images => {
                    self.has_refused_images.store(true, Ordering::Relaxed);
                    tracing::warn!("{} takes no images, so it is sent only text", self.name);
                    continue;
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
        let (sent, prefix) = self.encode(request).await;
        let mut stream = match self.client.stream(sent) {
            Ok(stream) => stream,
            Err(error) => return Ok(Err(Failure::of(&error))),
        };
        let mut text = String::new();
        loop {
            let failure = match stream.next().await {
                Some(Ok(Item::Event(StreamEvent::Text { text: piece, .. }))) => {
                    on_text(&piece)?;
                    text.push_str(&piece);
                    continue;
                }
                Some(Ok(_)) => continue,
                Some(Err(error)) => Failure::of(&error),
                None => match stream.finish().await {
                    Ok(response) => return Ok(self.complete(request, text, &response, &prefix)),
                    Err(error) => Failure::of(&error),
                },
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

    fn complete(
        &self,
        request: &Request,
        text: String,
        response: &CompletionResponse,
        prefix: &Prefix,
    ) -> Result<Reply, Failure> {
        let (calls, stop) = (turn::calls(response), response.finish_reason());
        let is_empty = calls.is_empty() && text.trim().is_empty();
        // After a tool's result, silence is how some models say that they are done.
        let was_asked = matches!(request.messages.last(), Some(Message::User(_)));
        match (&stop, &response.error) {
            (Some(FinishReason::ContentFilter), _) => {
                return Err(Failure { what: "withheld its answer".to_owned(), kind: Kind::Lasting });
            }
            (_, Some(error)) => return Err(Failure::within_stream(error)),
            (Some(FinishReason::Other(why)), _)
                if is_empty || why.contains("error") || why.contains("insufficient") =>
            {
                return Err(Failure::passing(format!("gave no answer ({why})")));
            }
            _ if is_empty && was_asked => return Err(Failure::passing("gave an empty answer".to_owned())),
            _ => {}
        }
        let tokens = |counted: Option<u64>, bytes| counted.filter(|&count| count > 0).unwrap_or(estimate(bytes));
        let said = text.len() + calls.iter().map(|call| call.arguments.to_string().len()).sum::<usize>();
        let usage = Usage {
            input_tokens: tokens(response.usage.input_tokens, request.bytes()),
            cached_tokens: response.usage.cached_input_tokens.unwrap_or(0),
            output_tokens: tokens(response.usage.output_tokens, said),
        };
        // Gemini has a second word for an answer that goes on.
        let is_cut = stop == Some(FinishReason::Length) || stop == Some(FinishReason::Other("CONTINUATION".to_owned()));
        let thoughts = vec![Turn::stored(response, prefix)];
        Ok(Reply { model: self.name.clone(), text, calls, thoughts, is_cut, usage })
    }
}

/// Half a second, then twice as long each time, spread so that clients do not return together.
fn back_off(retries: u32) -> Duration {
    Duration::from_millis(500 << retries.min(6)).mul_f64(rand::random_range(0.75..1.25))
}
