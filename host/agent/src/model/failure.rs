//! Why a request to a model failed, and whether to send it again.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

pub(crate) struct Failure {
    /// To follow "the model server".
    pub(super) what: String,
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// It may pass, after as long as the server said.
    Passing(Option<Duration>),
    /// The conversation no longer fits.
    TooLong,
    /// The server did not accept the key, or the lack of one.
    Unauthorised,
    Lasting,
}

impl Failure {
    pub(super) fn passing(what: String) -> Self {
        Self { what, kind: Kind::Passing(None) }
    }

    pub(super) fn of(error: &genai::Error) -> Self {
        match error {
            genai::Error::WebStream { error, .. } => match error.downcast_ref() {
                Some(inner) => Self::of(inner),
                None => Self::passing(format!("failed: {}", root_cause(&**error))),
            },
            genai::Error::HttpError { status, body, headers, .. } => {
                let kind = match status.as_u16() {
                    400 | 413 | 422 if is_too_long(body) => Kind::TooLong,
                    401 | 403 => Kind::Unauthorised,
                    // OpenAI reports an empty account as a rate limit.
                    429 if body.contains("insufficient_quota") => Kind::Lasting,
                    408 | 429 | 500 | 502..=599 => Kind::Passing(retry_after(headers)),
                    _ => Kind::Lasting,
                };
                Self { what: format!("answered {status}: {}", body.trim()), kind }
            }
            genai::Error::ChatResponse { body, .. } => {
                let what = format!("reported an error: {body}");
                Self { kind: if is_too_long(&what) { Kind::TooLong } else { Kind::Passing(None) }, what }
            }
            other => Self { what: format!("failed: {other}"), kind: Kind::Lasting },
        }
    }
}

/// No provider has a status of its own for this.
fn is_too_long(body: &str) -> bool {
    let body = body.to_lowercase().replace('_', " ");
    ["context length", "context size", "context window", "prompt is too long", "input token count", "request too large"]
        .iter()
        .any(|words| body.contains(words))
}

/// The header is a number of seconds, or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get("retry-after")?.to_str().ok()?.trim();
    let date = || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(date)
}

pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
