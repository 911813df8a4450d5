//! A request's body, for the person who is asked about it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde_json::Value;

/// A stretch of Base64 that is longer than this is taken for a file's content.
const MAX_ENCODED: usize = 2000;

/// The body line by line, and then the texts that are encoded in it. All of it is shown, unless it `has_files`: those
/// are named to the person, and their content would bury the recipients and the words.
pub(crate) fn lines(body: &[u8], has_files: bool) -> Vec<String> {
    let own = (!body.is_empty()).then(|| format!("body: {}", String::from_utf8_lossy(body)));
    let encoded = serde_json::from_slice(body).into_iter().flat_map(|body| decoded_texts(&body));
    let texts = own.into_iter().chain(encoded.map(|text| format!("base64 in it: {text}")));
    let texts = texts.map(|text| if has_files { without_binary(&without_base64(&text)) } else { text });
    texts.flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>()).collect()
}

fn without_base64(text: &str) -> String {
    let is_other = |c: char| !(c.is_ascii_alphanumeric() || "+/-_=\r\n".contains(c));
    let shown = |piece: &str| {
        let stretch = piece.trim_end_matches(is_other);
        match stretch.len() {
            length if length > MAX_ENCODED => {
                format!("{stretch:.20}… [{length} characters of Base64]{}", &piece[length..])
            }
            _ => piece.to_owned(),
        }
    };
    text.split_inclusive(is_other).map(shown).collect()
}

/// Leaves out all from the first line that is not text to the last. In a multipart body the files come last.
fn without_binary(text: &str) -> String {
    let is_binary = |c: char| c == char::REPLACEMENT_CHARACTER || c == '\0';
    match text.find(is_binary).zip(text.rfind(is_binary)) {
        Some((first, last)) => {
            let end = text[last..].find('\n').map_or(text.len(), |length| last + length);
            format!("{}… [binary data]{}", &text[..first], &text[end..])
        }
        None => text.to_owned(),
    }
}

/// The texts that a JSON body carries in base64, as a mail service's does, and which nobody could read as they are.
fn decoded_texts(body: &Value) -> Vec<String> {
    match body {
        Value::String(text) if text.len() >= 40 => {
            let bytes = STANDARD_NO_PAD.decode(text.trim_end_matches('=').replace('-', "+").replace('_', "/"));
            bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()).into_iter().collect()
        }
        Value::Array(items) => items.iter().flat_map(decoded_texts).collect(),
        Value::Object(fields) => fields.values().flat_map(decoded_texts).collect(),
        _ => Vec::new(),
    }
}
