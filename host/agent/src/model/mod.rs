//! A model, and the server that runs it.

mod consultation;
mod facts;
mod failure;
mod offers;
mod server;
mod stream;
mod transport;
mod turn;
mod wire;

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32};

pub use consultation::Consultation;
use facts::Facts;
pub(crate) use failure::root_cause;
pub use offers::{Offer, offers};
use rig_core::DynModel;
use rig_core::operation::Completion;
use server::Server;
pub(crate) use server::http_client;
use skillcell_policy::{Redactor, Span, ToolSpec};
pub(crate) use stream::NoReply;
use tokio::sync::OnceCell;

use crate::conversation::Message;
use crate::presets::{PRESETS, Preset};
use crate::{Image, ModelSettings};

/// A model, and the server that runs it.
pub struct Model {
    name: String,
    server: Server,
    client: DynModel<Completion>,
    /// The variable that the user named for this server's key.
    key_env: Option<String>,
    /// The context that the user has set.
    context: Option<u64>,
    facts: OnceCell<Facts>,
    /// How often its server has failed to tell those.
    failed_looks: AtomicU32,
    has_refused_images: AtomicBool,
    stall: Span,
    retries: u32,
}

/// Why a model could not be set up.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(String);

/// All that a model is sent.
#[derive(Default)]
pub(crate) struct Request {
    pub(crate) system: String,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) messages: Vec<Message>,
    /// The images that calls returned, by call. `None` stands for one that is too old to be sent any more.
    pub(crate) images: HashMap<String, Vec<Option<Image>>>,
}

impl Request {
    pub(crate) fn bytes(&self) -> usize {
        let tools = self.tools.iter().map(|tool| tool.description.len() + tool.input_schema.to_string().len());
        self.system.len() + tools.chain(self.messages.iter().map(Message::bytes)).sum::<usize>()
    }

    /// The same request with no secret in it. A session's events are redacted already, but the prompt, the tools and a
    /// consultation are no events, and a value may have been stored as a secret since.
    fn redacted(&self, redactor: &Redactor) -> Self {
        Self {
            system: redactor.text(self.system.clone()),
            tools: self.tools.iter().map(|tool| redactor.tool(tool.clone())).collect(),
            messages: self.messages.iter().map(|message| message.redacted(redactor)).collect(),
            images: self.images.clone(),
        }
    }
}

/// Tokens in so many bytes: about right for Chinese and for code, and too many for English.
pub fn estimate(bytes: usize) -> u64 {
    bytes as u64 / 3
}

impl Model {
    /// The model that `settings` name. Its key is read from the environment. `config` is where the user would name one.
    pub fn new(settings: &ModelSettings, config: &Path) -> Result<Self, ModelError> {
        let name = settings.name.as_deref().ok_or_else(|| {
            ModelError(format!(
                "no model is set. Name one with --model, and put its key in the environment:\n  \
                --model anthropic/NAME    ANTHROPIC_API_KEY\n  \
                --model openai/NAME       OPENAI_API_KEY\n  \
                --model gemini/NAME       GEMINI_API_KEY\n  \
                --model ollama/NAME       no key\n  \
                --model openai/NAME --base-url http://localhost:8080/v1    any compatible server\n\
                To keep it, add this to {}:\n  [model]\n  name = \"anthropic/NAME\"",
                config.display()
            ))
        })?;
        let Some((preset, (_, own_name))) = Preset::of(name).zip(name.split_once('/')) else {
            return Err(ModelError(format!(
                "`{name}` is not a model that Skillcell knows; write PROVIDER/NAME\n  providers: {}\n  \
                any server that speaks Chat Completions: openai/NAME, with --base-url",
                PRESETS.iter().map(|preset| preset.name).collect::<Vec<_>>().join(", ")
            )));
        };
        let mut server = Server::new(preset, settings.base_url.as_ref(), settings.stall.0).map_err(ModelError)?;
        server.key = settings.key_env.as_deref().or(preset.key_env_at(&server.base)).map(read_key).transpose()?;
        Ok(Self {
            name: name.to_owned(),
            client: server.client(own_name),
            server,
            key_env: settings.key_env.clone(),
            context: settings.context.map(u64::from),
            facts: OnceCell::new(),
            failed_looks: AtomicU32::new(0),
            has_refused_images: AtomicBool::new(false),
            stall: settings.stall,
            retries: settings.retries,
        })
    }

    /// As `provider/name`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name by which its server knows it.
    fn own_name(&self) -> &str {
        self.name.split_once('/').map_or(&self.name, |(_, name)| name)
    }

    /// Where its server is.
    pub fn base_url(&self) -> &str {
        &self.server.shown
    }

    /// The variable that the user named for this server's key, if they named one.
    pub fn key_env(&self) -> Option<&str> {
        self.key_env.as_deref()
    }
}

fn read_key(variable: &str) -> Result<String, ModelError> {
    let is_name = !variable.is_empty() && variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name {
        // It may be the key itself, so it is not shown.
        return Err(ModelError("--key-env and `key_env` take the name of a variable, not the key in it".to_owned()));
    }
    let key = std::env::var(variable).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
    key.ok_or_else(|| {
        ModelError(format!("set {variable} to your key, or give --base-url for a server that needs none"))
    })
}
