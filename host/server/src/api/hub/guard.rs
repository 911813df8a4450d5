//! What a request passes before one of a hub's handlers sees it.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{RawPathParams, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use skillcell_hub::Viewer;

use super::HubApi;
use crate::api::Problem;
use crate::api::guard::{Access, Needs, bearer, check_role};
use crate::api::rate::Caller;

/// The machine whose token a request carries.
#[derive(Clone)]
pub(in crate::api) struct Dialling(pub(super) String);

pub(in crate::api) async fn admit(
    State((api, access)): State<(Arc<HubApi>, Access)>,
    Extension(peer): Extension<SocketAddr>,
    named: RawPathParams,
    mut request: Request,
    next: Next,
) -> Response {
    let machine = named.iter().next().map(|(_, first)| first.to_owned()).unwrap_or_default();
    let response = match api.check(access.needs, peer, machine, &mut request).await {
        Ok(()) => access.run(request, &api.uploads, next).await.into_response(),
        Err(problem) => problem.into_response(),
    };
    let metrics = &api.hub.metrics;
    metrics.requests.add(1);
    metrics.rate_limited.add((response.status() == StatusCode::TOO_MANY_REQUESTS).into());
    metrics.failures.add(response.status().is_server_error().into());
    response
}

impl HubApi {
    /// Checks the token, the rate and the role, and adds to the request who sent it.
    async fn check(
        &self,
        needs: Needs,
        peer: SocketAddr,
        machine: String,
        request: &mut Request,
    ) -> Result<(), Problem> {
        let (store, token) = (&self.hub.store, bearer(request.headers()).unwrap_or_default().to_owned());
        // A stranger who asks for a route with a token must not use up the share of the page's files and the webhooks.
        let unknown = |advice| {
            self.rates.check(Caller::Unknown(peer.ip())).and(Err(Problem::new(StatusCode::UNAUTHORIZED, advice)))
        };
        match needs {
            // Behind a proxy all come from one address, and a probe that was refused would take the instance out of use.
            Needs::Nothing
                if ["/healthz", "/readyz"].contains(&request.uri().path())
                    || request.uri().path().starts_with("/page/") =>
            {
                Ok(())
            }
            Needs::Nothing | Needs::Signature => self.rates.check(Caller::Stranger(peer.ip())),
            Needs::Machine => {
                let Some(machine) = store.machine_with(&token).await? else {
                    return unknown(
                        "this hub does not know the machine; enrol it again, with `serve --hub URL --code CODE`",
                    );
                };
                self.rates.check(Caller::Device(machine.clone()))?;
                request.extensions_mut().insert(Dialling(machine));
                Ok(())
            }
            Needs::Device | Needs::Role(_) => {
                let Some(visitor) = store.visitor(&token).await? else {
                    return unknown(
                        "send a device's token, as `Authorization: Bearer TOKEN`; signing in or pairing gives one",
                    );
                };
                self.rates.check(Caller::Device(visitor.device.id.clone()))?;
                if let Needs::Role(needed) = needs {
                    let viewer = Viewer { device: visitor.device.id.clone(), machine };
                    // Another person's machine looks the same as one that does not exist.
                    let missing = || Problem::new(StatusCode::NOT_FOUND, "you have no such machine");
                    let role = store.role(&viewer).await?.ok_or_else(missing)?;
                    check_role(role, needed)?;
                    request.extensions_mut().insert(role);
                    request.extensions_mut().insert(viewer);
                }
                request.extensions_mut().insert(visitor);
                Ok(())
            }
        }
    }
}
