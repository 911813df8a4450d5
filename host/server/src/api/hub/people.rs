//! The routes of pairing with a hub, of signing in, and of a person's devices.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_hub::{Person, Visitor};

use super::oidc::{Departure, Identity};
use super::{HubApi, Provider, Shared};
use crate::api::access::{Paired, Pairing};
use crate::api::openapi::Done;
use crate::api::{Device, Problem};

#[derive(Serialize, JsonSchema)]
pub(in crate::api) struct Me {
    person: Person,
    device: Device,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::api) struct Arrival {
    /// The `code` with which the provider sent the browser back.
    code: String,
    /// The `verifier` that came with the sign-in's URL.
    verifier: String,
    /// What the device is listed as.
    name: Option<String>,
}

impl From<skillcell_hub::Device> for Device {
    fn from(skillcell_hub::Device { id, name, paired }: skillcell_hub::Device) -> Self {
        Self { id, name, paired }
    }
}

impl HubApi {
    fn provider(&self) -> Result<&Provider, Problem> {
        let advice = "this hub has no sign-in; `skillcell hub pair` shows a pairing code";
        self.provider.as_ref().ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, advice))
    }
}

pub(in crate::api) async fn pair(
    State(api): Shared,
    Json(Pairing { code, name }): Json<Pairing>,
) -> Result<Json<Paired>, Problem> {
    let (device, token) = api.hub.store.pair(&code, &name.unwrap_or_default()).await?.ok_or_else(|| {
        Problem::new(StatusCode::FORBIDDEN, "that code is wrong, used or too old; `skillcell hub pair` shows a new one")
    })?;
    Ok(Json(Paired { device: device.into(), token }))
}

pub(in crate::api) async fn begin_sign_in(State(api): Shared) -> Result<Json<Departure>, Problem> {
    api.provider()?.depart().await.map(Json)
}

pub(in crate::api) async fn finish_sign_in(
    State(api): Shared,
    Json(arrival): Json<Arrival>,
) -> Result<Json<Paired>, Problem> {
    let Identity { subject, email } = api.provider()?.identify(&arrival.code, &arrival.verifier).await?;
    let (device, token) = api.hub.store.sign_in(&subject, &email, &arrival.name.unwrap_or_default()).await?;
    Ok(Json(Paired { device: device.into(), token }))
}

pub(in crate::api) async fn me(Extension(Visitor { person, device }): Extension<Visitor>) -> Json<Me> {
    Json(Me { person, device: device.into() })
}

pub(in crate::api) async fn devices(
    State(api): Shared,
    Extension(visitor): Extension<Visitor>,
) -> Result<Json<Vec<Device>>, Problem> {
    Ok(Json(api.hub.store.devices(&visitor.person.id).await?.into_iter().map(Device::from).collect()))
}

pub(in crate::api) async fn revoke(
    State(api): Shared,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
) -> Result<Done, Problem> {
    let was_there = api.hub.store.revoke(&visitor.person.id, &id).await?;
    was_there.then_some(Done).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, format!("there is no device `{id}`")))
}

pub(super) fn no_such_person() -> Problem {
    Problem::new(
        StatusCode::NOT_FOUND,
        "no other person here has that id; each sees their own under Machines on the page",
    )
}
