//! What each vendor's server refuses, as its docs, its SDK or its users' reports have it.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// The words of a refusal.
pub type Verdict = Result<(), String>;

fn require(holds: bool, otherwise: &str) -> Verdict {
    holds.then_some(()).ok_or_else(|| otherwise.to_owned())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn replies(request: &Value) -> impl Iterator<Item = &Value> {
    list(&request["messages"]).iter().filter(|message| message["role"] == "assistant")
}

fn is_sealed(value: &Value) -> bool {
    value.as_str().is_some_and(|seal| seal.starts_with("seal"))
}

/// Each call's result comes straight after it, and holds only text.
pub fn chat(request: &Value) -> Verdict {
    let mut owed: Vec<&Value> = Vec::new();
    for message in list(&request["messages"]) {
        require(message["role"] != "system" || message["content"].is_string(), "content must be a string")?;
        if message["role"] == "tool" {
            require(
                owed.extract_if(.., |id| **id == message["tool_call_id"]).count() == 1,
                "a result answers no call",
            )?;
            require(!message["content"].to_string().contains("image_url"), "a tool's message holds an image")?;
        } else {
            require(owed.is_empty(), "a call has no result")?;
            owed = list(&message["tool_calls"]).iter().map(|call| &call["id"]).collect();
        }
    }
    require(owed.is_empty(), "a call has no result")
}

/// DeepSeek and Kimi.
pub fn needs_reasoning_content(request: &Value) -> Verdict {
    chat(request)?;
    require(
        replies(request).all(|reply| is_sealed(&reply["reasoning_content"])),
        "the reasoning_content must be passed back",
    )
}

/// Groq and Cerebras.
pub fn refuses_reasoning_content(request: &Value) -> Verdict {
    chat(request)?;
    require(
        replies(request).all(|reply| reply.get("reasoning_content").is_none()),
        "property 'reasoning_content' is unsupported",
    )
}

pub fn mistral(request: &Value) -> Verdict {
    refuses_reasoning_content(request)?;
    let messages = list(&request["messages"]);
    require(
        messages.windows(2).all(|pair| pair[0]["role"] != "tool" || pair[1]["role"] != "user"),
        "Unexpected role 'user' after role 'tool'",
    )?;
    require(messages.last().is_some_and(|last| last["role"] != "assistant"), "Expected last role User or Tool")?;
    require(
        ["store", "max_completion_tokens", "stream_options"].iter().all(|key| request.get(key).is_none()),
        "Extra inputs are not permitted",
    )
}

/// OpenRouter, for one of Gemini's models.
pub fn needs_reasoning_details(request: &Value) -> Verdict {
    chat(request)?;
    let has_seal = |reply: &Value| list(&reply["reasoning_details"]).iter().any(|detail| is_sealed(&detail["data"]));
    require(
        replies(request).filter(|reply| reply.get("tool_calls").is_some()).all(has_seal),
        "a call is missing a thought_signature",
    )
}

pub fn responses(request: &Value) -> Verdict {
    let items = list(&request["input"]);
    require(request["store"] == false, "the conversation would be stored")?;
    require(
        list(&request["tools"]).iter().all(|tool| tool["strict"] == false),
        "optional arguments would become required",
    )?;
    let count =
        |kind: &str, id: &Value| items.iter().filter(|item| item["type"] == kind && item["call_id"] == *id).count();
    let mut has_reasoning = false;
    for (at, item) in items.iter().enumerate() {
        if item["type"] == "reasoning" {
            require(is_sealed(&item["encrypted_content"]), "the encrypted content could not be verified")?;
            let is_followed =
                items.get(at + 1).is_some_and(|next| next["type"] == "function_call" || next["role"] == "assistant");
            require(is_followed, "a reasoning item was provided without its required following item")?;
            has_reasoning = true;
        } else if item["type"] == "function_call" || item["role"] == "assistant" {
            // The rule is for the IDs that the server has issued, which are numbers here.
            let is_issued = item["id"].as_str().and_then(|id| id.split('_').nth(1)?.parse::<u32>().ok()).is_some();
            require(has_reasoning || !is_issued, "an item was provided without its required 'reasoning' item")?;
        } else {
            has_reasoning = false;
        }
        if let Some(id) = item.get("call_id") {
            require(
                count("function_call", id) == 1 && count("function_call_output", id) == 1,
                "no tool output found for function call",
            )?;
        }
    }
    Ok(())
}

/// The signature of a thinking block that follows the first `count` messages of a request.
pub fn binding(request: &Value, count: usize) -> String {
    let prefix = json!([request["system"], request["tools"], list(&request["messages"])[..count]]);
    format!("seal{}", hex::encode(Sha256::digest(prefix.to_string())))
}

pub fn anthropic(request: &Value) -> Verdict {
    require(
        request["max_tokens"].as_u64().is_some_and(|most| most <= 16_000),
        "max_tokens is over this model's limit",
    )?;
    let messages = list(&request["messages"]);
    for (at, message) in messages.iter().enumerate() {
        for block in list(&message["content"]) {
            require(
                block["type"] != "thinking" || block["signature"] == binding(request, at),
                "the block is bound to a different conversation",
            )?;
            require(block["type"] != "text" || block["text"] != "", "text content blocks must be non-empty")?;
            let is_answered = || {
                messages
                    .get(at + 1)
                    .is_some_and(|next| list(&next["content"]).iter().any(|it| it["tool_use_id"] == block["id"]))
            };
            require(block["type"] != "tool_use" || is_answered(), "a tool_use has no tool_result straight after it")?;
        }
    }
    Ok(())
}

pub fn gemini(request: &Value) -> Verdict {
    let contents = list(&request["contents"]);
    let parts = |at: usize, kind: &'static str| {
        contents.get(at).into_iter().flat_map(|it| list(&it["parts"])).filter(move |part| part.get(kind).is_some())
    };
    (0..contents.len()).try_for_each(|at| {
        require(
            parts(at, "functionCall").take(1).all(|call| is_sealed(&call["thoughtSignature"])),
            "a call is missing a thought_signature",
        )?;
        require(
            parts(at, "functionCall").count() == parts(at + 1, "functionResponse").count(),
            "the numbers of calls and responses differ",
        )
    })
}

/// Ollama refuses nothing here. It cuts the conversation short and says nothing, which is worse.
pub fn ollama(request: &Value) -> Verdict {
    require(
        request["options"]["num_ctx"] == 20_000 && request["truncate"] == false,
        "the conversation would be cut to 4,096 tokens",
    )?;
    require(replies(request).all(|reply| is_sealed(&reply["thinking"])), "the model's thinking is lost")
}
