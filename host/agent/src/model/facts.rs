//! How much a model can be sent, and whether it takes images.
//!
//! The user's setting comes first, then what the server says, then the provider library's catalogue.

use std::sync::atomic::Ordering;
use std::time::Duration;

use rig_core::catalog::{Catalog, ModelSpec};
use rig_core::providers::registry::ProviderId;
use serde_json::{Value, json};

use super::Model;
use super::server::Server;
use crate::presets::Format;

const USUAL_CONTEXT: u64 = 128_000;
/// Ollama sets memory aside for the whole context, so it is asked for no more than this unless the user says so.
const OLLAMA_CONTEXT: u64 = 32_768;
/// A server of unknown make may have no route but the chat's. So it is asked about its model only when a conversation has
/// this many tokens, which still leaves time to summarise within a context of 32,768, or when it refuses one as too long.
const TOKENS_BEFORE_ASKING: u64 = 24_000;
const WAIT: Duration = Duration::from_secs(5);
const TRIES: u32 = 3;

/// The fields in which servers that speak Chat Completions give the context, in their list of models.
const CONTEXT_FIELDS: [&str; 5] =
    ["/context_length", "/context_window", "/max_context_length", "/max_model_len", "/meta/n_ctx"];

/// What a server has said about a model.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    context: Option<u64>,
    output: Option<u64>,
    takes_images: Option<bool>,
}

impl Model {
    /// How many tokens it can be sent. Its server is asked the first time.
    pub(crate) async fn context(&self) -> u64 {
        match self.context {
            Some(set) => set,
            None => self.facts().await.context.unwrap_or_else(|| self.assumed_context()),
        }
    }

    /// The context by which to judge a conversation of so many tokens.
    pub(crate) async fn context_for(&self, tokens: u64) -> u64 {
        if self.can_wait_to_ask() && tokens < TOKENS_BEFORE_ASKING {
            self.assumed_context()
        } else {
            self.context().await
        }
    }

    fn can_wait_to_ask(&self) -> bool {
        self.server.is_of_unknown_make && !self.facts.initialized()
    }

    /// How many tokens it can be sent, as far as that is known without its server.
    pub fn assumed_context(&self) -> u64 {
        let usual = if self.server.format == Format::Ollama { OLLAMA_CONTEXT } else { USUAL_CONTEXT };
        self.context.or_else(|| self.listed()?.context_window.map(u64::from)).unwrap_or(usual)
    }

    /// The most tokens that it can write in one reply, if that is known.
    pub(super) async fn output(&self) -> Option<u64> {
        self.facts().await.output.or_else(|| self.listed()?.max_output_tokens.map(u64::from))
    }

    /// A model of which nothing is known is sent images until it refuses them.
    pub(super) async fn takes_images(&self) -> bool {
        (self.can_wait_to_ask() || self.facts().await.takes_images != Some(false))
            && !self.has_refused_images.load(Ordering::Relaxed)
    }

    async fn facts(&self) -> Facts {
        // A server that is still starting, or is busy, is asked again a few times.
        let ask = || async {
            let told = self.server.describe(self.own_name()).await;
            told.or_else(|error| {
                if self.failed_looks.fetch_add(1, Ordering::Relaxed) < TRIES {
                    Err(error)
                } else {
                    Ok(Facts::default())
                }
            })
        };
        self.facts.get_or_try_init(ask).await.copied().unwrap_or_default()
    }

    fn listed(&self) -> Option<&'static ModelSpec> {
        let vendor = match self.server.format {
            Format::Responses => "openai",
            Format::Chat(dialect) => dialect.name,
            Format::Anthropic => "anthropic",
            Format::Gemini => rig_core::providers::gemini::PROVIDER_NAME,
            Format::Ollama => return None,
        };
        let provider = ProviderId::catalog(vendor)?;
        Catalog::builtin().get(provider, self.own_name())
    }
}

impl Server {
    /// Fails only if the server may answer later.
    async fn describe(&self, model: &str) -> reqwest::Result<Facts> {
        let (http, key) = (&self.http, self.key.as_deref());
        let bearer = key.map(|key| ("authorization", format!("Bearer {key}")));
        let own_page = || http.get(self.url(&format!("models/{model}")));
        let (request, header) = match self.format {
            // OpenAI's list gives only names.
            Format::Responses => return Ok(Facts::default()),
            Format::Chat(_) => (http.get(self.url("models")), bearer),
            Format::Anthropic => {
                (own_page().header("anthropic-version", "2023-06-01"), key.map(|key| ("x-api-key", key.to_owned())))
            }
            Format::Gemini => (own_page(), key.map(|key| ("x-goog-api-key", key.to_owned()))),
            Format::Ollama => (http.post(self.url("api/show")).json(&json!({"model": model})), bearer),
        };
        let request = header.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let response = request.timeout(WAIT).send().await?;
        let may_pass = matches!(response.status().as_u16(), 429 | 500 | 502..=504);
        let body = if may_pass { response.error_for_status()? } else { response }.bytes().await?;
        Ok(read(self.format, model, &serde_json::from_slice(&body).unwrap_or_default()))
    }
}

fn read(format: Format, model: &str, told: &Value) -> Facts {
    let count = |value: &Value| value.as_u64().filter(|&count| count > 0);
    let has = |list: &Value, word: &str| list.as_array().map(|list| list.iter().any(|item| item == word));
    match format {
        Format::Anthropic => Facts {
            context: count(&told["max_input_tokens"]),
            output: count(&told["max_tokens"]),
            takes_images: told["capabilities"]["image_input"]["supported"].as_bool(),
        },
        Format::Gemini => Facts { context: count(&told["inputTokenLimit"]), ..Facts::default() },
        Format::Ollama => {
            let (info, parameters) = (&told["model_info"], told["parameters"].as_str().unwrap_or_default());
            let chosen = parameters.lines().find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok());
            let architecture = info["general.architecture"].as_str().unwrap_or_default();
            let trained = count(&info[format!("{architecture}.context_length")]).unwrap_or(u64::MAX);
            let context = Some(trained.min(chosen.unwrap_or(OLLAMA_CONTEXT)));
            Facts { context, takes_images: has(&told["capabilities"], "vision"), ..Facts::default() }
        }
        Format::Responses | Format::Chat(_) => {
            let listed = told["data"].as_array().or(told.as_array()).map_or(&[][..], Vec::as_slice);
            // A server with one model answers to any name.
            let Some(own) = listed.iter().find(|own| own["id"] == model || listed.len() == 1) else {
                return Facts::default();
            };
            let flag = own["capabilities"]["vision"].as_bool().or(own["supports_image_in"].as_bool());
            Facts {
                context: CONTEXT_FIELDS.iter().find_map(|field| count(own.pointer(field)?)),
                takes_images: has(&own["architecture"]["input_modalities"], "image").or(flag),
                ..Facts::default()
            }
        }
    }
}
