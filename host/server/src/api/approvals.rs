//! The routes of the inbox.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;
use skillcell_broker::Answer;
use skillcell_policy::Scope;
use skillcell_team::{Approval, Waiting};

use super::openapi::Done;
use super::{Api, Device, Problem, Shared, blocking};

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
    blocking(|| api.waiting().map(Json))
}

pub(super) async fn get(State(api): Shared, Path(id): Path<String>) -> Result<Json<Approval>, Problem> {
    blocking(|| api.approval(&id).map(Json))
}

pub(super) async fn answer(
    State(api): Shared,
    Extension(device): Extension<Device>,
    Path(id): Path<String>,
    Json(decision): Json<Decision>,
) -> Result<Done, Problem> {
    let answer = match decision {
        Decision { allow: true, scope, reason: None } => Answer::Allow(scope.unwrap_or(Scope::Once)),
        Decision { allow: false, scope: None, reason } => Answer::Deny(reason.unwrap_or_default()),
        _ => return Err(Problem::new(StatusCode::BAD_REQUEST, "`scope` goes with a yes, and `reason` with a no")),
    };
    blocking(|| {
        let Waiting { session, .. } = api.approval(&id)?.waiting;
        let by = match (&api.cap, &answer) {
            (None, _) => format!("the device {} ({})", device.name, device.id),
            (Some(_), Answer::Allow(Scope::Always)) => {
                return Err(Problem::new(
                    StatusCode::FORBIDDEN,
                    "`always` changes a skill's grant, which no hub may do",
                ));
            }
            (Some(_), answer) => {
                matches!(answer, Answer::Allow(_)).then(|| api.check_session_mode(&session)).transpose()?;
                format!("{} through the hub", device.name)
            }
        };
        Ok(api.sessions.inbox.answer(&id, answer, &by).map(|()| Done)?)
    })
}

impl Api {
    /// The approvals that wait in the sessions that can be seen.
    pub(super) fn waiting(&self) -> Result<Vec<Waiting>, Problem> {
        let all = self.sessions.inbox.waiting()?.into_iter();
        Ok(all.filter(|waiting| self.sees_session(&waiting.session)).map(|waiting| self.offered(waiting)).collect())
    }

    pub(super) fn approval(&self, id: &str) -> Result<Approval, Problem> {
        if self.sessions.inbox.session_of(id)?.is_some_and(|session| !self.sees_session(&session)) {
            return Err(Problem::new(StatusCode::NOT_FOUND, format!("there is no approval `{id}`")));
        }
        let Approval { waiting, details } = self.sessions.inbox.get(id)?;
        Ok(Approval { waiting: self.offered(waiting), details })
    }

    fn offered(&self, mut waiting: Waiting) -> Waiting {
        waiting.scopes.retain(|scope| self.cap.is_none() || *scope != Scope::Always);
        waiting
    }
}
