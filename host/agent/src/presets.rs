//! The providers that a model's name can start with.

use genai::adapter::AdapterKind;
use url::{Origin, Url};

pub(crate) struct Preset {
    pub(crate) name: &'static str,
    pub(crate) adapter: AdapterKind,
    pub(crate) base_url: &'static str,
    /// The variable that holds its key, if it needs one.
    pub(crate) key_env: Option<&'static str>,
}

impl Preset {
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

const fn keyed(name: &'static str, adapter: AdapterKind, base_url: &'static str, key_env: &'static str) -> Preset {
    Preset { name, adapter, base_url, key_env: Some(key_env) }
}

pub(crate) const PRESETS: &[Preset] = &[
    keyed("openai", AdapterKind::OpenAI, "https://api.openai.com/v1/", "OPENAI_API_KEY"),
    keyed("anthropic", AdapterKind::Anthropic, "https://api.anthropic.com/v1/", "ANTHROPIC_API_KEY"),
    keyed("gemini", AdapterKind::Gemini, "https://generativelanguage.googleapis.com/v1beta/", "GEMINI_API_KEY"),
    Preset { name: "ollama", adapter: AdapterKind::Ollama, base_url: "http://localhost:11434/", key_env: None },
    keyed("deepseek", AdapterKind::DeepSeek, "https://api.deepseek.com/v1/", "DEEPSEEK_API_KEY"),
    keyed("qwen", AdapterKind::Aliyun, "https://dashscope.aliyuncs.com/compatible-mode/v1/", "DASHSCOPE_API_KEY"),
    keyed("moonshot", AdapterKind::Moonshot, "https://api.moonshot.ai/v1/", "MOONSHOT_API_KEY"),
    keyed("zai", AdapterKind::Zai, "https://api.z.ai/api/paas/v4/", "ZAI_API_KEY"),
    keyed("mistral", AdapterKind::Mistral, "https://api.mistral.ai/v1/", "MISTRAL_API_KEY"),
    keyed("groq", AdapterKind::Groq, "https://api.groq.com/openai/v1/", "GROQ_API_KEY"),
    keyed("xai", AdapterKind::Xai, "https://api.x.ai/v1/", "XAI_API_KEY"),
    keyed("openrouter", AdapterKind::OpenRouter, "https://openrouter.ai/api/v1/", "OPENROUTER_API_KEY"),
    keyed("together", AdapterKind::Together, "https://api.together.xyz/v1/", "TOGETHER_API_KEY"),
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
