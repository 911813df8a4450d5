//! The providers that a model's name can start with.

use genai::adapter::AdapterKind;

pub(super) struct Preset {
    pub(super) name: &'static str,
    pub(super) adapter: AdapterKind,
    pub(super) base_url: &'static str,
    /// The variable that holds its key, if it needs one.
    pub(super) key_env: Option<&'static str>,
}

const fn keyed(name: &'static str, adapter: AdapterKind, base_url: &'static str, key_env: &'static str) -> Preset {
    Preset { name, adapter, base_url, key_env: Some(key_env) }
}

pub(super) const PRESETS: &[Preset] = &[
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
