//! The routes that whoever runs a hub needs.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};

use super::Shared;
use crate::api::Problem;
use crate::api::access::{Health, health};
use crate::api::openapi::Output;

const METRICS_TYPE: &str = "text/plain; version=0.0.4";

#[derive(Serialize, JsonSchema)]
pub(in crate::api) struct AboutHub {
    /// The version of Skillcell.
    version: &'static str,
    /// Whether people can sign in with OpenID Connect.
    has_sign_in: bool,
    /// Whether the page has what it needs to show a terminal.
    has_terminal: bool,
    /// How long a session's events are kept after the last of them.
    keeps: String,
}

pub(in crate::api) struct MetricsText(String);

pub(in crate::api) async fn about(State(api): Shared) -> Json<AboutHub> {
    Json(AboutHub {
        version: env!("CARGO_PKG_VERSION"),
        has_sign_in: api.provider.is_some(),
        has_terminal: !api.site.terminal_files.is_empty(),
        keeps: skillcell_format::Span(api.hub.settings.keep).to_string(),
    })
}

pub(in crate::api) async fn ready(State(api): Shared) -> Result<Json<Health>, Problem> {
    if api.draining.is_cancelled() {
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "this instance is draining"));
    }
    api.hub.check_ready().await?;
    Ok(health().await)
}

pub(in crate::api) async fn metrics(State(api): Shared) -> MetricsText {
    MetricsText(api.hub.metrics_text(api.streams.total()))
}

impl IntoResponse for MetricsText {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, METRICS_TYPE)], self.0).into_response()
    }
}

impl Output for MetricsText {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"200": {"description": "The metrics.", "content": {METRICS_TYPE: {}}}})
    }
}
