//! The routes that browse, download and upload. A guest does the work, so its gates hold.

use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillcell_broker::{Content, SessionOptions, Transfer};
use skillcell_journal::Outcome;
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::openapi::{BYTES, Done, Output};
use super::{Api, Problem, Shared};

const MAX_STALL: Duration = Duration::from_secs(60);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Place {
    /// Relative to the workspace, or absolute.
    path: String,
    /// The session whose workspace is meant.
    session: Option<String>,
    /// Without a session, the workspace, as when a task is started.
    workspace: Option<PathBuf>,
    /// Whether an upload may take the place of a file that is there.
    replace: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Item {
    name: String,
    /// Null for a folder.
    bytes: Option<u64>,
}

/// A file that a browser saves and never shows, so that nothing in it runs in the page's origin.
pub(super) struct Download {
    name: String,
    bytes: Bytes,
    permit: Option<OwnedSemaphorePermit>,
}

pub(super) async fn browse(State(api): Shared, Query(place): Query<Place>) -> Result<Json<Vec<Item>>, Problem> {
    match api.transfer(place, Transfer::Browse).await? {
        Some(Content::Json(items)) => serde_json::from_str(&items).map(Json).map_err(|_| unexpected()),
        _ => Err(unexpected()),
    }
}

pub(super) async fn download(State(api): Shared, Query(place): Query<Place>) -> Result<Download, Problem> {
    let name = place.path.rsplit('/').next().unwrap_or_default().to_owned();
    let permit = api.downloads.clone().acquire_owned().await.ok();
    match api.transfer(place, Transfer::Download).await? {
        Some(Content::Blob { data, .. }) => Ok(Download { name, bytes: data.into(), permit }),
        _ => Err(unexpected()),
    }
}

pub(super) async fn upload(State(api): Shared, Query(place): Query<Place>, bytes: Bytes) -> Result<Done, Problem> {
    let (path, replace) = (place.path.clone(), place.replace.unwrap_or(false));
    match api.transfer(place, Transfer::Upload { bytes: &bytes, replace }).await? {
        Some(Content::Json(was_made)) if was_made == "true" => Ok(Done),
        _ => Err(Problem::new(StatusCode::CONFLICT, format!("{path} is already there"))),
    }
}

impl Api {
    async fn transfer(&self, place: Place, transfer: Transfer<'_>) -> Result<Option<Content>, Problem> {
        let workspace = match (&place.session, place.workspace) {
            (Some(_), Some(_)) => {
                return Err(Problem::new(StatusCode::BAD_REQUEST, "give `session` or `workspace`, not both"));
            }
            (Some(id), None) => self.session(id)?.workspace,
            (None, named) => self.workspace(named)?,
        };
        // In a session of its own, so that undoing a task does not take a person's upload away.
        let broker = &self.sessions.setup.broker;
        let report =
            broker.transfer(&broker.session(&workspace, SessionOptions::default())?, &place.path, transfer).await?;
        let (outcome, path) = (report.outcome(), &place.path);
        report.result.map(|mut contents| contents.pop()).map_err(|failure| match (report.denials.first(), outcome) {
            (Some(denial), _) => Problem::new(StatusCode::FORBIDDEN, denial),
            (_, Outcome::Limit) => {
                Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("{path}: {failure}; see [limits] in the config"))
            }
            _ if matches!(transfer, Transfer::Upload { .. }) => {
                Problem::new(StatusCode::CONFLICT, format!("{path}: {failure}"))
            }
            _ => Problem::new(StatusCode::NOT_FOUND, format!("{path}: {failure}")),
        })
    }
}

fn unexpected() -> Problem {
    Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "the transfer returned something else than was asked for")
}

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&self.name, NON_ALPHANUMERIC));
        let (length, (sender, mut pieces)) = (self.bytes.len().to_string(), mpsc::channel(1));
        // So that a client that stops reading does not keep the file in memory, or the others waiting.
        tokio::spawn(async move {
            for piece in self.bytes.chunks(64 << 10) {
                if sender.send_timeout(Ok::<_, Infallible>(piece.to_vec()), MAX_STALL).await.is_err() {
                    break;
                }
            }
            drop(self.permit);
        });
        let body = Body::from_stream(futures::stream::poll_fn(move |context| pieces.poll_recv(context)));
        ([(CONTENT_TYPE, BYTES), (CONTENT_DISPOSITION, &disposition), (CONTENT_LENGTH, &length)], body).into_response()
    }
}

impl Output for Download {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"200": {"description": "The file.", "content": {BYTES: {}}}})
    }
}
