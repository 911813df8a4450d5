//! An error, as a client is told of it.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;

/// The body of every error.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Problem {
    #[serde(skip)]
    status: StatusCode,
    /// Whether the hub is up and the machine is not. A header then says so.
    #[serde(skip)]
    is_offline: bool,
    /// The cause, in words for a person.
    error: String,
}

impl Problem {
    pub(super) fn new(status: StatusCode, error: impl ToString) -> Self {
        Self { status, is_offline: false, error: error.to_string() }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, self.is_offline.then_some([("skillcell-machine", "offline")]), Json(self)).into_response()
    }
}

impl From<skillcell_team::Error> for Problem {
    fn from(error: skillcell_team::Error) -> Self {
        use skillcell_team::Error::{Broker, Conflict, Invalid, Missing, OverCap, Session, Unsigned};
        match error {
            Broker(error) | Session(skillcell_session::Error::Broker(error)) => error.into(),
            Invalid(_) => Self::new(StatusCode::BAD_REQUEST, error),
            Unsigned => Self::new(StatusCode::UNAUTHORIZED, error),
            OverCap(_) => Self::new(StatusCode::FORBIDDEN, error),
            Missing(_) => Self::new(StatusCode::NOT_FOUND, error),
            Conflict(_) => Self::new(StatusCode::CONFLICT, error),
            _ => Self::new(StatusCode::INTERNAL_SERVER_ERROR, error),
        }
    }
}

impl From<skillcell_hub::Error> for Problem {
    fn from(error: skillcell_hub::Error) -> Self {
        use skillcell_hub::Error::{Database, Invalid, Machine, Offline};
        match error {
            // The cause can name the database's host and user, so it goes to the log alone.
            Database(_) => {
                tracing::debug!("{error}");
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "the hub cannot use its database; try again")
            }
            Invalid(_) => Self::new(StatusCode::BAD_REQUEST, error),
            Offline => Self { is_offline: true, ..Self::new(StatusCode::SERVICE_UNAVAILABLE, error) },
            Machine(_) => Self::new(StatusCode::BAD_GATEWAY, error),
        }
    }
}

impl From<skillcell_broker::Error> for Problem {
    fn from(error: skillcell_broker::Error) -> Self {
        Self::new(
            if error.is_in_request() { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR },
            error,
        )
    }
}

impl From<skillcell_journal::Error> for Problem {
    fn from(error: skillcell_journal::Error) -> Self {
        match error {
            skillcell_journal::Error::File(error) => error.into(),
            error => Self::new(StatusCode::BAD_REQUEST, error),
        }
    }
}

impl From<skillcell_agent::StoreError> for Problem {
    fn from(error: skillcell_agent::StoreError) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl From<skillcell_library::Error> for Problem {
    fn from(error: skillcell_library::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}
