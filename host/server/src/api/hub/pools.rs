//! The routes of pools: their members, and their webhooks.

use axum::body::to_bytes;
use axum::extract::{Path, Request, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::StatusCode;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::Value;
use skillcell_hub::{Pool, Visitor};

use super::people::no_such_person;
use super::{HubApi, Shared};
use crate::api::Problem;
use crate::api::openapi::{Done, Output};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::api) struct Joining {
    /// The person's id.
    person: String,
    /// With `false`, the person's machines leave the pool.
    is_member: bool,
}

/// A machine's response to a webhook.
pub(in crate::api) struct Delivered(Response);

impl HubApi {
    async fn check_pool_owner(&self, Visitor { person, .. }: &Visitor, pool: &str) -> Result<(), Problem> {
        match self.hub.store.pools(&person.id).await?.into_iter().find(|own| own.id == pool) {
            Some(Pool { is_own: true, .. }) => Ok(()),
            Some(_) => Err(Problem::new(StatusCode::FORBIDDEN, "only the pool's owner may do that")),
            None => Err(Problem::new(StatusCode::NOT_FOUND, "you have no such pool")),
        }
    }
}

pub(in crate::api) async fn list(
    State(api): Shared,
    Extension(visitor): Extension<Visitor>,
) -> Result<Json<Vec<Pool>>, Problem> {
    Ok(Json(api.hub.store.pools(&visitor.person.id).await?))
}

pub(in crate::api) async fn remove(
    State(api): Shared,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
) -> Result<Done, Problem> {
    api.check_pool_owner(&visitor, &id).await?;
    Ok(api.hub.store.remove_pool(&id).await.map(|()| Done)?)
}

pub(in crate::api) async fn set_member(
    State(api): Shared,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
    Json(Joining { person, is_member }): Json<Joining>,
) -> Result<Done, Problem> {
    api.check_pool_owner(&visitor, &id).await?;
    let is_known = match is_member {
        true => api.hub.store.add_member(&id, person.trim()).await?,
        false => api.hub.store.remove_member(&id, person.trim()).await?,
    };
    is_known.then_some(Done).ok_or_else(no_such_person)
}

/// The hub has no webhook's secret, so a machine checks the signature. An event that arrives twice counts once.
pub(in crate::api) async fn hook(
    State(api): Shared,
    Path((pool, _)): Path<(String, String)>,
    request: Request,
) -> Result<Delivered, Problem> {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let mut outcome = Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "no pool with that ID has a machine online"));
    for machine in api.hub.store.online_in(&pool).await? {
        outcome = api.exchange(&machine, &head, &body).await;
        if outcome.as_ref().is_ok_and(|response| response.status().is_success()) {
            break;
        }
    }
    outcome.map(Delivered)
}

impl IntoResponse for Delivered {
    fn into_response(self) -> Response {
        self.0
    }
}

impl Output for Delivered {
    fn describe(schemas: &mut SchemaGenerator) -> Value {
        Done::describe(schemas)
    }
}
