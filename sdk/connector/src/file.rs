//! A file that a tool sends. The host reads it, so a connector's component is granted no file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::template::as_text;

/// What parts the fields of a multipart body. The host sets the headers before it sees the body, so this is fixed.
pub(crate) const BOUNDARY: &str = "skillcell-part-5d1c9e7a3b8f4602";

/// What stands in a job's arguments in place of a file's path.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attachment {
    /// The last part of the path.
    pub name: String,
    /// The media type that goes with the name's ending.
    #[serde(rename = "type")]
    pub media_type: String,
    /// In bytes.
    pub size: u64,
    /// The content.
    pub base64: String,
}

impl Attachment {
    /// The attachment that an argument is, if it is one.
    pub fn of(argument: &Value) -> Option<Self> {
        Self::deserialize(argument).ok()
    }

    /// The content.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        STANDARD.decode(&self.base64).ok()
    }
}

/// A multipart body with these fields, the files last. `None` if a field could pass for more than one.
pub(crate) fn multipart(fields: &Map<String, Value>, is_file: impl Fn(&str) -> bool) -> Option<Vec<u8>> {
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_by_key(|(name, _)| is_file(name));
    // As browsers do, so that a name cannot end its header.
    let quoted = |name: &str| name.replace('"', "%22").replace('\\', "%5C").replace('\r', "%0D").replace('\n', "%0A");
    let mut body = Vec::new();
    for (name, value) in fields {
        let (headers, content) = match value {
            _ if is_file(name) => {
                let file =
                    Attachment::of(value).filter(|file| file.media_type.chars().all(|c| c.is_ascii_graphic()))?;
                (format!("; filename=\"{}\"\r\nContent-Type: {}", quoted(&file.name), file.media_type), file.bytes()?)
            }
            Value::Object(_) => ("\r\nContent-Type: application/json".to_owned(), value.to_string().into_bytes()),
            _ => (String::new(), as_text(value).into_bytes()),
        };
        if memchr::memmem::find(&content, BOUNDARY.as_bytes()).is_some() {
            return None;
        }
        let head =
            format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{}\"{headers}\r\n\r\n", quoted(name));
        body.extend([head.as_bytes(), &content, b"\r\n"].concat());
    }
    body.extend(format!("--{BOUNDARY}--\r\n").into_bytes());
    Some(body)
}
