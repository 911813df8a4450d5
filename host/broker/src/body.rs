//! A request's body, for the person who is asked about it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::Value;

/// A file that is longer than this would bury the recipients and the words.
const MAX_SHOWN_FILE: usize = 2000;

/// One of the user's files that a connector has been given to send.
#[derive(Debug)]
pub(crate) struct Attached {
    pub(crate) path: String,
    pub(crate) bytes: Vec<u8>,
}

/// The body line by line, and then the texts that are encoded in it. Only the content of `files` is left out.
pub(crate) fn lines(body: &[u8], files: &[Attached]) -> Vec<String> {
    let long: Vec<_> = files.iter().filter(|file| file.bytes.len() > MAX_SHOWN_FILE).collect();
    let json = serde_json::from_slice::<Value>(body).ok();
    let mut shown = long.iter().fold(body.to_vec(), |body, file| match json {
        Some(_) => without(body, STANDARD.encode(&file.bytes).as_bytes(), &file.path),
        None => without(body, &file.bytes, &file.path),
    });
    let mut decoded = Vec::new();
    for (encoded, text) in json.iter().flat_map(decoded_texts) {
        if long.iter().any(|file| file.bytes == text.as_bytes()) {
            continue;
        }
        if !long.is_empty() {
            shown = without(shown, encoded.as_bytes(), "the Base64 below");
        }
        let text =
            long.iter().fold(text.into_bytes(), |text, file| without(text, &as_in_mail(&file.bytes), &file.path));
        decoded.push(format!("base64 in it: {}", String::from_utf8_lossy(&text)));
    }
    let named = files.iter().map(|file| format!("it sends the file {}, of {} bytes", file.path, file.bytes.len()));
    let texts =
        (!body.is_empty()).then(|| format!("body: {}", String::from_utf8_lossy(&shown))).into_iter().chain(decoded);
    named.chain(texts.flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>())).collect()
}

/// Puts `name` in place of the last occurrence of `content`. The files come last, and an earlier match could be words.
fn without(mut body: Vec<u8>, content: &[u8], name: &str) -> Vec<u8> {
    if let Some(at) = memchr::memmem::rfind(&body, content) {
        body.splice(at..at + content.len(), format!("[the content of {name}]").into_bytes());
    }
    body
}

fn as_in_mail(content: &[u8]) -> Vec<u8> {
    STANDARD.encode(content).as_bytes().chunks(76).collect::<Vec<_>>().join(&b"\r\n"[..])
}

/// The texts that a JSON body carries in base64, as a mail service's does, and which nobody could read as they are. Each
/// comes after its encoded form.
fn decoded_texts(body: &Value) -> Vec<(&str, String)> {
    match body {
        Value::String(text) if text.len() >= 40 => {
            let bytes = STANDARD_NO_PAD.decode(text.trim_end_matches('=').replace('-', "+").replace('_', "/"));
            bytes.ok().and_then(|bytes| Some((&**text, String::from_utf8(bytes).ok()?))).into_iter().collect()
        }
        Value::Array(items) => items.iter().flat_map(decoded_texts).collect(),
        Value::Object(fields) => fields.values().flat_map(decoded_texts).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_files_own_content_is_left_out() {
        let (file, words) = (Attached { path: "a.bin".to_owned(), bytes: vec![0xff; 3000] }, "word-".repeat(500));
        let mail = [b"Bcc: x@example.com\r\n\r\n", &*as_in_mail(&file.bytes)].concat();
        let bodies = [
            json!({"subject": format!("\u{fffd}{words}"), "to": "x@example.com", "file": STANDARD.encode(&file.bytes)}),
            json!({"subject": words, "raw": STANDARD.encode(mail)}),
        ];
        for body in bodies {
            let shown = lines(body.to_string().as_bytes(), std::slice::from_ref(&file)).concat();
            assert!(
                [&*words, "x@example.com", "[the content of a.bin]"].iter().all(|part| shown.contains(part)),
                "{shown}"
            );
            assert!(shown.len() < 3000, "{shown}");
        }
    }
}
