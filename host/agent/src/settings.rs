//! The agent's tables in `config.toml`.

use std::num::{NonZeroU32, NonZeroU64};

use serde::Deserialize;
use skillcell_policy::{Mode, Secret, SecretName, Size, Span};
use url::{Origin, Url};

use crate::Start;
use crate::presets::{PRESETS, Preset};

/// `[model]`, `[agent]` and `[trace]`. Other crates read the other tables.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Which model, and how it is reached.
    pub model: ModelSettings,
    /// How a task runs.
    pub agent: AgentSettings,
    /// Where traces go.
    pub trace: TraceSettings,
}

/// Which model, and how it is reached.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// As `provider/name`.
    pub name: Option<String>,
    /// In place of the provider's own server.
    pub base_url: Option<Url>,
    /// The variable that holds the key of the server that these settings name.
    pub key_env: Option<String>,
    /// How many tokens the model can be sent, in place of what its provider says.
    pub context: Option<NonZeroU64>,
    /// The longest silence of the server. A local model can think for minutes before its first word.
    pub stall: Span,
    /// How often a request that failed in passing is sent again.
    pub retries: u32,
}

impl ModelSettings {
    /// These settings under the flags `name`, `base_url` and `key_env`. A flag outranks the session's `earlier` task, and
    /// that the config. A server holds only for its own provider, and a key only for the server that it was named for.
    pub fn chosen(
        &self,
        name: Option<&str>,
        base_url: Option<&Url>,
        key_env: Option<&str>,
        earlier: Option<&Start>,
    ) -> Self {
        let name = name.or(earlier.map(|start| &*start.model)).or(self.name.as_deref());
        let is_same_provider = |other: &String| other.split('/').next() == name.and_then(|name| name.split('/').next());
        let own_url = self.base_url.clone().filter(|_| self.name.as_ref().is_none_or(is_same_provider));
        let earlier = earlier.filter(|start| is_same_provider(&start.model));
        let earlier_url = earlier.and_then(|start| start.base_url.parse::<Url>().ok());
        let base_url = base_url.cloned().or(earlier_url.clone()).or(own_url);
        let chosen = Self { name: name.map(str::to_owned), base_url, ..self.clone() };

        let server = chosen.server();
        let earlier_key = earlier.and_then(|start| start.key_env.as_deref());
        let earlier_key = earlier_key.filter(|_| earlier_url.map(|url| url.origin()) == server);
        // A config that names neither a model nor a server leaves it to the flags to say whose key it is.
        let names_no_server = self.name.is_none() && self.base_url.is_none();
        let own_key = self.key_env.as_deref().filter(|_| names_no_server || self.server() == server);
        Self { key_env: key_env.or(earlier_key).or(own_key).map(str::to_owned), ..chosen }
    }

    /// The scheme, host and port that requests would go to.
    pub fn server(&self) -> Option<Origin> {
        self.base_url.as_ref().map(Url::origin).or_else(|| Preset::of(self.name.as_deref()?)?.origin())
    }

    /// The keys in the environment that are to be redacted: every provider's, this config's, and those in the `other`
    /// variables. A key that is not in use must not reach another vendor by way of a file either.
    pub fn keys<'a>(&self, other: impl IntoIterator<Item = &'a str>) -> Vec<(SecretName, Secret)> {
        let named: Vec<_> = other.into_iter().map(str::to_owned).chain(self.key_env.clone()).collect();
        let variables = named.iter().map(String::as_str).chain(PRESETS.iter().filter_map(|preset| preset.key_env));
        let key = |variable: &str| {
            // Local servers get stand-ins such as `test`, and to redact those would spoil ordinary text.
            let value = std::env::var(variable).ok().filter(|value| value.trim().len() >= 8)?;
            let name = variable.parse::<SecretName>().or_else(|_| "MODEL_KEY".parse()).ok()?;
            Some((name, Secret::new(&value).ok()?))
        };
        variables.filter_map(key).collect()
    }
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self { name: None, base_url: None, key_env: None, context: None, stall: Span::secs(300), retries: 4 }
    }
}

/// How a task runs.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// The mode of a task that names none.
    pub perm: Mode,
    /// The most times that an agent asks the model.
    pub max_steps: NonZeroU32,
    /// The longest that a task takes, less the time that the user takes to answer.
    pub max_time: Span,
    /// The most tokens that a task sends and receives, those of its sub-agents included.
    pub max_tokens: NonZeroU64,
    /// How long a call runs before it goes to the background.
    pub background_after: Span,
    /// How much of a result the model gets at once.
    pub page: Size,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            perm: Mode::default(),
            max_steps: const { NonZeroU32::new(50).unwrap() },
            max_time: Span::secs(3600),
            max_tokens: const { NonZeroU64::new(5_000_000).unwrap() },
            background_after: Span::secs(5),
            page: Size(32 << 10),
        }
    }
}

/// Where traces go.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TraceSettings {
    /// An OTLP/HTTP endpoint, to which each task is sent when it ends.
    pub otlp: Option<Url>,
}
