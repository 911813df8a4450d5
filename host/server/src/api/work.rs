//! The routes of unattended work: tickets, events, schedules and webhooks.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use http::HeaderMap;
use skillcell_team::{Delivery, Heard, Schedule, Ticket};

use super::openapi::Done;
use super::records::Newest;
use super::{Problem, Shared, blocking};

pub(super) async fn tickets(State(api): Shared, Query(newest): Query<Newest>) -> Result<Json<Vec<Ticket>>, Problem> {
    blocking(|| Ok(Json(api.team.board.tickets(newest.limit())?)))
}

pub(super) async fn stop(State(api): Shared, Path(id): Path<i64>) -> Result<Done, Problem> {
    blocking(|| Ok(api.team.board.stop(id).map(|()| Done)?))
}

pub(super) async fn events(State(api): Shared, Query(newest): Query<Newest>) -> Result<Json<Vec<Heard>>, Problem> {
    blocking(|| Ok(Json(api.team.board.events(newest.limit())?)))
}

pub(super) async fn schedules(State(api): Shared) -> Result<Json<Vec<Schedule>>, Problem> {
    blocking(|| Ok(Json(api.team.board.schedules()?)))
}

pub(super) async fn hook(
    State(api): Shared,
    Path(source): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Done, Problem> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let delivery = Delivery { signature: header("x-hub-signature-256"), event: header("x-github-event"), body: &body };
    Ok(api.team.deliver(&source, delivery).await.map(|()| Done)?)
}
