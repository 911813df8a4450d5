//! The routes of unattended work: tickets, events, schedules and webhooks.

use std::path::{Path as FilePath, PathBuf};

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use http::{HeaderMap, StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_policy::{Mandate, Mode};
use skillcell_team::{Board, Cap, Delivery, Heard, NewSchedule, Schedule, Ticket, When};

use super::openapi::Done;
use super::records::Newest;
use super::{Api, Problem, Shared, blocking};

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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Whose {
    /// Whether the pool's work is meant, and not the machine's own.
    pool: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewestOf {
    /// How many; 100 if left out, and 1,000 at most.
    limit: Option<usize>,
    /// Whether the pool's work is meant, and not the machine's own.
    pool: Option<bool>,
}

/// One of the machine's boards, as far as a request may see it.
struct Work<'a> {
    board: &'a Board,
    /// A pool's work is all at the hub already, so only the machine's own is capped.
    cap: Option<&'a Cap>,
}

impl Api {
    fn work(&self, pool: Option<bool>) -> Result<Work<'_>, Problem> {
        match (pool, &self.pool) {
            (Some(true), Some(pool)) => Ok(Work { board: &pool.board, cap: None }),
            (Some(true), None) => Err(Problem::new(StatusCode::CONFLICT, "this machine is in no pool")),
            _ => Ok(Work { board: &self.team.board, cap: self.cap.as_ref() }),
        }
    }
}

impl Work<'_> {
    fn shows(&self, folder: &FilePath) -> bool {
        self.cap.is_none_or(|cap| cap.holds(folder))
    }

    fn tickets(&self, limit: usize) -> Result<Vec<Ticket>, Problem> {
        let all = self.board.tickets(if self.cap.is_some() { i32::MAX as usize } else { limit })?;
        Ok(all.into_iter().filter(|ticket| self.shows(&ticket.folder)).take(limit).collect())
    }

    fn schedules(&self) -> Result<Vec<Schedule>, Problem> {
        Ok(self.board.schedules()?.into_iter().filter(|schedule| self.shows(&schedule.workspace)).collect())
    }
}

pub(super) async fn tickets(
    State(api): Shared,
    Query(NewestOf { limit, pool }): Query<NewestOf>,
) -> Result<Json<Vec<Ticket>>, Problem> {
    blocking(|| api.work(pool)?.tickets(Newest { limit }.limit()).map(Json))
}

pub(super) async fn stop(State(api): Shared, Path(id): Path<i64>, Query(whose): Query<Whose>) -> Result<Done, Problem> {
    let work = api.work(whose.pool)?;
    work.board.catch_up().await?;
    blocking(|| {
        if work.cap.is_some() && work.tickets(usize::MAX)?.iter().all(|ticket| ticket.id != id) {
            return Err(Problem::new(StatusCode::NOT_FOUND, format!("there is no open ticket {id}")));
        }
        Ok(work.board.stop(id).map(|()| Done)?)
    })
}

pub(super) async fn events(
    State(api): Shared,
    Query(NewestOf { limit, pool }): Query<NewestOf>,
) -> Result<Json<Vec<Heard>>, Problem> {
    blocking(|| {
        let work = api.work(pool)?;
        let mut events = work.board.events(Newest { limit }.limit())?;
        if work.cap.is_some() {
            let tickets = work.tickets(usize::MAX)?;
            events.retain(|event| tickets.iter().any(|it| (&it.source, &it.thread) == (&event.source, &event.thread)));
        }
        Ok(Json(events))
    })
}

pub(super) async fn schedules(State(api): Shared, Query(whose): Query<Whose>) -> Result<Json<Vec<Schedule>>, Problem> {
    blocking(|| api.work(whose.pool)?.schedules().map(Json))
}

pub(super) async fn add_schedule(
    State(api): Shared,
    Query(whose): Query<Whose>,
    Json(new): Json<Plan>,
) -> Result<Json<Schedule>, Problem> {
    let when = match (new.cron.clone(), new.at.clone()) {
        (Some(cron), None) => When::Cron(cron),
        (None, Some(time)) => When::At(time),
        _ => return Err(Problem::new(StatusCode::BAD_REQUEST, "give one of `cron` and `at`")),
    };
    let work = api.work(whose.pool)?;
    let add = || {
        let mandate = Mandate {
            mode: api.allowed_mode(new.mode)?,
            skills: None,
            hosts: Vec::new(),
            commands: false,
            agent: None,
        };
        let (task, workspace) = (new.task.clone(), api.workspace(new.workspace.clone())?);
        let schedule = NewSchedule { when, zone: new.zone.clone(), task, workspace, mandate };
        Ok(work.board.add_schedule(schedule, jiff::Timestamp::now())?.id.to_string())
    };
    blocking(|| {
        let kind = if whose.pool == Some(true) { "pool's schedule" } else { "schedule" };
        let id = api.once(new.request_id.as_deref(), (kind, &new), add)?;
        let added = work.schedules()?.into_iter().find(|schedule| schedule.id.to_string() == id);
        added.map(Json).ok_or_else(|| Problem::new(StatusCode::CONFLICT, "that schedule has been removed since"))
    })
}

pub(super) async fn remove_schedule(
    State(api): Shared,
    Path(id): Path<i64>,
    Query(whose): Query<Whose>,
) -> Result<Done, Problem> {
    let work = api.work(whose.pool)?;
    work.board.catch_up().await?;
    blocking(|| {
        if work.cap.is_some() && work.schedules()?.iter().all(|schedule| schedule.id != id) {
            return Err(Problem::new(StatusCode::NOT_FOUND, format!("there is no schedule {id}")));
        }
        Ok(work.board.remove_schedule(id).map(|()| Done)?)
    })
}

pub(super) async fn hook(
    State(api): Shared,
    Path(source): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Done, Problem> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let delivery = Delivery { signature: header("x-hub-signature-256"), event: header("x-github-event"), body: &body };
    let team = api.pool.as_ref().filter(|pool| pool.listens_to(&source)).unwrap_or(&api.team);
    Ok(team.deliver(&source, delivery).await.map(|()| Done)?)
}
