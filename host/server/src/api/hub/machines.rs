//! The routes by which a machine enrols and connects, and by which its owner shares and removes it.

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, UPGRADE};
use http::{HeaderMap, StatusCode};
use hyper_util::rt::TokioIo;
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillcell_hub::{CODE_LIFE, Machine, Purpose, Share, Viewer, Visitor};
use skillcell_relay::{Enrolled, Enrolling, Role, VERSION, VERSION_HEADER, accept_key};

use super::Shared;
use super::guard::Dialling;
use super::people::no_such_person;
use crate::api::Problem;
use crate::api::openapi::{Done, Output};

#[derive(Serialize, JsonSchema)]
pub(in crate::api) struct EnrolmentCode {
    /// For `skillcell serve --hub URL --code CODE`. It works once.
    code: String,
    /// How long it holds.
    seconds: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::api) struct Sharing {
    /// The person's id.
    person: String,
    /// `watch` or `approve`. Without one, the share ends.
    role: Option<Role>,
}

/// The response with which a connection becomes a WebSocket. It holds the key that accepts the handshake.
pub(in crate::api) struct Switching(String);

pub(in crate::api) async fn new_code(
    State(api): Shared,
    Extension(visitor): Extension<Visitor>,
) -> Result<Json<EnrolmentCode>, Problem> {
    let code = api.hub.store.new_code(Purpose::Enrol, &visitor.person.id).await?;
    Ok(Json(EnrolmentCode { code, seconds: CODE_LIFE.as_secs() }))
}

pub(in crate::api) async fn enrol(
    State(api): Shared,
    headers: HeaderMap,
    Json(enrolling): Json<Enrolling>,
) -> Result<Json<Enrolled>, Problem> {
    check_version(&headers)?;
    let advice = "that code is wrong, used or too old, or is for pairing; the hub's page and `skillcell hub enrol` show a new one";
    api.hub.store.enrol(&enrolling).await?.map(Json).ok_or_else(|| Problem::new(StatusCode::FORBIDDEN, advice))
}

pub(in crate::api) async fn link(
    State(api): Shared,
    Extension(Dialling(machine)): Extension<Dialling>,
    request: Request,
) -> Result<Switching, Problem> {
    check_version(request.headers())?;
    let advice = "that is no WebSocket handshake; a proxy before the hub must pass the Upgrade header on";
    let key = request.headers().get(SEC_WEBSOCKET_KEY).filter(|_| request.headers().contains_key(UPGRADE));
    let accepted = accept_key(key.ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, advice))?.as_bytes());
    tokio::spawn(async move {
        if let Ok(stream) = hyper::upgrade::on(request).await {
            api.hub.clone().serve_link(machine, TokioIo::new(stream)).await;
        }
    });
    Ok(Switching(accepted))
}

fn check_version(headers: &HeaderMap) -> Result<(), Problem> {
    let given: u32 = headers.get(VERSION_HEADER).and_then(|value| value.to_str().ok()?.parse().ok()).unwrap_or(0);
    let (older, release) = (if given < VERSION { "the machine" } else { "the hub" }, env!("CARGO_PKG_VERSION"));
    (given == VERSION).then_some(()).ok_or_else(|| {
        let cause = format!(
            "the machine speaks version {given} of the relay protocol, and the hub (Skillcell {release}) version {VERSION}; upgrade {older}"
        );
        Problem::new(StatusCode::UPGRADE_REQUIRED, cause)
    })
}

pub(in crate::api) async fn list(
    State(api): Shared,
    Extension(visitor): Extension<Visitor>,
) -> Result<Json<Vec<Machine>>, Problem> {
    Ok(Json(api.hub.store.machines(&visitor.person.id).await?))
}

pub(in crate::api) async fn remove(State(api): Shared, Extension(viewer): Extension<Viewer>) -> Result<Done, Problem> {
    Ok(api.hub.store.remove_machine(&viewer.machine).await.map(|()| Done)?)
}

pub(in crate::api) async fn delete_history(
    State(api): Shared,
    Extension(viewer): Extension<Viewer>,
) -> Result<Done, Problem> {
    Ok(api.hub.store.delete_history(&viewer.machine).await.map(|()| Done)?)
}

pub(in crate::api) async fn shares(
    State(api): Shared,
    Extension(viewer): Extension<Viewer>,
) -> Result<Json<Vec<Share>>, Problem> {
    Ok(Json(api.hub.store.shares(&viewer.machine).await?))
}

pub(in crate::api) async fn share(
    State(api): Shared,
    Extension(Viewer { machine, .. }): Extension<Viewer>,
    Json(Sharing { person, role }): Json<Sharing>,
) -> Result<Done, Problem> {
    let is_known = match role {
        Some(role) => api.hub.store.share(&machine, person.trim(), role).await?,
        None => api.hub.store.unshare(&machine, person.trim()).await?,
    };
    is_known.then_some(Done).ok_or_else(no_such_person)
}

impl IntoResponse for Switching {
    fn into_response(self) -> Response {
        let headers = [(CONNECTION, "upgrade"), (UPGRADE, "websocket"), (SEC_WEBSOCKET_ACCEPT, &self.0)];
        (StatusCode::SWITCHING_PROTOCOLS, headers, Body::empty()).into_response()
    }
}

impl Output for Switching {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"101": {"description": "The connection is a WebSocket from here on."}})
    }
}
