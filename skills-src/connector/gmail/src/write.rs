//! Composes a plain-text message, with any attachments. No argument can add a header to it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use interpreter::Arguments;
use skillcell_sdk::Result;
use skillcell_sdk::serde_json::Value;

use crate::read::header;

/// The message as Gmail wants it in `raw`. Gmail adds `From`, `Date` and `Message-ID`.
pub fn message(arguments: &Arguments, original: Option<&Value>) -> Result<String> {
    let earlier = |name| original.and_then(|original| header(&original["payload"], name));
    let mut head = String::new();
    for (name, key) in [("To", "to"), ("Cc", "cc"), ("Bcc", "bcc")] {
        let listed = arguments.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        let addresses = listed.map(address).collect::<Result<Vec<_>>>()?;
        head.extend((!addresses.is_empty()).then(|| format!("{name}: {}\r\n", addresses.join(",\r\n "))));
    }
    if head.is_empty() {
        return Err("the message has no recipient".into());
    }
    let replied = earlier("subject").map(|subject| match subject.get(..3) {
        Some(start) if start.eq_ignore_ascii_case("re:") => subject.to_owned(),
        _ => format!("Re: {subject}"),
    });
    let subject = arguments.get("subject").and_then(Value::as_str).map(str::to_owned).or(replied);
    head += &format!("Subject: {}\r\n", encoded(&subject.ok_or("`subject` is missing")?));
    let is_id = |word: &&str| word.starts_with('<') && word.chars().all(|c| c.is_ascii_graphic());
    if let Some(id) = earlier("message-id").map(str::trim).filter(is_id) {
        let references: Vec<_> =
            earlier("references").unwrap_or_default().split_whitespace().filter(is_id).chain([id]).collect();
        head += &format!("In-Reply-To: {id}\r\nReferences: {}\r\n", references.join("\r\n "));
    }
    head += "MIME-Version: 1.0\r\n";

    let text = arguments.get("text").and_then(Value::as_str).unwrap_or_default().replace("\r\n", "\n");
    // As it is wherever mail allows that, so that whoever approves the request can read it.
    let is_plain = text.split('\n').all(|line| line.len() <= 998 && !line.contains(['\r', '\0']));
    let text = text.replace('\n', "\r\n");
    let (encoding, body) = match is_plain {
        true => ("8bit", text),
        false => ("base64", text.as_bytes().chunks(57).map(|line| STANDARD.encode(line) + "\r\n").collect()),
    };
    let words =
        format!("Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: {encoding}\r\n\r\n{body}");
    let files = arguments.get("attachments").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    if files.is_empty() {
        return Ok(URL_SAFE.encode(head + &words));
    }
    // Base64 has no `_`, so only the words could hold the boundary.
    let boundary =
        (0..).map(|number| format!("=_part_{number}_")).find(|boundary| !words.contains(boundary)).unwrap_or_default();
    head += &format!("Content-Type: multipart/mixed; boundary=\"{boundary}\"\r\n\r\n");
    for part in [words].into_iter().chain(files.iter().map(attachment)) {
        head += &format!("--{boundary}\r\n{part}\r\n");
    }
    Ok(URL_SAFE.encode(head + &format!("--{boundary}--\r\n")))
}

fn attachment(file: &Value) -> String {
    let [name, media_type, content] = ["name", "type", "base64"].map(|field| file[field].as_str().unwrap_or_default());
    // RFC 2231 carries any other name.
    let name = match name.chars().all(|c| c.is_ascii_alphanumeric() || " .-_()".contains(c)) {
        true => format!("filename=\"{name}\""),
        false => format!("filename*=UTF-8''{}", name.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>()),
    };
    let lines: Vec<_> = content.as_bytes().chunks(76).map(String::from_utf8_lossy).collect();
    format!(
        "Content-Type: {media_type}\r\nContent-Disposition: attachment; {name}\r\nContent-Transfer-Encoding: base64\r\n\r\n{}",
        lines.join("\r\n")
    )
}

/// One recipient, as `address` or `Name <address>`.
fn address(written: &str) -> Result<String> {
    let (name, address) =
        written.trim().strip_suffix('>').and_then(|rest| rest.rsplit_once('<')).unwrap_or(("", written.trim()));
    let is_odd = |c: char| c.is_whitespace() || c.is_control() || "<>,;:\"()\\".contains(c);
    if address.split('@').filter(|part| !part.is_empty()).count() != 2 || address.contains(is_odd) {
        return Err(format!("{written:?} is not one e-mail address").into());
    }
    Ok(match name.trim().trim_matches('"') {
        "" => address.to_owned(),
        name => format!("{} <{address}>", words(name)),
    })
}

fn encoded(text: &str) -> String {
    let is_plain = text.len() <= 900 && !text.contains("=?") && text.chars().all(|c| c == ' ' || c.is_ascii_graphic());
    if is_plain { text.to_owned() } else { words(text) }
}

/// RFC 2047's encoded words, each short enough for a line and none splitting a character.
fn words(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let (mut rest, mut words) = (text.as_str(), Vec::new());
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.floor_char_boundary(39));
        words.push(format!("=?UTF-8?B?{}?=", STANDARD.encode(word)));
        rest = after;
    }
    words.join("\r\n ")
}
