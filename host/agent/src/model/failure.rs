//! Why a request to a model failed, and whether to send it again.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use rig_core::error::ProviderError;
use serde_json::Value;

const INCOMPLETE: &str = "ended its stream before the answer was complete";

/// How providers say that a conversation does not fit. None has a status of its own for that.
const TOO_LONG: [&str; 13] = [
    "context length",
    "context size",
    "context window",
    "prompt is too long",
    "request too large",
    // Gemini
    "input token count",
    // Qwen
    "range of input length",
    // Kimi
    "model token limit",
    // xAI
    "maximum prompt length",
    // z.ai
    "prompt too long",
    "prompt exceeds max length",
    // Groq and Cerebras
    "reduce the length of the messages",
    // OpenRouter
    "maximum allowed input length",
];

/// How servers say that a model takes only text.
const NO_IMAGES: [&str; 6] = [
    "unknown variant `image url`",
    "image url is only supported",
    "image input is not supported",
    "support image",
    "not a multimodal",
    "content must be a string",
];

/// How OpenAI, Anthropic and Gemini refuse reasoning that they did not seal, or sealed for another account.
const BAD_SEAL: [&str; 4] =
    ["invalid encrypted content", "invalid `signature`", "invalid thought signature", "corrupted thought signature"];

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
    /// The server refuses the reasoning that it was sent back.
    BadSeal,
    /// The model takes only text.
    NoImages,
    /// The server did not accept the key, or the lack of one.
    Unauthorised,
    Lasting,
}

impl Failure {
    pub(super) fn passing(what: String) -> Self {
        Self { what, kind: Kind::Passing(None) }
    }

    pub(super) fn of(error: &ProviderError) -> Self {
        let Some(body) = error.provider_response_body().map(str::trim) else {
            return match error {
                ProviderError::Truncated => Self::passing(INCOMPLETE.to_owned()),
                ProviderError::Http(cause) => Self::passing(format!("failed: {}", root_cause(&**cause))),
                ProviderError::Provider(words) => Self::within_stream(words),
                ProviderError::Json(cause) => {
                    let advice = "check that the server speaks the API of the provider that --model names";
                    Self {
                        what: format!("sent a reply that could not be read ({cause}); {advice}"),
                        kind: Kind::Lasting,
                    }
                }
                other => Self { what: format!("failed: {other}"), kind: Kind::Lasting },
            };
        };
        let Some(status) = error.provider_response_status().filter(|status| !status.is_success()) else {
            return Self::within_stream(body);
        };
        let kind = match status.as_u16() {
            400 | 413 | 422 if mentions(body, &TOO_LONG) => Kind::TooLong,
            400 | 404 | 422 | 500 if mentions(body, &NO_IMAGES) => Kind::NoImages,
            400 if mentions(body, &BAD_SEAL) => Kind::BadSeal,
            401 | 403 => Kind::Unauthorised,
            // OpenAI reports an empty account as a rate limit, and Gemini a used-up day.
            429 if body.contains("insufficient_quota") || body.contains("PerDay") => Kind::Lasting,
            408 | 429 | 500 | 502..=599 => {
                Kind::Passing(error.provider_response_headers().and_then(retry_after).or_else(|| retry_delay(body)))
            }
            _ => Kind::Lasting,
        };
        Self { what: format!("answered {status}: {body}"), kind }
    }

    /// An error that came after a 200.
    pub(super) fn within_stream(words: &str) -> Self {
        let kind = if mentions(words, &TOO_LONG) { Kind::TooLong } else { Kind::Passing(retry_delay(words)) };
        Self { what: format!("reported an error: {words}"), kind }
    }
}

fn mentions(body: &str, phrases: &[&str]) -> bool {
    let body = body.to_lowercase().replace('_', " ");
    phrases.iter().any(|phrase| body.contains(phrase))
}

/// Gemini gives the wait in its error's details, as seconds with an `s` after them.
fn retry_delay(body: &str) -> Option<Duration> {
    let body: Value = serde_json::from_str(body).ok()?;
    let delay = body["error"]["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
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
