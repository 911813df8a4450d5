//! The routes of sessions that a hub can answer from its own copies, also while their machine is offline.

use axum::extract::{Path, Query, Request, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures::{StreamExt, TryStreamExt, stream};
use http::StatusCode;
use serde_json::Value;
use skillcell_hub::{StoredSession, Viewer};
use tokio_util::sync::CancellationToken;

use super::relay::pass_on;
use super::{HubApi, Shared};
use crate::api::Problem;
use crate::api::records::Newest;
use crate::api::stream::{Position, as_events};

pub(in crate::api) async fn list(
    State(api): Shared,
    Extension(viewer): Extension<Viewer>,
    Query(newest): Query<Newest>,
    request: Request,
) -> Result<Response, Problem> {
    if api.is_online(&viewer).await? {
        return pass_on(State(api), request).await;
    }
    let stored = api.hub.store.sessions(&viewer.machine, newest.limit()).await?;
    Ok(Json(Vec::from_iter(stored.into_iter().map(|session| as_offline(session.info)))).into_response())
}

pub(in crate::api) async fn get(
    State(api): Shared,
    Extension(viewer): Extension<Viewer>,
    Path((_, id)): Path<(String, String)>,
    request: Request,
) -> Result<Response, Problem> {
    match (api.hub.store.session(&viewer.machine, &id).await?, api.is_online(&viewer).await?) {
        (Some(StoredSession { info, .. }), false) => Ok(Json(as_offline(info)).into_response()),
        (Some(StoredSession { info, is_pooled: true, .. }), true) => Ok(Json(info).into_response()),
        (None, false) => Err(not_kept(&id)),
        _ => pass_on(State(api), request).await,
    }
}

pub(in crate::api) async fn events(
    State(api): Shared,
    Extension(viewer): Extension<Viewer>,
    Path((_, id)): Path<(String, String)>,
    Query(position): Query<Position>,
    request: Request,
) -> Result<Response, Problem> {
    let no_number = || Problem::new(StatusCode::BAD_REQUEST, "Last-Event-ID must be an event's number");
    let after = position.after(request.headers()).ok_or_else(no_number)?;
    let stored = api.hub.store.session(&viewer.machine, &id).await?;
    // The machine's own log may be a moment ahead of the copy, and also has the sessions that the hub no longer keeps.
    let is_enough =
        |it: &StoredSession| it.is_pooled || (position.follows() && it.info["events"].as_u64() >= Some(after));
    if !stored.as_ref().is_some_and(is_enough) && api.is_online(&viewer).await? {
        return pass_on(State(api), request).await;
    }
    let feed = api.hub.feed(viewer.clone(), stored.ok_or_else(|| not_kept(&id))?.key, after, position.follows());
    // After an error the body is cut off, so that no client takes a part of the events for all of them.
    let pages = stream::try_unfold(feed, async |mut feed| feed.next().await.map(|page| page.map(|page| (page, feed))));
    let lines = pages.map_ok(|page| stream::iter(page).map(Ok::<_, skillcell_hub::Error>)).try_flatten();
    let stop = if position.follows() { api.stop.clone() } else { CancellationToken::new() };
    Ok(as_events(api.counted(&viewer.device, lines.take_until(stop.cancelled_owned()))?))
}

impl HubApi {
    async fn is_online(&self, viewer: &Viewer) -> Result<bool, Problem> {
        Ok(self.hub.store.holder(&viewer.machine).await?.is_some())
    }
}

/// Whether a session still runs cannot be known while its machine is away.
fn as_offline(mut info: Value) -> Value {
    if info["state"] == "running" {
        info["state"] = "offline".into();
    }
    info
}

fn not_kept(id: &str) -> Problem {
    Problem::new(
        StatusCode::NOT_FOUND,
        format!("the machine is offline, and the hub has no copy of the session `{id}`"),
    )
}
