//! Interprets a connector's definition: sends a tool's request, turns its pages, and picks its fields.
//!
//! It is not trusted. The host holds each request to the tool's routes, and sets every header itself.

mod failure;
mod pages;
mod pick;
mod send;

use std::cell::Cell;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
pub use pick::{WHOLE_CHARS, cut};
use skillcell_connector::{Job, MAX_FILE_BYTES, OCCURRENCE, Returns, Tool};
use skillcell_sdk::Result;
use skillcell_sdk::serde_json::{self, Map, Value, json};

/// A tool's arguments.
pub type Arguments = Map<String, Value>;

/// One call of a connector.
pub struct Call {
    job: Job,
    /// How long it has waited on rate limits.
    waited: Cell<Duration>,
}

impl Call {
    /// From what the host passes to `run`.
    pub fn new(job: Value) -> Result<Self> {
        Ok(Self { job: serde_json::from_value(job)?, waited: Cell::default() })
    }

    /// The tool that was called.
    pub fn tool(&self) -> &str {
        &self.job.tool
    }

    /// What it was called with.
    pub fn arguments(&self) -> &Arguments {
        &self.job.arguments
    }

    /// The whole reply to one request of such a tool as [`Call::run`] takes.
    pub fn reply(&self, name: &str, arguments: &Arguments) -> Result<Value> {
        Ok(self.send(self.find(name)?, arguments)?.json)
    }

    fn find(&self, name: &str) -> Result<&Tool> {
        Ok(self.job.definition.tools.get(name).ok_or_else(|| format!("there is no tool `{name}`"))?)
    }

    /// Runs the tool that was called, or one in its `also`. Text comes back as a string, and so does a file, in Base64.
    pub fn run(&self, name: &str, arguments: &Arguments) -> Result<Value> {
        let tool = self.find(name)?;
        if let Some(paging) = &tool.paging {
            return self.pages(tool, paging, arguments);
        }
        let reply = self.send(tool, arguments)?;
        if tool.returns == Returns::Text {
            return match String::from_utf8(reply.response.body) {
                Ok(text) if !text.contains('\0') => Ok(cut(text.trim_start_matches('\u{feff}'), WHOLE_CHARS).into()),
                _ => Err("it is not UTF-8 text".into()),
            };
        }
        if tool.returns == Returns::File {
            let Some(path) = &tool.item else { return file(&reply.response.body) };
            return encoded_file(&pick::find(&reply.json, path).ok_or("the reply holds no file")?);
        }
        let result = self.picked(tool, &reply.json)?;
        Ok(if reply.is_replay { self.marked_as_repeat(result) } else { result })
    }

    /// What a tool returns of its reply.
    fn picked(&self, tool: &Tool, reply: &Value) -> Result<Value> {
        if tool.items.is_some() {
            let items: Vec<_> = items(tool, reply).iter().map(|item| pick::listed(item, tool)).collect();
            return Ok(json!({"items": items}));
        }
        Ok(match tool.item.as_ref().map_or(Some(reply.clone()), |path| pick::find(reply, path)) {
            None if reply.is_null() => json!({"done": true}),
            None => return Err(format!("{} found nothing", self.job.definition.title).into()),
            Some(Value::Null) => json!({"done": true}),
            Some(item) => pick::fields(&item, &tool.fields, WHOLE_CHARS),
        })
    }

    /// The result of an earlier write must not pass for that of a new one.
    fn marked_as_repeat(&self, result: Value) -> Value {
        let mut result = if result.is_object() { result } else { json!({"result": result}) };
        result["repeated"] = format!(
            "An earlier request with the same arguments did this, and it was not done again. Only if a further one \
             is wanted, call with `{OCCURRENCE}` set to {}.",
            self.next_occurrence()
        )
        .into();
        result
    }
}

/// A file as the host takes it, which is in Base64.
fn file(content: &[u8]) -> Result<Value> {
    if content.len() as u64 > MAX_FILE_BYTES {
        return Err(
            format!("the file has {} bytes, and the most is {} MiB", content.len(), MAX_FILE_BYTES >> 20).into()
        );
    }
    Ok(STANDARD.encode(content).into())
}

/// The same for a file that a reply has in Base64 of either alphabet.
pub fn encoded_file(text: &Value) -> Result<Value> {
    let text = text.as_str().ok_or("the reply holds no file")?.trim_end_matches('=');
    file(&STANDARD_NO_PAD.decode(text.replace('-', "+").replace('_', "/"))?)
}

/// Services leave an empty list out.
fn items(tool: &Tool, reply: &Value) -> Vec<Value> {
    match tool.items.as_ref().and_then(|path| pick::find(reply, path)) {
        Some(Value::Array(items)) => items,
        other => other.into_iter().collect(),
    }
}
