//! The routes of the inbox.

use axum::Json;
use axum::extract::{Path, State};
use http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;
use skillcell_broker::Answer;
use skillcell_policy::Scope;
use skillcell_team::{Approval, Waiting};

use super::openapi::Done;
use super::{Problem, Shared, blocking};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Decision {
    allow: bool,
    /// How far a yes reaches; `once` if left out.
    scope: Option<Scope>,
    /// What the model is told of a no.
    reason: Option<String>,
}

pub(super) async fn list(State(api): Shared) -> Result<Json<Vec<Waiting>>, Problem> {
    blocking(|| Ok(Json(api.sessions.inbox.waiting()?)))
}

pub(super) async fn get(State(api): Shared, Path(id): Path<String>) -> Result<Json<Approval>, Problem> {
    blocking(|| Ok(Json(api.sessions.inbox.get(&id)?)))
}

pub(super) async fn answer(
    State(api): Shared,
    Path(id): Path<String>,
    Json(decision): Json<Decision>,
) -> Result<Done, Problem> {
    let answer = match decision {
        Decision { allow: true, scope, reason: None } => Answer::Allow(scope.unwrap_or(Scope::Once)),
        Decision { allow: false, scope: None, reason } => Answer::Deny(reason.unwrap_or_default()),
        _ => return Err(Problem::new(StatusCode::BAD_REQUEST, "`scope` goes with a yes, and `reason` with a no")),
    };
    blocking(|| Ok(api.sessions.inbox.answer(&id, answer).map(|()| Done)?))
}
