//! Streamable HTTP: on loopback only, behind a token, and closed to web pages.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::response::IntoResponse;
use http::StatusCode;
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use sha2::{Digest, Sha256};

use super::Endpoint;
use crate::{Error, Listener, Security};

const PATH: &str = "/mcp";
const NO_TOKEN: &str = "send the server's token, as `Authorization: Bearer TOKEN`\n";
const MAX_BODY_BYTES: usize = 32 << 20;
/// People leave a client open all day, and it cannot always start a new session by itself.
const IDLE_SESSION: Duration = Duration::from_secs(24 * 3600);

/// Takes `address`, which must be on loopback. Port 0 is any that is free.
pub async fn listen(address: SocketAddr) -> Result<Listener, Error> {
    if !address.ip().is_loopback() {
        let advice = format!("use 127.0.0.1:{}, and a tunnel to reach it from elsewhere", address.port());
        return Err(Error(format!("{address} is not on loopback; {advice}")));
    }
    Listener::bind(address, Security::Loopback).await
}

/// Where a client finds a server that listens on `address`.
pub fn url_at(address: SocketAddr) -> String {
    format!("http://{address}{PATH}")
}

impl Endpoint {
    /// Serves each client that has `token`, until it is told to stop.
    pub async fn serve_http(self, listener: Listener, token: &str) {
        let hosts = [listener.address.to_string(), format!("localhost:{}", listener.address.port())];
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(hosts.iter().map(|host| format!("http://{host}")))
            .with_allowed_hosts(hosts)
            .with_max_request_body_bytes(MAX_BODY_BYTES)
            .with_cancellation_token(self.0.shared.stop.child_token());
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        let server = self.clone();
        let service = Arc::new(StreamableHttpService::new(move || Ok(server.clone()), Arc::new(sessions), config));
        // Compared as digests, so that the time that it takes says nothing of the token.
        let expected: [u8; 32] = Sha256::digest(token).into();
        let respond = async move |request: Request| {
            let given = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
            let has_token = given.is_some_and(|(scheme, token)| {
                scheme.eq_ignore_ascii_case("bearer") && Sha256::digest(token.trim())[..] == expected
            });
            match (request.uri().path().trim_end_matches('/') == PATH, has_token) {
                (true, true) => service.handle(request).await.into_response(),
                (true, false) => (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], NO_TOKEN).into_response(),
                (false, _) => (StatusCode::NOT_FOUND, "the server is at /mcp\n").into_response(),
            }
        };
        listener
            .serve(Router::new().fallback(respond), crate::listener::MAX_CONNECTIONS, self.0.shared.stop.clone())
            .await;
        self.wind_down().await;
    }
}
