//! Streamable HTTP: on loopback only, behind a token, and closed to web pages.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use super::Server;
use crate::Error;

const PATH: &str = "/mcp";
const MAX_BODY_BYTES: usize = 32 << 20;
/// People leave a client open all day, and it cannot always start a new session by itself.
const IDLE_SESSION: Duration = Duration::from_secs(24 * 3600);

type Service = StreamableHttpService<Server, LocalSessionManager>;

/// A port on loopback.
pub struct Listener(TcpListener, SocketAddr);

/// Text that cannot be guessed.
pub fn new_token() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

impl Listener {
    /// Takes `address`, which must be on loopback. Port 0 is any that is free.
    pub async fn bind(address: SocketAddr) -> Result<Self, Error> {
        if !address.ip().is_loopback() {
            return Err(Error(format!(
                "{address} is not on loopback; use 127.0.0.1:{}, and a tunnel to reach it from elsewhere",
                address.port()
            )));
        }
        let bound = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
        bound
            .map(|(address, listener)| Self(listener, address))
            .map_err(|error| Error(format!("cannot listen on {address}: {error}")))
    }

    /// Where a client finds a server that listens on `address`.
    pub fn url_at(address: SocketAddr) -> String {
        format!("http://{address}{PATH}")
    }

    /// Where a client finds this one.
    pub fn url(&self) -> String {
        Self::url_at(self.1)
    }
}

impl Server {
    /// Serves each client that has `token`, until it is told to stop.
    pub async fn serve_http(self, Listener(listener, address): Listener, token: &str) {
        let hosts = [address.to_string(), format!("localhost:{}", address.port())];
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(hosts.iter().map(|host| format!("http://{host}")))
            .with_allowed_hosts(hosts)
            .with_max_request_body_bytes(MAX_BODY_BYTES)
            .with_cancellation_token(self.0.stop.child_token());
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        let server = self.clone();
        let service = Arc::new(Service::new(move || Ok(server.clone()), Arc::new(sessions), config));
        // Compared as digests, so that the time that it takes says nothing of the token.
        let expected: [u8; 32] = Sha256::digest(token).into();

        while let Some(accepted) = self.0.stop.run_until_cancelled(listener.accept()).await {
            let Ok((stream, _)) = accepted else {
                // Out of descriptors, most likely.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            stream.set_nodelay(true).ok();
            let service = service.clone();
            let answer = hyper::service::service_fn(move |request| respond(service.clone(), expected, request));
            tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), answer));
        }
        self.wind_down().await;
    }
}

async fn respond(
    service: Arc<Service>,
    expected: [u8; 32],
    request: Request<Incoming>,
) -> Result<Response<BoxBody<Bytes, Infallible>>, Infallible> {
    let given = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let has_token = given.is_some_and(|(scheme, token)| {
        scheme.eq_ignore_ascii_case("bearer") && Sha256::digest(token.trim())[..] == expected
    });
    let (status, text) = match (request.uri().path().trim_end_matches('/') == PATH, has_token) {
        (true, true) => return Ok(service.handle(request).await),
        (true, false) => (StatusCode::UNAUTHORIZED, "send the server's token, as `Authorization: Bearer TOKEN`\n"),
        (false, _) => (StatusCode::NOT_FOUND, "the server is at /mcp\n"),
    };
    let mut response = Response::new(Full::from(text).boxed());
    *response.status_mut() = status;
    response
        .headers_mut()
        .extend((status == StatusCode::UNAUTHORIZED).then(|| (WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))));
    Ok(response)
}
