//! One streamed answer from a server that speaks OpenAI's Chat Completions.

use std::time::Duration;

use futures::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatStreamEvent, StopReason, ToolCall};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use url::Url;

const OPENAI: &str = "https://api.openai.com/v1/";
const KEY_VARIABLE: &str = "OPENAI_API_KEY";
/// A local model can think for minutes before its first word.
const STALL: Duration = Duration::from_secs(300);

/// A model, and the server that runs it.
pub struct Model {
    client: Client,
    target: ServiceTarget,
    key: Option<String>,
}

/// Why a model could not be set up or asked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(String);

pub(crate) struct Reply {
    pub(crate) text: String,
    pub(crate) calls: Vec<ToolCall>,
}

impl Model {
    /// The model `openai/NAME`, at `base_url` or else at OpenAI. The key is `$OPENAI_API_KEY`.
    pub fn new(name: &str, base_url: Option<&Url>) -> Result<Self, ModelError> {
        let Some(name) = name.strip_prefix("openai/").filter(|name| !name.is_empty()) else {
            return Err(ModelError(format!(
                "`{name}` is not a model that Skillcell knows; write openai/NAME, with --base-url for any compatible server"
            )));
        };
        let key = std::env::var(KEY_VARIABLE).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        let mut endpoint = match base_url {
            Some(url) if matches!(url.scheme(), "http" | "https") => url.clone(),
            Some(url) => return Err(ModelError(format!("the base URL `{url}` must start with http:// or https://"))),
            None if key.is_some() => Url::parse(OPENAI).expect("it is a URL"),
            None => {
                return Err(ModelError(format!(
                    "set {KEY_VARIABLE}, or give --base-url for a server that needs no key"
                )));
            }
        };
        // People paste it with and without the final slash, and with the route.
        let path = format!("{}/", endpoint.path().trim_end_matches('/').trim_end_matches("/chat/completions"));
        endpoint.set_path(&path);

        let mut http = reqwest::Client::builder().connect_timeout(Duration::from_secs(30)).read_timeout(STALL);
        if matches!(endpoint.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            http = http.no_proxy();
        }
        let http = http.build().map_err(|error| ModelError(root_cause(&error)))?;
        Ok(Self {
            client: Client::builder().with_reqwest(http).build().map_err(|error| ModelError(error.to_string()))?,
            target: ServiceTarget {
                endpoint: Endpoint::from_owned(endpoint.as_str()),
                auth: AuthData::Key(key.clone().unwrap_or_else(|| "none".to_owned())),
                model: ModelIden::new(AdapterKind::OpenAI, name),
            },
            key,
        })
    }

    /// Asks once, and passes on each piece of text as it arrives.
    pub(crate) async fn reply(&self, request: ChatRequest, mut on_text: impl FnMut(&str)) -> Result<Reply, ModelError> {
        let options = ChatOptions::default().with_capture_tool_calls(true);
        let response = self.client.exec_chat_stream(self.target.clone(), request, Some(&options)).await;
        let mut stream = response.map_err(|error| self.explain(&error))?.stream;
        let mut text = String::new();
        while let Some(event) = stream.next().await {
            match event.map_err(|error| self.explain(&error))? {
                ChatStreamEvent::Chunk(chunk) => {
                    on_text(&chunk.content);
                    text.push_str(&chunk.content);
                }
                ChatStreamEvent::End(end) => {
                    let stop = end.captured_stop_reason.clone();
                    let calls = end.captured_into_tool_calls().unwrap_or_default();
                    return match stop {
                        Some(StopReason::MaxTokens(why) | StopReason::ContentFilter(why)) if calls.is_empty() => {
                            Err(self.failure(&format!("cut the answer short ({why})")))
                        }
                        _ => Ok(Reply { text, calls }),
                    };
                }
                _ => {}
            }
        }
        Err(self.failure("ended its stream before the answer was complete"))
    }

    fn explain(&self, error: &genai::Error) -> ModelError {
        match error {
            genai::Error::WebStream { error, .. } => match error.downcast_ref() {
                Some(inner) => self.explain(inner),
                None => self.failure(&format!("failed: {}", root_cause(&**error))),
            },
            genai::Error::HttpError { status, body, .. } => {
                self.failure(&format!("answered {status}: {}", body.trim()))
            }
            genai::Error::ChatResponse { body, .. } => self.failure(&format!("reported an error: {body}")),
            other => self.failure(&format!("failed: {other}")),
        }
    }

    fn failure(&self, what: &str) -> ModelError {
        // Some servers quote the key that they reject.
        let what = self.key.iter().fold(what.to_owned(), |text, key| text.replace(key, "[the key]"));
        ModelError(format!("the model server at {} {what:.1000}", self.target.endpoint.base_url()))
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
