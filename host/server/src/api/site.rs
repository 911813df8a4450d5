//! Refuses other sites' requests, and gives every response its headers. A machine's server and a hub both use it.

use std::sync::{Arc, LazyLock};

use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_TYPE, HOST, ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use skillcell_library::Home;
use url::{Host, Url};

use super::Problem;
use crate::Error;

/// The page may load its own files and call its own server, and no string can become markup or code.
const PAGE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";
/// xterm.js writes its own style sheets. A style can still load nothing from elsewhere.
static TERMINAL_POLICY: LazyLock<String> =
    LazyLock::new(|| PAGE_POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'"));
/// Anything else, were a browser to show it, would have no origin and run nothing.
const OTHER_POLICY: &str = "default-src 'none'; frame-ancestors 'none'; sandbox";
const HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

/// What a server is called, and what its page needs.
pub struct Site {
    /// Its names behind a proxy or a tunnel.
    pub(super) urls: Vec<Url>,
    /// The files of xterm.js, by name. There are none unless terminals are allowed.
    pub(super) terminal_files: Vec<(&'static str, Vec<u8>)>,
    pub(super) is_hub: bool,
}

impl Site {
    /// For a page that has terminals, xterm.js is fetched into `terminal_home` unless it is there.
    pub async fn new(urls: Vec<Url>, terminal_home: Option<&Home>) -> Result<Self, Error> {
        if let Some(url) = urls.iter().find(|url| !is_origin(url)) {
            return Err(Error(format!(
                "the server's URL is a scheme and a host with no path, such as https://desk.example, not {url}"
            )));
        }
        let files = match terminal_home {
            Some(home) => skillcell_library::npm::terminal_files(home).await,
            None => Ok(Vec::new()),
        };
        let terminal_files =
            files.map_err(|error| Error(format!("the page's terminal needs xterm.js from npm: {error}")))?;
        Ok(Self { urls, terminal_files, is_hub: false })
    }

    /// A page of another site can reach this port from the user's browser, under its own name too if it rebinds that.
    fn check(&self, headers: &HeaderMap) -> Result<(), String> {
        let text = |name| headers.get(name).map(|value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()));
        let host = text(HOST).unwrap_or_default().to_lowercase();
        let is_own = |url: Url| match url.host() {
            Some(Host::Domain(name)) => name == "localhost" || self.urls.iter().any(|own| own.host_str() == Some(name)),
            address => address.is_some(),
        };
        if !Url::parse(&format!("http://{host}")).is_ok_and(is_own) {
            return Err(format!(
                "this server is not `{host:.100}`; if that is its name, start it with --url https://{host:.100}"
            ));
        }
        let is_own = |origin: &str| {
            ["http", "https"].iter().any(|scheme| origin == format!("{scheme}://{host}"))
                || self.urls.iter().any(|own| origin == own.origin().ascii_serialization())
        };
        match text(ORIGIN).filter(|origin| !is_own(origin)) {
            Some(origin) => Err(format!(
                "requests from `{origin:.100}` are refused; if that is this server's name, give it with --url"
            )),
            None => Ok(()),
        }
    }
}

/// Whether what is sent to a URL is hidden from the network: by TLS, or by staying on loopback.
pub fn is_protected(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    };
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback)
}

/// Whether a URL is an HTTP server's address and no more.
pub fn is_origin(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && url.as_str() == url.origin().ascii_serialization() + "/"
}

/// Refuses other sites' requests, and finishes every response.
pub(super) async fn screen(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let is_page = request.uri().path() == "/";
    let mut response = match site.check(request.headers()) {
        Ok(()) => with_json_error(next.run(request).await).await,
        Err(why) => Problem::new(StatusCode::FORBIDDEN, why).into_response(),
    };
    let of_page = if site.terminal_files.is_empty() { PAGE_POLICY } else { TERMINAL_POLICY.as_str() };
    let policy = ("content-security-policy", if is_page { of_page } else { OTHER_POLICY });
    let of_status = match response.status() {
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
        StatusCode::TOO_MANY_REQUESTS => Some((RETRY_AFTER, HeaderValue::from_static("1"))),
        _ => None,
    };
    let fixed = HEADERS
        .into_iter()
        .chain([policy])
        .map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value)));
    response.headers_mut().extend(fixed.chain(of_status));
    response
}

/// The framework says in plain text what it cannot parse.
pub(super) async fn with_json_error(response: Response) -> Response {
    let status = response.status();
    if status.as_u16() < 400 || response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json") {
        return response;
    }
    let text = to_bytes(response.into_body(), 4 << 10).await.ok().filter(|text| !text.is_empty());
    Problem::new(status, text.map_or_else(|| status.to_string(), |text| String::from_utf8_lossy(&text).into_owned()))
        .into_response()
}
