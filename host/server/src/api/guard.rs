//! What a request passes before one of a machine's handlers sees it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use http::header::AUTHORIZATION;
use http::{HeaderMap, StatusCode};
use skillcell_relay::Role;
use tokio::sync::Semaphore;

use super::rate::Caller;
use super::{Api, Problem};

/// A route that takes more has to wait its turn.
pub(super) const MAX_USUAL_BODY: usize = 1 << 20;

/// Who may use a route, and with how large a body.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) needs: Needs,
    pub(super) body_bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needs {
    Nothing,
    /// No token, since the route checks a webhook's signature. A hub passes it on to a machine.
    Signature,
    /// A device's token. The route is about the server that gave the token, so a hub never passes it on.
    Device,
    /// A device's token. At a hub, its person must also have this role on the machine that the path names.
    Role(Role),
    /// A machine's token.
    Machine,
}

impl Access {
    pub(super) fn needs_token(self) -> bool {
        !matches!(self.needs, Needs::Nothing | Needs::Signature)
    }

    /// Reads a request's body, up to the route's limit.
    pub(super) async fn run(self, request: Request, uploads: &Semaphore, next: Next) -> Result<Response, Problem> {
        let ((head, body), patience) =
            (request.into_parts(), Duration::from_secs(if self.needs_token() { 300 } else { 15 }));
        let _turn = if self.body_bytes > MAX_USUAL_BODY { uploads.acquire().await.ok() } else { None };
        let bytes = tokio::time::timeout(patience, to_bytes(body, self.body_bytes))
            .await
            .map_err(|_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly"))?
            .map_err(|_| {
                let limit = skillcell_format::Size(self.body_bytes as u64);
                Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {limit}, or was cut short"))
            })?;
        Ok(next.run(Request::from_parts(head, Body::from(bytes))).await)
    }
}

/// The token that a request carries.
pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim())
}

/// For a request to the machine's own port: checks the token and the rate, and only then reads the body.
pub(super) async fn admit(
    State((api, access)): State<(Arc<Api>, Access)>,
    Extension(peer): Extension<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let device = bearer(request.headers()).map(|token| api.devices.owner(token)).transpose()?.flatten();
    // Behind a proxy all come from one address, so strangers must not use up a device's share.
    api.rates.check(device.as_ref().map_or(Caller::Stranger(peer.ip()), |device| Caller::Device(device.id.clone())))?;
    match device {
        Some(device) => drop(request.extensions_mut().insert(device)),
        None if access.needs_token() => {
            let advice = "send a paired device's token, as `Authorization: Bearer TOKEN`; `skillcell pair` pairs one";
            return Err(Problem::new(StatusCode::UNAUTHORIZED, advice));
        }
        None => {}
    }
    access.run(request, &api.uploads, next).await
}

/// For a request that came through the hub, which says what role its sender has.
pub(super) async fn admit_relayed(
    State((api, access)): State<(Arc<Api>, Access)>,
    Extension(role): Extension<Role>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    match access.needs {
        Needs::Role(needed) => check_role(role, needed)?,
        Needs::Signature => {}
        _ => return Err(Problem::new(StatusCode::FORBIDDEN, "that route cannot be used through a hub")),
    }
    access.run(request, &api.uploads, next).await
}

pub(super) fn check_role(role: Role, needed: Role) -> Result<(), Problem> {
    let who = if needed == Role::Own {
        "the machine's owner"
    } else {
        "somebody whom the machine is shared with for approving"
    };
    (role >= needed).then_some(()).ok_or_else(|| Problem::new(StatusCode::FORBIDDEN, format!("only {who} may do that")))
}
