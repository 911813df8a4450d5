//! The routes that undo a session, and say what undoing it leaves.

use axum::Json;
use axum::extract::{Path, State};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_agent::{DELEGATE, Event, Outcome};
use skillcell_journal::Direction;
use skillcell_policy::Effect;

use super::{Api, Problem, Shared, blocking};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Undo {
    /// Whether to restore a file that has changed since. `skillcell redo` brings that change back.
    force: Option<bool>,
}

/// What a session did that no undo takes back.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Lasting {
    /// Each request that could change another system, and each change to the notes.
    stays: Vec<Effect>,
    /// The work whose effects the session has no record of, such as a call that a crash cut off.
    unrecorded: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Undone {
    /// The effects that were taken back.
    restored: Vec<Effect>,
    /// What was left alone, and why.
    refused: Vec<String>,
    #[serde(flatten)]
    lasting: Lasting,
}

pub(super) async fn preview(State(api): Shared, Path(id): Path<String>) -> Result<Json<Lasting>, Problem> {
    let session = api.session(&id)?;
    blocking(|| api.lasting(&session.id).map(Json))
}

pub(super) async fn undo(
    State(api): Shared,
    Path(id): Path<String>,
    Json(Undo { force }): Json<Undo>,
) -> Result<Json<Undone>, Problem> {
    if api.session(&id)?.state == "running" {
        return Err(Problem::new(StatusCode::CONFLICT, "the session is running; stop it first"));
    }
    blocking(|| {
        api.check_writing().and(api.check_session_mode(&id))?;
        let (broker, lasting) = (&api.sessions.setup.broker, api.lasting(&id)?);
        let has_lasting = !lasting.stays.is_empty() || !lasting.unrecorded.is_empty();
        if has_lasting && !broker.undo.kept_calls(Direction::Undo, None)?.iter().any(|call| call.session == id) {
            return Ok(Json(Undone { restored: Vec::new(), refused: Vec::new(), lasting }));
        }
        let undone = broker.undo.undo(&id, force.unwrap_or(false))?;
        if let Err(error) = api.sessions.setup.record_undo(&id, &undone.restored, false) {
            tracing::warn!("the undo is not among the events of the session {id}: {error}");
        }
        let refused = undone.refused.iter().map(|(path, why)| format!("{}: {why}", path.display()));
        let lost = undone
            .is_partial
            .then(|| "its earlier changes, which were over the bounds under [undo] in the config".to_owned());
        Ok(Json(Undone { refused: refused.chain(lost).collect(), restored: undone.restored, lasting }))
    })
}

impl Api {
    fn lasting(&self, session: &str) -> Result<Lasting, Problem> {
        let mut lasting = Lasting::default();
        // The calls that started and have no known outcome, each with its tool and arguments.
        let mut unsettled: Vec<(String, String)> = Vec::new();
        self.store.each_entry(session, 0, |entry| match entry.event {
            Event::ToolCall { id, name, arguments } if name != DELEGATE => {
                unsettled.retain(|(other, _)| *other != id);
                unsettled.push((id, format!("{name} {:.200}", arguments.to_string())));
            }
            Event::ToolResult { id, outcome, effects, .. } if outcome != Outcome::Unknown => {
                unsettled.retain(|(other, _)| *other != id);
                lasting.stays.extend(effects.into_iter().filter(lasts));
            }
            _ => {}
        })?;
        lasting.unrecorded =
            unsettled.into_iter().map(|(_, call)| format!("a call with no known outcome: {call}")).collect();
        Ok(lasting)
    }
}

fn lasts(effect: &Effect) -> bool {
    effect.is_external() || matches!(effect, Effect::Remember { .. } | Effect::Forget { .. })
}
