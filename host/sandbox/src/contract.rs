//! The host's side of `wit/`, and checks on what a guest returns through it.

use serde_json::Value;
use skillcell_engine::{Content, Failure};
use skillcell_policy::{Limit, Redactor, Size, ToolSpec};

use self::generated::exports::skillcell::skill::tools;
pub(crate) use self::generated::*;
pub(crate) use self::runtime::RuntimePre;
pub(crate) use self::runtime::skillcell::skill::{jobs, modes, process};

mod generated {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "skill",
        imports: { default: trappable },
        exports: { default: async },
    });
}

mod runtime {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "runtime",
        imports: { default: async | trappable },
        exports: { default: async },
        with: { "skillcell:skill/jobs.channel": crate::jobs::Channel },
    });
}

const MAX_TOOLS: usize = 256;
const MAX_TOOL_BYTES: usize = 64 * 1024;

pub(crate) fn checked_result(
    result: Result<Vec<tools::Content>, tools::Error>,
    limit: Size,
    redactor: &Redactor,
) -> Result<Vec<Content>, Failure> {
    let cut = |text: String| {
        let mut text = redactor.text(text);
        text.truncate(text.floor_char_boundary(16 * 1024));
        text
    };
    let items = result.map_err(|error| match error {
        tools::Error::UnknownTool(_) => Failure::Crashed("it no longer has a tool that it listed".to_owned()),
        tools::Error::InvalidArguments(cause) => Failure::InvalidArguments(cut(cause)),
        tools::Error::Failed(cause) => Failure::Failed(cut(cause)),
    })?;
    let size = |item: &tools::Content| match item {
        tools::Content::Text(text) | tools::Content::Json(text) => text.len() + 1,
        tools::Content::Blob(blob) => blob.media_type.len() + blob.data.len() + 1,
    };
    if items.iter().map(size).sum::<usize>() as u64 > limit.0 {
        return Err(Failure::Limit(Limit::Output(limit)));
    }
    let check = |item| match item {
        tools::Content::Text(text) => Ok(Content::Text(redactor.text(text))),
        tools::Content::Blob(blob) => {
            Ok(Content::Blob { media_type: redactor.text(blob.media_type), data: redactor.bytes(blob.data) })
        }
        tools::Content::Json(json) => {
            let json = redactor.text(json);
            let parsed = serde_json::from_str::<serde::de::IgnoredAny>(&json);
            parsed
                .map(|_| Content::Json(json))
                .map_err(|error| Failure::Crashed(format!("it returned malformed JSON: {error}")))
        }
    };
    items.into_iter().map(check).collect()
}

/// Holds the tools that a script lists to the same rules as a component's.
pub fn checked_specs(listed: Vec<ToolSpec>) -> Result<Vec<ToolSpec>, String> {
    let as_listed = |ToolSpec { name, description, input_schema, output_schema }| tools::Tool {
        name,
        description,
        input_schema: input_schema.to_string(),
        output_schema: output_schema.as_ref().map(Value::to_string),
    };
    checked_tools(listed.into_iter().map(as_listed).collect())
}

pub(crate) fn checked_tools(listed: Vec<tools::Tool>) -> Result<Vec<ToolSpec>, String> {
    if listed.len() > MAX_TOOLS {
        return Err(format!("it lists more than {MAX_TOOLS} tools"));
    }
    let mut specs: Vec<ToolSpec> = Vec::new();
    for tools::Tool { name, description, input_schema, output_schema } in listed {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if !is_plain || !(1..=64).contains(&name.len()) || name.contains("__") {
            let name: String = name.chars().take(80).collect();
            return Err(format!("{name:?} is not a tool name: use 1 to 64 letters, digits, `-` and `_`, with no `__`"));
        }
        if specs.iter().any(|spec| spec.name == name) {
            return Err(format!("it lists the tool `{name}` twice"));
        }
        if description.len() + input_schema.len() + output_schema.as_ref().map_or(0, String::len) > MAX_TOOL_BYTES {
            return Err(format!("the description and schemas of `{name}` are over {MAX_TOOL_BYTES} bytes"));
        }
        let parse = |schema: &str| {
            serde_json::from_str::<Value>(schema).map_err(|error| format!("a schema of `{name}` is not JSON: {error}"))
        };
        let (input_schema, output_schema) = (parse(&input_schema)?, output_schema.as_deref().map(parse).transpose()?);
        if input_schema.get("type").and_then(Value::as_str) != Some("object") {
            return Err(format!("the input schema of `{name}` must have \"type\": \"object\""));
        }
        specs.push(ToolSpec { name, description, input_schema, output_schema });
    }
    Ok(specs)
}
