//! A tool's result as MCP has it, turned into a call's.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use skillcell_engine::{Content, Failure};
use skillcell_policy::Redactor;

const MAX_ERROR_CHARS: usize = 16 * 1024;

pub(crate) fn cut(words: &str) -> String {
    format!("{words:.MAX_ERROR_CHARS$}")
}

pub(crate) fn contents(mut result: Value, redactor: &Redactor) -> Result<Vec<Content>, Failure> {
    let items = if let Value::Array(items) = result["content"].take() { items } else { Vec::new() };
    let mut contents = items.into_iter().map(|item| content(item, redactor)).collect::<Result<Vec<_>, _>>()?;
    // A server that gives both has the same in its text.
    if contents.is_empty() && !result["structuredContent"].is_null() {
        contents.push(Content::Json(redactor.json(result["structuredContent"].take()).to_string()));
    }
    if result["isError"] != true {
        return Ok(contents);
    }
    let words = contents.into_iter().filter_map(|content| match content {
        Content::Text(text) | Content::Json(text) => Some(text),
        Content::Blob { .. } => None,
    });
    Err(Failure::Failed(cut(&words.collect::<Vec<_>>().join("\n"))))
}

fn content(mut item: Value, redactor: &Redactor) -> Result<Content, Failure> {
    if item["type"] == "resource" {
        item = item["resource"].take();
    }
    if let Some(encoded) = item["data"].as_str().or(item["blob"].as_str()) {
        let data = STANDARD
            .decode(encoded)
            .map_err(|_| Failure::Failed("its result holds bytes that are not Base64".to_owned()))?;
        let media_type = item["mimeType"].as_str().unwrap_or("application/octet-stream").to_owned();
        return Ok(Content::Blob { media_type: redactor.text(media_type), data: redactor.bytes(data) });
    }
    Ok(match item.get_mut("text").map(Value::take) {
        Some(Value::String(text)) => Content::Text(redactor.text(text)),
        _ => Content::Json(redactor.json(item).to_string()),
    })
}
