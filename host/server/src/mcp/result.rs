//! A call's report as an MCP result.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;
use skillcell_broker::{CallReport, Content, Error};

use super::Server;
use super::offer::Owner;

/// The end of what a failed guest printed says most.
const MAX_LOG_BYTES: usize = 8000;

impl Server {
    pub(super) fn text_result(&self, text: Result<String, Error>) -> CallToolResult {
        text.map_or_else(
            |error| self.error(&error.to_string()),
            |text| CallToolResult::success(vec![ContentBlock::text(text)]),
        )
    }

    pub(super) fn call_result(&self, owner: &Owner, report: Result<CallReport, Error>) -> CallToolResult {
        let report = match report {
            Ok(report) => report,
            Err(error) => return self.text_result(Err(error)),
        };
        let contents = match &report.result {
            Ok(contents) => contents,
            Err(failure) => {
                let logs =
                    &report.logs[report.logs.ceil_char_boundary(report.logs.len().saturating_sub(MAX_LOG_BYTES))..];
                let printed = if logs.is_empty() { String::new() } else { format!("\nit printed:\n{logs}") };
                return self.error(&(self.0.broker.explain(&owner.skill, &owner.tool, &report, failure) + &printed));
            }
        };
        let notes = report.denials.iter().map(|denial| format!("denied: {denial}")).chain(report.warnings());
        let mut result =
            CallToolResult::success(contents.iter().map(block).chain(notes.map(ContentBlock::text)).collect());
        let object = |content: &Content| match content {
            Content::Json(json) => serde_json::from_str(json).ok().filter(Value::is_object),
            _ => None,
        };
        result.structured_content = contents.iter().filter(|_| owner.is_structured).find_map(object);
        if owner.is_structured && result.structured_content.is_none() {
            result
                .content
                .push(ContentBlock::text("The tool ran, but did not return the object that its schema promises."));
            result.is_error = Some(true);
        }
        result
    }

    /// With no structured content, which would have to fit the schema of a success.
    fn error(&self, text: &str) -> CallToolResult {
        // A client with a shell of its own could run the scripts there, outside the sandbox.
        let packages = self.0.broker.home().state.join("packages");
        CallToolResult::error(vec![ContentBlock::text(text.replace(&*packages.to_string_lossy(), "<the library>"))])
    }
}

fn block(content: &Content) -> ContentBlock {
    match content {
        Content::Text(text) | Content::Json(text) => ContentBlock::text(text),
        Content::Blob { media_type, data } => match (media_type.split('/').next(), STANDARD.encode(data)) {
            (Some("image"), data) => ContentBlock::image(data, media_type),
            (Some("audio"), data) => ContentBlock::audio(data, media_type),
            (_, data) => {
                ContentBlock::resource(ResourceContents::blob(data, "skillcell:result").with_mime_type(media_type))
            }
        },
    }
}
