//! The routes that browse, download and upload. A guest does the work, so its gates hold.

use std::io;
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
use skillcell_broker::{CallReport, Content, SessionOptions, Transfer};
use skillcell_journal::Outcome;
use tokio::sync::mpsc;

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
    length: u64,
    pieces: mpsc::Receiver<io::Result<Vec<u8>>>,
}

pub(super) async fn browse(State(api): Shared, Query(place): Query<Place>) -> Result<Json<Vec<Item>>, Problem> {
    match &api.transfer(&place, Transfer::Browse).await?[..] {
        [Content::Json(items)] => serde_json::from_str(items).map(Json).map_err(|_| unexpected()),
        _ => Err(unexpected()),
    }
}

pub(super) async fn download(State(api): Shared, Query(place): Query<Place>) -> Result<Download, Problem> {
    let name = place.path.rsplit('/').next().unwrap_or_default().to_owned();
    let permit = api.downloads.clone().acquire_owned().await.ok();
    let (version, mut piece) = api.piece(&place, 0).await?;
    let length = Transfer::length_in(&version).ok_or_else(unexpected)?;
    let (sender, pieces) = mpsc::channel(1);
    tokio::spawn(async move {
        let (_permit, mut offset) = (permit, 0);
        loop {
            for part in piece.chunks(64 << 10) {
                // A client that stops reading must not keep the piece in memory, or the others waiting.
                sender.send_timeout(Ok(part.to_vec()), MAX_STALL).await.ok()?;
            }
            offset += piece.len() as u64;
            if offset >= length {
                return Some(());
            }
            // The client sees that the body is short, and so gets no mixture of two versions.
            piece = match api.piece(&place, offset).await {
                Ok((now, next)) if now == version && !next.is_empty() => next,
                _ => return sender.send_timeout(Err(io::Error::other("the file has changed")), MAX_STALL).await.ok(),
            };
        }
    });
    Ok(Download { name, length, pieces })
}

pub(super) async fn upload(State(api): Shared, Query(place): Query<Place>, bytes: Bytes) -> Result<Done, Problem> {
    api.check_writing()?;
    let replace = place.replace.unwrap_or(false);
    match &api.transfer(&place, Transfer::Upload { bytes: &bytes, replace }).await?[..] {
        [Content::Json(was_made)] if was_made == "true" => Ok(Done),
        _ => Err(Problem::new(StatusCode::CONFLICT, format!("{} is already there", place.path))),
    }
}

impl Api {
    /// A piece of a file, after the text that tells this version of the file from others.
    async fn piece(&self, place: &Place, offset: u64) -> Result<(String, Vec<u8>), Problem> {
        match <[_; 2]>::try_from(self.transfer(place, Transfer::Download { offset }).await?) {
            Ok([Content::Text(version), Content::Blob { data, .. }]) => Ok((version, data)),
            _ => Err(unexpected()),
        }
    }

    async fn transfer(&self, place: &Place, transfer: Transfer<'_>) -> Result<Vec<Content>, Problem> {
        let workspace = match (&place.session, place.workspace.clone()) {
            (Some(_), Some(_)) => {
                return Err(Problem::new(StatusCode::BAD_REQUEST, "give `session` or `workspace`, not both"));
            }
            (Some(id), None) => self.session(id)?.workspace,
            (None, named) => self.workspace(named)?,
        };
        // In a session of its own, so that undoing a task does not take a person's upload away.
        let broker = &self.sessions.setup.broker;
        let report = broker
            .transfer(
                &broker.session(&workspace, SessionOptions::default())?,
                &place.path,
                transfer,
                std::future::pending(),
            )
            .await?;
        let is_upload = matches!(transfer, Transfer::Upload { .. });
        contents_of(report, &place.path, if is_upload { StatusCode::CONFLICT } else { StatusCode::NOT_FOUND })
    }
}

/// A call's result, or its failure with the status that fits. That is `otherwise` unless a rule or a limit caused it.
pub(super) fn contents_of(report: CallReport, path: &str, otherwise: StatusCode) -> Result<Vec<Content>, Problem> {
    let outcome = report.outcome();
    report.result.map_err(|failure| match (report.denials.first(), outcome) {
        (Some(denial), _) => Problem::new(StatusCode::FORBIDDEN, denial),
        (_, Outcome::Limit) => {
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("{path}: {failure}; see [limits] in the config"))
        }
        _ => Problem::new(otherwise, format!("{path}: {failure}")),
    })
}

fn unexpected() -> Problem {
    Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "the transfer returned something else than was asked for")
}

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&self.name, NON_ALPHANUMERIC));
        let (length, mut pieces) = (self.length.to_string(), self.pieces);
        let body = Body::from_stream(futures::stream::poll_fn(move |context| pieces.poll_recv(context)));
        ([(CONTENT_TYPE, BYTES), (CONTENT_DISPOSITION, &disposition), (CONTENT_LENGTH, &length)], body).into_response()
    }
}

impl Output for Download {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"200": {"description": "The file.", "content": {BYTES: {}}}})
    }
}
