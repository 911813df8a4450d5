//! Each provider's stand-in: how it reasons, describes a model, says that a conversation is too long, and what it refuses.

use serde_json::{Value, json};

use super::rules::{self, Verdict};
use crate::harness::Wire;

pub struct Vendor {
    pub model: &'static str,
    pub wire: Wire,
    pub check: fn(&Value) -> Verdict,
    /// The reasoning that it streams before its reply with this number, to this request.
    pub reason: fn(usize, &Value) -> Vec<Value>,
    pub overflow: &'static str,
    /// What it says of the model, which is a context of 20,000 tokens. Null if it says nothing.
    pub description: Value,
    pub takes_images: bool,
    /// A change to a good request's text, which it must refuse.
    pub spoil: (&'static str, &'static str),
}

const FORGED: (&str, &str) = ("\"seal", "\"forged");
const RENAMED: (&str, &str) = ("\"reasoning\"", "\"reasoning_content\"");

fn chat(model: &'static str, overflow: &'static str) -> Vendor {
    Vendor {
        model,
        wire: Wire::OpenAi,
        check: rules::chat,
        reason: |number, _| {
            vec![json!({"reasoning_content": "seal"}), json!({"reasoning_content": number.to_string()})]
        },
        overflow,
        description: Value::Null,
        takes_images: true,
        spoil: ("tool_call_id", "id"),
    }
}

fn listing(model: &str, mut facts: Value) -> Value {
    facts["id"] = model.split_once('/').unwrap().1.into();
    json!({"data": [{"id": "another", "context_length": 5}, facts]})
}

pub fn vendor(name: &str) -> Vendor {
    let as_reasoning = |number: usize, _: &Value| vec![json!({"reasoning": format!("seal{number}")})];
    match name {
        "openai" => Vendor {
            wire: Wire::Responses,
            check: rules::responses,
            reason: |number, _| {
                vec![
                    json!({"type": "reasoning", "id": format!("rs_{number}"), "summary": [], "encrypted_content": format!("seal{number}")}),
                ]
            },
            spoil: FORGED,
            ..chat("openai/gpt-6.1-sol", "Your input exceeds the context window of this model.")
        },
        "anthropic" => Vendor {
            wire: Wire::Anthropic,
            check: rules::anthropic,
            reason: |_, request| {
                let signature = rules::binding(request, request["messages"].as_array().unwrap().len());
                vec![json!({"type": "signature_delta", "signature": signature})]
            },
            description: json!({"max_input_tokens": 20_000, "max_tokens": 16_000}),
            spoil: ("First task", "Another task"),
            ..chat("anthropic/claude-next", "prompt is too long: 213462 tokens > 200000 maximum")
        },
        "gemini" => Vendor {
            wire: Wire::Gemini,
            check: rules::gemini,
            reason: |number, _| vec![format!("seal{number:04}").into()],
            description: json!({"inputTokenLimit": 20_000}),
            spoil: FORGED,
            ..chat(
                "gemini/gemini-flash-latest",
                "The input token count (9) exceeds the maximum number of tokens allowed (8).",
            )
        },
        "ollama" => Vendor {
            wire: Wire::Ollama,
            check: rules::ollama,
            reason: |number, _| vec![json!({"role": "assistant", "content": "", "thinking": format!("seal{number}")})],
            description: json!({"model_info": {"general.architecture": "qwen3", "qwen3.context_length": 20_000}, "capabilities": ["tools"]}),
            takes_images: false,
            spoil: ("num_ctx", "context"),
            ..chat("ollama/qwen3", "the input length exceeds the context length")
        },
        "deepseek" => Vendor {
            check: rules::needs_reasoning_content,
            takes_images: false,
            spoil: ("reasoning_content", "reasoning"),
            ..chat("deepseek/deepseek-v4-pro", "This model's maximum context length is 8 tokens.")
        },
        "moonshot" => Vendor {
            check: rules::needs_reasoning_content,
            description: listing("moonshot/kimi-k3", json!({"context_length": 20_000, "supports_image_in": true})),
            spoil: FORGED,
            ..chat("moonshot/kimi-k3", "Your request exceeded model token limit: 8 (requested: 9)")
        },
        "groq" => Vendor {
            check: rules::refuses_reasoning_content,
            reason: as_reasoning,
            description: listing("groq/openai/gpt-oss-120b", json!({"context_window": 20_000})),
            takes_images: false,
            spoil: RENAMED,
            ..chat("groq/openai/gpt-oss-120b", "Please reduce the length of the messages or completion.")
        },
        "cerebras" => Vendor {
            check: rules::refuses_reasoning_content,
            reason: as_reasoning,
            takes_images: false,
            spoil: RENAMED,
            ..chat(
                "cerebras/gpt-oss-120b",
                "Please reduce the length of the messages or completion. Current length is 9",
            )
        },
        "mistral" => Vendor {
            check: rules::mistral,
            reason: |number, _| {
                vec![
                    json!({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": format!("seal{number}")}]}]}),
                ]
            },
            description: listing(
                "mistral/mistral-medium",
                json!({"max_context_length": 20_000, "capabilities": {"vision": true}}),
            ),
            ..chat(
                "mistral/mistral-medium",
                "Prompt contains 9 tokens, too large for model with 8 maximum context length",
            )
        },
        "openrouter" => Vendor {
            check: rules::needs_reasoning_details,
            reason: |number, _| {
                let detail = json!({"type": "reasoning.encrypted", "data": format!("seal{number}"), "format": "google-gemini-v1", "index": 0});
                vec![json!({"reasoning_details": [detail]})]
            },
            description: listing(
                "openrouter/google/gemini-3.8-flash",
                json!({"context_length": 20_000, "architecture": {"input_modalities": ["text", "image"]}}),
            ),
            spoil: ("reasoning_details", "details"),
            ..chat(
                "openrouter/google/gemini-3.8-flash",
                "Input length 9 exceeds the maximum allowed input length of 8 tokens.",
            )
        },
        "together" => Vendor {
            description: listing("together/Qwen/Qwen3-VL", json!({"context_length": 20_000}))["data"].clone(),
            ..chat(
                "together/Qwen/Qwen3-VL",
                "The input (9 tokens) is longer than the model's context length (8 tokens).",
            )
        },
        "qwen" => chat("qwen/qwen3-max", "Range of input length should be [1, 8]"),
        "xai" => chat("xai/grok-4.7", "This model's maximum prompt length is 8 but the request contains 9 tokens."),
        "zai" => Vendor { takes_images: false, ..chat("zai/glm-5", "Prompt too long") },
        _ => panic!("there is no vendor {name}"),
    }
}
