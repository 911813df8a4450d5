//! The routes of pairing and of devices, and what a device is told of the server.

use std::path::PathBuf;

use axum::extract::{Path, State};
use axum::{Extension, Json};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_broker::Profile;
use skillcell_policy::Mode;

use super::openapi::Done;
use super::{Device, Problem, Shared, blocking};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Pairing {
    /// As `skillcell pair` or `skillcell hub pair` shows it.
    pub(super) code: String,
    /// What the device is listed as.
    pub(super) name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Paired {
    pub(super) device: Device,
    /// To be sent as `Authorization: Bearer TOKEN`. It is shown only this once.
    pub(super) token: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct About {
    /// The version of Skillcell.
    version: &'static str,
    /// The device that asks.
    device: Device,
    /// That of new sessions, if one is set.
    model: Option<String>,
    /// The mode of a task that names none.
    mode: Mode,
    /// The widest mode that a request may name.
    max_mode: Mode,
    /// Whether the machine is in a pool.
    has_pool: bool,
    /// A task may be started in each of these, or in a folder below. The first is the default.
    workspaces: Vec<PathBuf>,
    /// The other agents that are installed, and can do a session's tasks.
    agents: Vec<String>,
    /// Whether a terminal may be opened.
    has_terminal: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Health {
    /// Always `ok`.
    status: &'static str,
}

pub(super) async fn health() -> Json<Health> {
    Json(Health { status: "ok" })
}

pub(super) async fn pair(
    State(api): Shared,
    Json(Pairing { code, name }): Json<Pairing>,
) -> Result<Json<Paired>, Problem> {
    let name = name.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| "unnamed".to_owned());
    let (device, token) = blocking(|| Ok(api.devices.pair(&code, &name)?))?.ok_or_else(|| {
        Problem::new(StatusCode::FORBIDDEN, "that code is wrong, used or too old; `skillcell pair` shows a new one")
    })?;
    Ok(Json(Paired { device, token }))
}

pub(super) async fn about(State(api): Shared, Extension(device): Extension<Device>) -> Json<About> {
    let broker = &api.sessions.setup.broker;
    let profiles = broker.agent_profiles().into_iter().flatten();
    let is_ready = |(_, profile): &(_, Profile)| !profile.acp.is_empty() && broker.check_agent(profile).is_ok();
    Json(About {
        agents: tokio::task::block_in_place(|| profiles.filter(is_ready).map(|(name, _)| name.to_string()).collect()),
        has_terminal: api.terminals.settings.enabled,
        version: env!("CARGO_PKG_VERSION"),
        device,
        model: api.sessions.model(None).ok().map(|model| model.name().to_owned()),
        mode: api.default_mode(),
        max_mode: api.cap.as_ref().map_or(Mode::Full, |cap| cap.mode),
        has_pool: api.pool.is_some(),
        workspaces: api.workspaces.clone(),
    })
}

pub(super) async fn devices(State(api): Shared) -> Result<Json<Vec<Device>>, Problem> {
    Ok(Json(api.devices.list()?))
}

pub(super) async fn revoke(State(api): Shared, Path(id): Path<String>) -> Result<Done, Problem> {
    let was_there = blocking(|| Ok(api.devices.revoke(&id)?))?;
    was_there.then_some(Done).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, format!("there is no device `{id}`")))
}
