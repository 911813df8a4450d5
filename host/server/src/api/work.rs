//! The routes of unattended work: tickets, events, schedules and webhooks.

use std::path::PathBuf;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use http::{HeaderMap, StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_policy::{Mandate, Mode};
use skillcell_team::{Delivery, Heard, NewSchedule, Schedule, Ticket, When};

use super::openapi::Done;
use super::records::Newest;
use super::{Problem, Shared, blocking};

/// A schedule to add. Its runs may use every skill and connector, and no other host and no native command.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NewSchedule")]
pub(super) struct Plan {
    task: String,
    /// Minute, hour, day, month and weekday.
    cron: Option<String>,
    /// Or else a date and a time, to run once.
    at: Option<String>,
    /// Such as `Europe/Berlin`; the machine's if left out.
    zone: Option<String>,
    mode: Option<Mode>,
    /// As when a task is started.
    workspace: Option<PathBuf>,
    /// Any text that the client makes up. The same request with the same one is carried out only once.
    request_id: Option<String>,
}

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

pub(super) async fn add_schedule(State(api): Shared, Json(new): Json<Plan>) -> Result<Json<Schedule>, Problem> {
    let when = match (new.cron.clone(), new.at.clone()) {
        (Some(cron), None) => When::Cron(cron),
        (None, Some(time)) => When::At(time),
        _ => return Err(Problem::new(StatusCode::BAD_REQUEST, "give one of `cron` and `at`")),
    };
    let add = || {
        let mode = new.mode.unwrap_or(api.sessions.default_mode());
        let mandate = Mandate { mode, skills: None, hosts: Vec::new(), commands: false, agent: None };
        let (task, workspace) = (new.task.clone(), api.workspace(new.workspace.clone())?);
        let schedule = NewSchedule { when, zone: new.zone.clone(), task, workspace, mandate };
        Ok(api.team.board.add_schedule(schedule, jiff::Timestamp::now())?.id.to_string())
    };
    blocking(|| {
        let id = api.once(new.request_id.as_deref(), ("schedule", &new), add)?;
        let added = api.team.board.schedules()?.into_iter().find(|schedule| schedule.id.to_string() == id);
        added.map(Json).ok_or_else(|| Problem::new(StatusCode::CONFLICT, "that schedule has been removed since"))
    })
}

pub(super) async fn remove_schedule(State(api): Shared, Path(id): Path<i64>) -> Result<Done, Problem> {
    blocking(|| Ok(api.team.board.remove_schedule(id).map(|()| Done)?))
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
