//! A small blocking HTTP client. The host sends each request, if the skill's grant allows it.
//!
//! ```no_run
//! use skillcell_sdk::{http, serde_json::Value};
//!
//! let forecast: Value = http::get("https://api.example.com/v1/forecast")
//!     .query("city", "São Paulo")
//!     .bearer(&std::env::var("EXAMPLE_TOKEN")?)
//!     .send()?
//!     .error_for_status()?
//!     .json()?;
//! # Ok::<(), skillcell_sdk::Error>(())
//! ```

#[cfg(target_arch = "wasm32")]
mod wasi;

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

#[cfg(target_arch = "wasm32")]
use self::wasi::exchange;
use crate::Result;
#[cfg(not(target_arch = "wasm32"))]
use crate::testing::network::exchange;

const MAX_REDIRECTS: usize = 10;

/// Starts a GET request.
pub fn get(url: &str) -> Request {
    request("GET", url)
}

/// Starts a POST request.
///
/// ```
/// use skillcell_sdk::{http, serde_json::json};
/// # use skillcell_sdk::testing;
/// # testing::serve(|sent| testing::reply(if sent.body == br#"{"title":"Hello"}"# { 201 } else { 400 }, ""));
///
/// let response = http::post("https://api.example.com/v1/notes").json(&json!({"title": "Hello"})).send()?;
/// assert_eq!(response.status, 201);
/// # Ok::<(), skillcell_sdk::Error>(())
/// ```
pub fn post(url: &str) -> Request {
    request("POST", url)
}

/// Starts a request with any method.
pub fn request(method: &str, url: &str) -> Request {
    Request {
        method: method.to_ascii_uppercase(),
        url: Url::parse(url).map_err(|error| format!("`{url}` is not a URL: {error}")),
        headers: Vec::new(),
        body: Ok(Vec::new()),
        follows_redirects: true,
        timeout: None,
    }
}

/// A request being built. A mistake in it is reported by [`Request::send`].
#[derive(Clone, Debug)]
#[must_use = "nothing is sent until `send`"]
pub struct Request {
    method: String,
    url: Result<Url, String>,
    headers: Vec<(String, String)>,
    body: Result<Vec<u8>, String>,
    follows_redirects: bool,
    timeout: Option<Duration>,
}

impl Request {
    /// Adds a query parameter, escaped.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        if let Ok(url) = &mut self.url {
            url.query_pairs_mut().append_pair(name, value);
        }
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.to_owned()));
        self
    }

    /// Adds `Authorization: Bearer`.
    pub fn bearer(self, token: &str) -> Self {
        self.header("authorization", &format!("Bearer {token}"))
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = Ok(body.into());
        self
    }

    /// Sets a JSON body and its content type.
    pub fn json<T: Serialize + ?Sized>(mut self, value: &T) -> Self {
        self.body = serde_json::to_vec(value).map_err(|error| format!("the body is not JSON: {error}"));
        self.header("content-type", "application/json")
    }

    /// Whether a redirect is followed, as it is by default, or is itself the response.
    pub fn follow_redirects(self, follows_redirects: bool) -> Self {
        Self { follows_redirects, ..self }
    }

    /// The longest wait for a response to begin.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Sends the request and reads the whole response.
    ///
    /// It follows up to ten redirects. The host checks each like a new request, and the caller's
    /// headers stay behind when the origin changes, since any of them may be a credential.
    pub fn send(self) -> Result<Response> {
        let Self { mut method, url, mut headers, body, follows_redirects, timeout } = self;
        let (mut url, mut body) = (url?, body?);
        for _ in 0..=MAX_REDIRECTS {
            let response = exchange(&method, &url, &headers, &body, timeout)
                .map_err(|cause| format!("{method} {url}: {cause}"))?;
            let (301..=303 | 307 | 308, Some(location)) =
                (response.status, response.header("location").filter(|_| follows_redirects))
            else {
                return Ok(response);
            };
            let next = url.join(location).map_err(|error| format!("{url} redirects to `{location}`: {error}"))?;
            if next.origin() != url.origin() {
                headers.retain(|(name, _)| {
                    matches!(name.as_str(), "accept" | "accept-language" | "content-type" | "user-agent")
                });
            }
            if (response.status == 303 && method != "HEAD") || (response.status < 303 && method == "POST") {
                method = "GET".to_owned();
                body.clear();
                headers.retain(|(name, _)| !name.starts_with("content-"));
            }
            url = next;
        }
        Err(format!("{url}: more than {MAX_REDIRECTS} redirects").into())
    }
}

/// A whole response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// Where it came from, after redirects.
    pub url: String,
    /// The status code.
    pub status: u16,
    /// The headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
}

impl Response {
    /// The first header of this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Turns a status of 400 or above into an error.
    pub fn error_for_status(self) -> Result<Self> {
        if self.status < 400 {
            return Ok(self);
        }
        let excerpt: String = self.text().chars().take(300).collect();
        Err(format!("{} answered {}: {}", self.url, self.status, excerpt.trim()).into())
    }

    /// The body as UTF-8, with anything malformed replaced.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| format!("{} did not send the expected JSON: {error}", self.url).into())
    }
}
