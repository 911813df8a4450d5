//! Turns Gmail's tree of MIME parts into a message that can be read.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use dom_query::Document;
use interpreter::{WHOLE_CHARS, cut};
use skillcell_sdk::serde_json::{Map, Value};
use skillcell_text::{ISO_2022_JP, declared, decode};

pub fn header<'a>(part: &'a Value, name: &str) -> Option<&'a str> {
    let is_it = |header: &&Value| header["name"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(name));
    part["headers"].as_array()?.iter().find(is_it)?["value"].as_str()
}

pub fn message(message: &Value) -> Value {
    let payload = &message["payload"];
    let mut fields = Map::new();
    for (name, key) in [("id", "id"), ("thread", "threadId"), ("labels", "labelIds")] {
        fields.extend(message.get(key).map(|value| (name.to_owned(), value.clone())));
    }
    for name in ["from", "to", "cc", "date", "subject"] {
        fields.extend(header(payload, name).map(|value| (name.to_owned(), value.into())));
    }
    let parts = leaves(payload);
    let of_type = |kind: &str| {
        let inline = parts.iter().filter(|part| part["mimeType"] == kind && file_name(part).is_none());
        Some(inline.filter_map(|part| text(part)).collect::<Vec<_>>().join("\n")).filter(|text| !text.trim().is_empty())
    };
    match of_type("text/plain").or_else(|| of_type("text/html").as_deref().map(markdown)) {
        Some(text) => {
            drop(fields.insert("text".to_owned(), cut(text.replace("\r\n", "\n").trim(), WHOLE_CHARS).into()))
        }
        // It comes escaped as HTML.
        None => fields.extend(
            message["snippet"].as_str().map(|html| ("snippet".to_owned(), (*Document::from(html).text()).into())),
        ),
    }
    let attachments: Vec<_> = parts.iter().filter_map(|part| file_name(part)).collect();
    fields.extend((!attachments.is_empty()).then(|| ("attachments".to_owned(), attachments.into())));
    fields.into()
}

/// The attachments of a message that have this name.
pub fn attachments<'a>(message: &'a Value, name: &str) -> Vec<&'a Value> {
    leaves(&message["payload"]).into_iter().filter(|part| file_name(part) == Some(name)).collect()
}

fn file_name(part: &Value) -> Option<&str> {
    part["filename"].as_str().filter(|name| !name.is_empty())
}

fn leaves(part: &Value) -> Vec<&Value> {
    part["parts"].as_array().map_or_else(|| vec![part], |parts| parts.iter().flat_map(leaves).collect())
}

fn text(part: &Value) -> Option<String> {
    let bytes = URL_SAFE_NO_PAD.decode(part["body"]["data"].as_str()?.trim_end_matches('=')).ok()?;
    // Gmail may have converted a part to UTF-8 and left its header as it was. ISO-2022 is valid UTF-8 either way.
    let named = header(part, "content-type").and_then(declared::in_content_type);
    let is_converted = str::from_utf8(&bytes).is_ok() && !(named == Some(ISO_2022_JP) && bytes.contains(&0x1b));
    Some(decode(&bytes, named.filter(|_| !is_converted)).unwrap_or_else(|bad| {
        format!("[line {} {}; \u{fffd} marks what could not be read]\n", bad.line, bad.fault())
            + &named.unwrap_or(skillcell_text::UTF_8).decode(&bytes).0
    }))
}

fn markdown(html: &str) -> String {
    let page = Document::from(html);
    page.select("head, script, style, img").remove();
    page.md(None).to_string()
}
