//! The providers that a model's name can start with.

use rig_core::providers::openai::wire::{self, Dialect};
use rig_core::providers::xai;
use url::{Origin, Url};

pub(crate) struct Preset {
    pub(crate) name: &'static str,
    pub(crate) format: Format,
    pub(crate) base_url: &'static str,
    /// The variable that holds its key, if it needs one.
    pub(crate) key_env: Option<&'static str>,
    /// The model that the first run offers to someone who has that key.
    pub(crate) suggested: Option<&'static str>,
}

/// The API in which a model is asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    /// OpenAI's Responses.
    Responses,
    /// Chat Completions, with one vendor's departures from it.
    Chat(&'static Dialect),
    Anthropic,
    Gemini,
    Ollama,
}

/// Chat Completions as any server speaks it. Some end a stream without saying why.
pub(crate) const COMPATIBLE: Dialect =
    Dialect::gateway("compatible", "", "").with_quirks(wire::Quirks::openai().done_without_finish_reason());

impl Preset {
    const fn suggesting(self, model: &'static str) -> Self {
        Self { suggested: Some(model), ..self }
    }

    /// The provider of a model that is named as `provider/name`.
    pub(crate) fn of(model: &str) -> Option<&'static Self> {
        let (provider, _) = model.split_once('/').filter(|(_, name)| !name.is_empty())?;
        PRESETS.iter().find(|preset| preset.name == provider)
    }

    /// The scheme, host and port of the vendor's own server.
    pub(crate) fn origin(&self) -> Option<Origin> {
        Url::parse(self.base_url).ok().map(|url| url.origin())
    }

    /// The variable with the vendor's key, if `server` is the vendor's own.
    pub(crate) fn key_env_at(&self, server: &Url) -> Option<&'static str> {
        self.key_env.filter(|_| self.origin() == Some(server.origin()))
    }
}

const fn keyed(name: &'static str, format: Format, base_url: &'static str, key_env: &'static str) -> Preset {
    Preset { name, format, base_url, key_env: Some(key_env), suggested: None }
}

const fn chat(name: &'static str, dialect: &'static Dialect, base_url: &'static str, key_env: &'static str) -> Preset {
    keyed(name, Format::Chat(dialect), base_url, key_env)
}

pub(crate) const OLLAMA: Preset = Preset {
    name: "ollama",
    format: Format::Ollama,
    base_url: "http://localhost:11434/",
    key_env: None,
    suggested: None,
};

pub(crate) const PRESETS: &[Preset] = &[
    keyed("openai", Format::Responses, "https://api.openai.com/v1/", "OPENAI_API_KEY").suggesting("gpt-6.1-sol"),
    keyed("anthropic", Format::Anthropic, "https://api.anthropic.com/v1/", "ANTHROPIC_API_KEY")
        .suggesting("claude-sonnet-5-5"),
    keyed("gemini", Format::Gemini, "https://generativelanguage.googleapis.com/v1beta/", "GEMINI_API_KEY")
        .suggesting("gemini-3.8-flash"),
    OLLAMA,
    chat("deepseek", &wire::DEEPSEEK, "https://api.deepseek.com/v1/", "DEEPSEEK_API_KEY").suggesting("deepseek-flash"),
    chat("qwen", &COMPATIBLE, "https://dashscope.aliyuncs.com/compatible-mode/v1/", "DASHSCOPE_API_KEY"),
    chat("moonshot", &wire::MOONSHOT, "https://api.moonshot.ai/v1/", "MOONSHOT_API_KEY"),
    chat("zai", &wire::ZAI, "https://api.z.ai/api/paas/v4/", "ZAI_API_KEY"),
    chat("mistral", &wire::MISTRAL, "https://api.mistral.ai/v1/", "MISTRAL_API_KEY")
        .suggesting("mistral-medium-latest"),
    chat("groq", &wire::GROQ, "https://api.groq.com/openai/v1/", "GROQ_API_KEY").suggesting("openai/gpt-oss-120b"),
    chat("cerebras", &COMPATIBLE, "https://api.cerebras.ai/v1/", "CEREBRAS_API_KEY"),
    chat("xai", &xai::DIALECT, "https://api.x.ai/v1/", "XAI_API_KEY").suggesting("grok-4.7"),
    chat("openrouter", &wire::OPENROUTER, "https://openrouter.ai/api/v1/", "OPENROUTER_API_KEY")
        .suggesting("anthropic/claude-sonnet-5.5"),
    chat("together", &wire::TOGETHER, "https://api.together.xyz/v1/", "TOGETHER_API_KEY"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_vendors_key_is_for_its_own_https_origin_alone() {
        for preset in PRESETS.iter().filter(|preset| preset.key_env.is_some()) {
            let own = Url::parse(preset.base_url).unwrap();
            let host = own.host_str().unwrap();
            let key_at = |url: String| preset.key_env_at(&url.parse().unwrap());
            assert_eq!(key_at(format!("https://{}:443/beta", host.to_uppercase())), preset.key_env);
            for other in ["http://@", "http://@:443", "https://@:8443", "https://@.example", "https://example.com/@"] {
                assert_eq!(key_at(other.replace('@', host)), None, "{other} of {host}");
            }
        }
    }
}
