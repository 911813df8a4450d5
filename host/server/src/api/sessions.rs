//! The routes that list sessions and start, steer and stop their tasks.

use std::path::PathBuf;

use axum::Json;
use axum::extract::{Path, Query, State};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_agent::{SessionInfo, trace};
use skillcell_format::SkillName;
use skillcell_policy::Mode;
use skillcell_team::{NewTask, is_pooled};

use super::openapi::Done;
use super::records::Newest;
use super::{Api, Problem, Shared, blocking};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewSession {
    /// The task.
    text: String,
    mode: Option<Mode>,
    /// One of the server's, or a folder below one. A relative path starts at the first.
    workspace: Option<PathBuf>,
    /// The files that it must write.
    expect: Option<Vec<PathBuf>>,
    /// One of the server's `agents`, which does the session's tasks in place of the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    agent: Option<SkillName>,
    /// Any text that the client makes up. The same request with the same one is carried out only once.
    request_id: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Message {
    text: String,
    /// If it starts a task, that task's mode; the last one's if left out.
    mode: Option<Mode>,
    /// Any text that the client makes up. The same request with the same one is carried out only once.
    request_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SettingChoice {
    /// The `key` of a setting in the session's last `connected` event.
    setting: String,
    /// The `value` of one of its choices.
    value: String,
}

impl Api {
    pub(super) fn session(&self, id: &str) -> Result<SessionInfo, Problem> {
        let found = blocking(|| Ok(self.store.find_session(id)?))?.filter(|session| self.sees(session));
        found.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, format!("there is no session `{id}`")))
    }

    /// The folder that a client names, if it is in one of the server's.
    pub(super) fn workspace(&self, named: Option<PathBuf>) -> Result<PathBuf, Problem> {
        let first = self.workspaces.first().ok_or_else(|| {
            Problem::new(StatusCode::CONFLICT, "the server has no workspace; start it with --workspace FOLDER")
        })?;
        let found = first.join(named.unwrap_or_default()).canonicalize().ok();
        found.filter(|found| self.workspaces.iter().any(|own| found.starts_with(own))).ok_or_else(|| {
            let remedy = if self.cap.is_some() { "`workspaces` under [serve.hub]" } else { "`serve --workspace`" };
            Problem::new(
                StatusCode::FORBIDDEN,
                format!("that is no folder in the server's workspaces; {remedy} adds one"),
            )
        })
    }
}

pub(super) async fn list(State(api): Shared, Query(newest): Query<Newest>) -> Result<Json<Vec<SessionInfo>>, Problem> {
    blocking(|| Ok(Json(api.visible_sessions()?.into_iter().take(newest.limit()).collect())))
}

pub(super) async fn get(State(api): Shared, Path(id): Path<String>) -> Result<Json<SessionInfo>, Problem> {
    api.session(&id).map(Json)
}

pub(super) async fn start(State(api): Shared, Json(new): Json<NewSession>) -> Result<Json<SessionInfo>, Problem> {
    let task = NewTask {
        text: new.text.clone(),
        mode: Some(api.allowed_mode(new.mode)?),
        expect: new.expect.clone().unwrap_or_default(),
        agent: new.agent.clone(),
    };
    let start = || Ok(api.sessions.start(&api.workspace(new.workspace.clone())?, task)?);
    let id = blocking(|| api.once(new.request_id.as_deref(), ("start", &new), start))?;
    api.session(&id).map(Json)
}

pub(super) async fn say(
    State(api): Shared,
    Path(id): Path<String>,
    Json(message): Json<Message>,
) -> Result<Done, Problem> {
    let session = api.session(&id)?;
    blocking(|| api.check_session_mode(&id))?;
    // Under a cap the mode is always named, so that a task which has just begun in a wider one takes no message.
    let mode = match api.cap {
        Some(_) => Some(api.allowed_mode(message.mode.or(blocking(|| Ok(api.sessions.mode_of(&id)?))?))?),
        None => message.mode,
    };
    let task = NewTask { text: message.text.clone(), mode, ..NewTask::default() };
    let team = api.pool.as_ref().filter(|_| is_pooled(&id)).unwrap_or(&api.team);
    let say = || Ok(team.say(&session, task).map(|()| String::new())?);
    blocking(|| api.once(message.request_id.as_deref(), ("say", &id, &message), say).map(|_| Done))
}

pub(super) async fn choose(
    State(api): Shared,
    Path(id): Path<String>,
    Json(choice): Json<SettingChoice>,
) -> Result<Done, Problem> {
    let session = api.session(&id)?;
    blocking(|| api.check_session_mode(&id))?;
    blocking(|| Ok(api.sessions.choose(&session.id, &choice.setting, &choice.value).map(|()| Done)?))
}

pub(super) async fn stop(State(api): Shared, Path(id): Path<String>) -> Result<Done, Problem> {
    let session = api.session(&id)?;
    Ok(api.sessions.stop(&session.id).await.map(|()| Done)?)
}

pub(super) async fn trace(State(api): Shared, Path(id): Path<String>) -> Result<Json<Vec<trace::Span>>, Problem> {
    let session = api.session(&id)?;
    blocking(|| Ok(Json(trace::spans(&api.store, &session.id, 0)?)))
}
