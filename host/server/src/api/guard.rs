//! What every request passes before a handler sees it, and what every response carries.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use url::{Host, Url};

use super::rate::Caller;
use super::{Api, Problem, Shared};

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

/// A route that takes more has to wait its turn.
pub(super) const MAX_USUAL_BODY: usize = 1 << 20;

/// Who may use a route, and with how large a body.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) needs_token: bool,
    pub(super) body_bytes: usize,
}

/// Refuses other sites' requests, and finishes every response.
pub(super) async fn screen(State(api): Shared, request: Request, next: Next) -> Response {
    let is_page = request.uri().path() == "/";
    let mut response = match api.check_site(request.headers()) {
        Ok(()) => with_json_error(next.run(request).await).await,
        Err(why) => Problem::new(StatusCode::FORBIDDEN, why).into_response(),
    };
    let of_page = if api.terminals.settings.enabled { TERMINAL_POLICY.as_str() } else { PAGE_POLICY };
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

/// Checks the token and the rate, and only then reads the body.
pub(super) async fn admit(
    State((api, access)): State<(Arc<Api>, Access)>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (mut head, body) = request.into_parts();
    let given = head.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let token = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    let device = token.map(|token| api.devices.owner(token)).transpose()?.flatten();
    // Behind a proxy all come from one address, so strangers must not use up a device's share.
    if !api.rates.allow(device.as_ref().map_or(Caller::Stranger(peer.ip()), |device| Caller::Device(device.id.clone())))
    {
        return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "too many requests; wait a second"));
    }
    let patience = Duration::from_secs(if device.is_some() { 300 } else { 15 });
    match device {
        Some(device) => drop(head.extensions.insert(device)),
        None if access.needs_token => {
            let advice = "send a paired device's token, as `Authorization: Bearer TOKEN`; `skillcell pair` pairs one";
            return Err(Problem::new(StatusCode::UNAUTHORIZED, advice));
        }
        None => {}
    }
    let _turn = if access.body_bytes > MAX_USUAL_BODY { api.uploads.acquire().await.ok() } else { None };
    let bytes = tokio::time::timeout(patience, to_bytes(body, access.body_bytes))
        .await
        .map_err(|_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly"))?
        .map_err(|_| {
            let limit = skillcell_format::Size(access.body_bytes as u64);
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {limit}, or was cut short"))
        })?;
    Ok(next.run(Request::from_parts(head, Body::from(bytes))).await)
}

impl Api {
    /// A page of another site can reach this port from the user's browser, under its own name too if it rebinds that.
    fn check_site(&self, headers: &HeaderMap) -> Result<(), String> {
        let text = |name| headers.get(name).map(|value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()));
        let host = text(HOST).unwrap_or_default().to_lowercase();
        let is_own = |url: Url| match url.host() {
            Some(Host::Domain(name)) => {
                name == "localhost" || self.own.urls.iter().any(|own| own.host_str() == Some(name))
            }
            address => address.is_some(),
        };
        if !Url::parse(&format!("http://{host}")).is_ok_and(is_own) {
            return Err(format!(
                "this server is not `{host:.100}`; if that is its name, start it with --url https://{host:.100}"
            ));
        }
        let is_own = |origin: &str| {
            ["http", "https"].iter().any(|scheme| origin == format!("{scheme}://{host}"))
                || self.own.urls.iter().any(|own| origin == own.origin().ascii_serialization())
        };
        match text(ORIGIN).filter(|origin| !is_own(origin)) {
            Some(origin) => Err(format!(
                "requests from `{origin:.100}` are refused; if that is this server's name, give it with --url"
            )),
            None => Ok(()),
        }
    }
}

/// The framework says in plain text what it cannot parse.
async fn with_json_error(response: Response) -> Response {
    let status = response.status();
    if status.as_u16() < 400 || response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json") {
        return response;
    }
    let text = to_bytes(response.into_body(), 4 << 10).await.ok().filter(|text| !text.is_empty());
    Problem::new(status, text.map_or_else(|| status.to_string(), |text| String::from_utf8_lossy(&text).into_owned()))
        .into_response()
}
