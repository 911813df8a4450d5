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
    /// The cause, in words for a person.
    error: String,
}

impl Problem {
    pub(super) fn new(status: StatusCode, error: impl ToString) -> Self {
        Self { status, error: error.to_string() }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
    }
}

impl From<skillcell_team::Error> for Problem {
    fn from(error: skillcell_team::Error) -> Self {
        use skillcell_team::Error::{Broker, Conflict, Invalid, Missing, Session, Unsigned};
        match error {
            Broker(error) | Session(skillcell_session::Error::Broker(error)) => error.into(),
            Invalid(_) => Self::new(StatusCode::BAD_REQUEST, error),
            Unsigned => Self::new(StatusCode::UNAUTHORIZED, error),
            Missing(_) => Self::new(StatusCode::NOT_FOUND, error),
            Conflict(_) => Self::new(StatusCode::CONFLICT, error),
            _ => Self::new(StatusCode::INTERNAL_SERVER_ERROR, error),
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
