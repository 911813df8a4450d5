//! Sends spans as OTLP over HTTP, in its JSON encoding, with the attributes that Langfuse reads.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::Url;

use super::{Kind, Span, unix_millis};
use crate::model::{http_client, root_cause};
use crate::start_of;

/// OpenTelemetry's own variable: `name=value` pairs, separated by commas.
const HEADERS: &str = "OTEL_EXPORTER_OTLP_HEADERS";
/// Collectors refuse a request of more than a few megabytes.
const MAX_TEXT_BYTES: usize = 16_000;
const SPANS_AT_ONCE: usize = 50;

/// Sends a session's spans to `endpoint`, to which `/v1/traces` is added if need be. Each task is one trace.
pub async fn export(endpoint: &Url, session: &str, spans: &[Span]) -> Result<(), String> {
    let mut url = endpoint.clone();
    url.set_path(&format!("{}/v1/traces", endpoint.path().trim_end_matches('/').trim_end_matches("/v1/traces")));
    let client = http_client(&url, Duration::from_secs(10))?;
    let headers = std::env::var(HEADERS).unwrap_or_default();
    let failed = |what: String| format!("the trace was not sent: {} {what}", url.origin().ascii_serialization());

    let mut task = 0;
    let encode = |span: &Span| {
        task = if span.kind == Kind::Task { span.id } else { task };
        encoded(session, task, span)
    };
    for spans in spans.iter().map(encode).collect::<Vec<_>>().chunks(SPANS_AT_ONCE) {
        let resource = json!({"attributes": [text("service.name", "skillcell")]});
        let body = json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": "skillcell"}, "spans": spans}]}]});
        let mut request = client.post(url.clone()).header("content-type", "application/json").body(body.to_string());
        for pair in headers.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (name, value) =
                pair.split_once('=').ok_or(format!("{HEADERS} must be name=value pairs, separated by commas"))?;
            request = request.header(name.trim(), &*percent_decode_str(value.trim()).decode_utf8_lossy());
        }
        let status = request.send().await.map_err(|error| failed(format!("failed: {}", root_cause(&error))))?.status();
        if !status.is_success() {
            return Err(failed(format!("answered {status}")));
        }
    }
    Ok(())
}

/// Ids follow from the session and the event, so sending a span again replaces it.
fn encoded(session: &str, task: u64, span: &Span) -> Value {
    let span_id = |number: u64| format!("{session:0>8.8}{number:08x}");
    let (operation, name_key, observation) = match span.kind {
        Kind::Task => ("invoke_agent", "gen_ai.agent.name", "agent"),
        Kind::Model => ("chat", "gen_ai.request.model", "generation"),
        Kind::Tool => ("execute_tool", "gen_ai.tool.name", "tool"),
    };
    let name = if span.kind == Kind::Task { "skillcell" } else { &span.name };
    let mut attributes = vec![
        text("gen_ai.operation.name", operation),
        text(name_key, name),
        text("langfuse.observation.type", observation),
        text("session.id", session),
        text("input.value", &span.input),
        text("output.value", &span.output),
    ];
    // A task's tokens are the sum of its steps', and would be counted twice.
    if let Some(usage) = span.usage.filter(|_| span.kind == Kind::Model) {
        let counts = [
            ("gen_ai.usage.input_tokens", usage.input_tokens),
            ("gen_ai.usage.cache_read.input_tokens", usage.cached_tokens),
            ("gen_ai.usage.output_tokens", usage.output_tokens),
        ];
        attributes.extend(counts.map(|(key, count)| json!({"key": key, "value": {"intValue": count.to_string()}})));
    }
    let start = unix_millis(&span.start);
    json!({
        "traceId": format!("{session:0>16.16}{task:016x}"),
        "spanId": span_id(span.id),
        "parentSpanId": span.parent.map(span_id).unwrap_or_default(),
        "name": format!("{operation} {name}"),
        "kind": if span.kind == Kind::Model { 3 } else { 1 },
        "startTimeUnixNano": format!("{start}000000"),
        "endTimeUnixNano": format!("{}000000", start + span.millis),
        "attributes": attributes,
        "status": span.error.as_ref().map_or(json!({"code": 1}), |error| json!({"code": 2, "message": error})),
    })
}

fn text(key: &str, value: &str) -> Value {
    json!({"key": key, "value": {"stringValue": start_of(value, MAX_TEXT_BYTES)}})
}
