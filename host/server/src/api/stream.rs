//! A session's events as server-sent events.
//!
//! Each client reads from the database, at its own pace and from its own number on. So nothing is queued for a slow
//! one, and a restart loses nothing.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{BoxError, Extension};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use http::{HeaderMap, StatusCode};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_agent::LogEntry;
use skillcell_team::is_pooled;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::openapi::Output;
use super::{Api, Device, Problem, Shared, blocking};

pub(super) const MEDIA_TYPE: &str = "text/event-stream";
const PAGE_BYTES: usize = 64 << 10;
/// How soon another process's events, or its revoking of a device, are noticed.
pub(super) const LOOK_AGAIN: Duration = Duration::from_millis(500);
/// Events that follow one another within this are sent together.
const GATHER: Duration = Duration::from_millis(25);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Position {
    /// The number of the last event that the client has. A `Last-Event-ID` header outranks it.
    after: Option<u64>,
    /// With `false`, the stream ends after the events so far.
    follow: Option<bool>,
}

impl Position {
    /// The number after which events are wanted, unless the header is no number.
    pub(super) fn after(&self, headers: &HeaderMap) -> Option<u64> {
        match headers.get("last-event-id") {
            Some(header) => header.to_str().ok().and_then(|number| number.parse().ok()),
            None => Some(self.after.unwrap_or(0)),
        }
    }

    pub(super) fn follows(&self) -> bool {
        self.follow.unwrap_or(true)
    }
}

pub(super) struct Events {
    api: Arc<Api>,
    device: Device,
    session: String,
    after: u64,
    follows: bool,
    changes: watch::Receiver<()>,
}

pub(super) async fn events(
    State(api): Shared,
    Extension(device): Extension<Device>,
    Path(id): Path<String>,
    Query(position): Query<Position>,
    headers: HeaderMap,
) -> Result<Events, Problem> {
    let last = api.session(&id)?.events;
    if api.cap.is_some() && is_pooled(&id) {
        // This machine's log may go on where the one that counts, the hub's, takes another turn.
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the hub has none of this session's events yet"));
    }
    let after = position.after(&headers).filter(|&after| after <= last).ok_or_else(|| {
        Problem::new(StatusCode::BAD_REQUEST, format!("the last event's number must be from 0 to {last}"))
    })?;
    let (changes, follows) = (api.sessions.changes(), position.follows());
    Ok(Events { api, device, session: id, after, follows, changes })
}

impl Events {
    /// The next events, each after its number, unless the stream ends.
    async fn next(&mut self) -> Option<Vec<(u64, String)>> {
        loop {
            self.changes.mark_unchanged();
            if !self.api.still_serves(&self.device) {
                return None;
            }
            let page = blocking(|| Ok(self.api.store.page(&self.session, self.after, PAGE_BYTES)?)).ok()?;
            if let Some((number, _)) = page.last() {
                self.after = *number;
                return Some(page);
            }
            if !self.follows {
                return None;
            }
            let _ = tokio::join!(timeout(LOOK_AGAIN, self.changes.changed()), sleep(GATHER));
        }
    }
}

impl IntoResponse for Events {
    fn into_response(self) -> Response {
        let pages = stream::unfold(self, async |mut own| own.next().await.map(|page| (stream::iter(page), own)));
        as_events(pages.flatten().map(Ok::<_, Infallible>))
    }
}

impl Output for Events {
    fn describe(schemas: &mut SchemaGenerator) -> Value {
        describe_events::<LogEntry>(schemas)
    }
}

impl Api {
    /// Whether a stream to `device` may go on. A hub checks its own devices.
    pub(super) fn still_serves(&self, device: &Device) -> bool {
        let is_paired = || self.devices.list().is_ok_and(|paired| paired.iter().any(|own| own.id == device.id));
        !self.stop.is_cancelled() && (self.cap.is_some() || is_paired())
    }
}

/// The response that sends each line of JSON under its number.
pub(super) fn as_events<E: Into<BoxError>>(
    lines: impl Stream<Item = Result<(u64, String), E>> + Send + 'static,
) -> Response {
    let event = |(number, line): (u64, _)| Event::default().id(number.to_string()).data(line);
    // Proxies close a silent connection, and nginx would hold the events back.
    ([("x-accel-buffering", "no")], Sse::new(lines.map_ok(event)).keep_alive(KeepAlive::new())).into_response()
}

pub(super) fn describe_events<T: JsonSchema>(schemas: &mut SchemaGenerator) -> Value {
    let description = "Each event's `id` is its number, and its `data` is one such object.";
    json!({"200": {"description": description, "content": {MEDIA_TYPE: {"schema": schemas.subschema_for::<T>()}}}})
}
