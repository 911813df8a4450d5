//! A terminal's output as server-sent events. Each client reads from the scrollback at its own pace.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::stream;
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::shell::Screen;
use crate::api::openapi::Output;
use crate::api::stream::{LOOK_AGAIN, as_events, describe_events};
use crate::api::{Api, Device, Problem, Shared};

/// Output that follows within this is sent together.
const GATHER: Duration = Duration::from_millis(5);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::api) struct Offset {
    /// The `number` of the last piece that the client has.
    after: Option<u64>,
}

/// A piece of a terminal's output.
#[derive(Serialize, JsonSchema)]
struct Printed {
    /// How many bytes the terminal has printed, with these.
    number: u64,
    /// The bytes, in Base64. The oldest are left out for a client that is more than 256 KiB behind.
    data: String,
    /// Whether it is the last piece.
    has_ended: bool,
}

pub(in crate::api) struct Printing {
    api: Arc<Api>,
    device: Device,
    screen: watch::Receiver<Screen>,
    /// It is `None` once the last piece has been sent.
    after: Option<u64>,
}

pub(in crate::api) async fn output(
    State(api): Shared,
    Extension(device): Extension<Device>,
    Path(id): Path<String>,
    Query(offset): Query<Offset>,
) -> Result<Printing, Problem> {
    let screen = api.terminals.find(&id)?.screen.subscribe();
    Ok(Printing { api, device, screen, after: Some(offset.after.unwrap_or(0)) })
}

impl Printing {
    async fn next(&mut self) -> Option<(u64, String)> {
        let after = self.after?;
        while self.api.still_serves(&self.device) {
            let has_news = |screen: &Screen| screen.end > after || screen.has_ended;
            if timeout(LOOK_AGAIN, self.screen.wait_for(has_news)).await.is_err() {
                continue;
            }
            sleep(GATHER).await;
            let screen = self.screen.borrow();
            self.after = (!screen.has_ended).then_some(screen.end);
            let piece = Printed {
                number: screen.end,
                data: BASE64_STANDARD.encode(screen.since(after)),
                has_ended: screen.has_ended,
            };
            return Some((screen.end, json!(piece).to_string()));
        }
        None
    }
}

impl IntoResponse for Printing {
    fn into_response(self) -> Response {
        as_events(stream::unfold(self, async |mut own| own.next().await.map(|piece| (Ok::<_, Infallible>(piece), own))))
    }
}

impl Output for Printing {
    fn describe(schemas: &mut SchemaGenerator) -> Value {
        describe_events::<Printed>(schemas)
    }
}
