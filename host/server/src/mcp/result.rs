//! A call's report as an MCP result, with no secret in it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;
use skillcell_broker::{CallReport, CallRequest, Content, Error};
use skillcell_policy::Redactor;

use super::Server;

/// The end of what a failed guest printed says most.
const MAX_LOG_BYTES: usize = 8000;

impl Server {
    pub(super) fn text_result(&self, text: Result<String, String>) -> CallToolResult {
        text.map_or_else(
            |error| self.error(&error),
            |text| CallToolResult::success(vec![ContentBlock::text(self.0.session.redactor().text(text))]),
        )
    }

    /// `is_structured` says that the client has been promised an object.
    pub(super) fn call_result(
        &self,
        request: &CallRequest,
        is_structured: bool,
        report: Result<CallReport, Error>,
    ) -> CallToolResult {
        let report = match report {
            Ok(report) => report,
            Err(error) => return self.error(&error.to_string()),
        };
        let redactor = self.0.session.redactor().snapshot();
        let contents: Vec<_> = match &report.result {
            Ok(contents) => contents.iter().map(|content| redacted(content, &redactor)).collect(),
            Err(failure) => {
                // A secret that is cut in two is no longer found.
                let logs = redactor.text(report.logs.clone());
                let logs = &logs[logs.ceil_char_boundary(logs.len().saturating_sub(MAX_LOG_BYTES))..];
                let printed = if logs.is_empty() { String::new() } else { format!("\nit printed:\n{logs}") };
                return self
                    .error(&(self.0.broker.explain(&request.skill, &request.tool, &report, failure) + &printed));
            }
        };
        let notes = report.denials.iter().map(|denial| format!("denied: {denial}")).chain(report.warnings());
        let notes = notes.map(|note| ContentBlock::text(redactor.text(note)));
        let mut result = CallToolResult::success(contents.iter().map(block).chain(notes).collect());
        let object = |content: &Content| match content {
            Content::Json(json) => serde_json::from_str(json).ok().filter(Value::is_object),
            _ => None,
        };
        result.structured_content = contents.iter().filter(|_| is_structured).find_map(object);
        if is_structured && result.structured_content.is_none() {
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
        let packages = self.0.broker.home.state.join("packages");
        let text = text.replace(&*packages.to_string_lossy(), "<the library>");
        CallToolResult::error(vec![ContentBlock::text(self.0.session.redactor().text(text))])
    }

    pub(super) fn internal_error(&self, error: &impl ToString) -> ErrorData {
        ErrorData::internal_error(self.0.session.redactor().text(error.to_string()), None)
    }
}

fn redacted(content: &Content, redactor: &Redactor) -> Content {
    match content {
        Content::Text(text) => Content::Text(redactor.text(text.clone())),
        Content::Json(json) => Content::Json(match redactor.text(json.clone()) {
            text if text == *json => text,
            // A placeholder in the place of a number would not be JSON.
            text => serde_json::from_str(json).map_or(text, |value| redactor.json(value).to_string()),
        }),
        Content::Blob { media_type, data } => {
            Content::Blob { media_type: redactor.text(media_type.clone()), data: redactor.bytes(data.clone()) }
        }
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

#[cfg(test)]
mod tests {
    use skillcell_policy::{Binding, Secret, Secrets};

    use super::*;

    #[test]
    fn secret_is_taken_out_of_a_blob_and_out_of_a_number() {
        let (name, value) = ("PIN".parse().unwrap(), Secret::new("73915502").unwrap());
        let secrets = Secrets::new(vec![Binding { name, value, hosts: Vec::new(), url_parts: Vec::new() }]);
        let blob = |data: &[u8]| Content::Blob { media_type: "image/png".to_owned(), data: data.to_vec() };
        assert_eq!(redacted(&blob(b"\xff73915502\0"), secrets.redactor()), blob(b"\xffskillcell-PIN-placeholder\0"));
        assert_eq!(
            redacted(&Content::Json(r#"{"pin": 73915502}"#.to_owned()), secrets.redactor()),
            Content::Json(r#"{"pin":"skillcell-PIN-placeholder"}"#.to_owned())
        );
    }
}
