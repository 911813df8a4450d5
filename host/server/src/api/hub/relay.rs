//! Passes a request on to its machine, and the response back.
//!
//! A machine is another person's, perhaps. So its response gets none but a few known headers, and can never be a page.

use std::io;
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::response::Response;
use futures::{StreamExt, stream};
use http::request::Parts;
use http::{HeaderValue, StatusCode};
use skillcell_hub::{Viewer, Visitor};
use skillcell_relay::{self as relay, Base64, Piece, Role, ToMachine};

use super::{HubApi, Shared};
use crate::api::Problem;
use crate::api::openapi::{BYTES, JSON};
use crate::api::stream::MEDIA_TYPE;

const UPLOAD_PIECE_BYTES: usize = 1 << 20;
const REQUEST_HEADERS: [&str; 4] = ["content-type", "last-event-id", "x-hub-signature-256", "x-github-event"];
const RESPONSE_HEADERS: [&str; 3] = ["content-disposition", "content-length", "x-accel-buffering"];

pub(in crate::api) async fn pass_on(State(api): Shared, request: Request) -> Result<Response, Problem> {
    let (head, body) = request.into_parts();
    // The guard has read the body, and held it to its route's limit.
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let named = head.uri.path().split('/').nth(2).unwrap_or_default();
    api.exchange(head.extensions.get::<Viewer>().map_or(named, |viewer| &viewer.machine), &head, &body).await
}

impl HubApi {
    /// Has `machine` answer a request whose path starts with `/machines/ID` or `/pools/ID`.
    pub(super) async fn exchange(
        self: &Arc<Self>,
        machine: &str,
        head: &Parts,
        body: &[u8],
    ) -> Result<Response, Problem> {
        let (start, end) = body.split_at(body.len().saturating_sub(UPLOAD_PIECE_BYTES));
        let upload = (!start.is_empty()).then(skillcell_ambient::new_id);
        for (upload, piece) in upload.iter().cycle().zip(start.chunks(UPLOAD_PIECE_BYTES)) {
            self.hub
                .ask::<()>(machine, &ToMachine::Upload { upload: upload.clone(), data: Base64(piece.to_vec()) })
                .await?;
        }
        let header = |name: &&str| Some((name.to_string(), head.headers.get(*name)?.to_str().ok()?.to_owned()));
        let whole_path = head.uri.path_and_query().map_or("", |path| path.as_str());
        let (visitor, viewer) = (head.extensions.get::<Visitor>(), head.extensions.get::<Viewer>());
        let request = relay::Request {
            person: visitor
                .map(|Visitor { person, .. }| format!("{} ({})", person.name, person.id))
                .unwrap_or_default(),
            role: head.extensions.get().copied().unwrap_or(Role::Watch),
            method: head.method.to_string(),
            path: format!("/{}", whole_path.splitn(4, '/').nth(3).unwrap_or_default()),
            headers: REQUEST_HEADERS.iter().filter_map(header).collect(),
            body: Base64(end.to_vec()),
            upload,
        };
        let relay::Response { status, headers, first } = self.hub.ask(machine, &ToMachine::Request(request)).await?;
        let given = |name: &str| headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str());
        let media_type = [JSON, MEDIA_TYPE].into_iter().find(|own| given("content-type") == Some(own)).unwrap_or(BYTES);
        let body = match (first.more, viewer) {
            (Some(number), Some(viewer)) => {
                let rest = Rest {
                    api: self.clone(),
                    viewer: viewer.clone(),
                    more: Some(number),
                    is_stream: media_type == MEDIA_TYPE,
                };
                let pieces = stream::once(async { Ok(first.data.0) }).chain(stream::try_unfold(rest, Rest::next));
                Body::from_stream(self.counted(&viewer.device, pieces)?)
            }
            _ => Body::from(first.data.0),
        };
        let mut response = Response::new(body);
        // A page that is told 401 forgets its token.
        let is_fit =
            |status: &StatusCode| status.as_u16() >= 200 && (*status != StatusCode::UNAUTHORIZED || visitor.is_none());
        *response.status_mut() = StatusCode::from_u16(status).ok().filter(is_fit).unwrap_or(StatusCode::BAD_GATEWAY);
        response.headers_mut().insert("content-type", HeaderValue::from_static(media_type));
        for name in RESPONSE_HEADERS.into_iter().filter(|_| media_type != JSON) {
            given(name).and_then(|value| value.parse().ok()).map(|value| response.headers_mut().insert(name, value));
        }
        Ok(response)
    }
}

/// The pieces of a response that are still on its machine.
struct Rest {
    api: Arc<HubApi>,
    viewer: Viewer,
    more: Option<u64>,
    /// A stream of events has no end to wait for, so it is cut off when the instance stops.
    is_stream: bool,
}

impl Rest {
    async fn next(mut self) -> io::Result<Option<(Vec<u8>, Self)>> {
        let Some(number) = self.more else { return Ok(None) };
        let hub = &self.api.hub;
        let pull = ToMachine::Pull(number);
        let Piece { data, more } = tokio::select! {
            piece = hub.ask(&self.viewer.machine, &pull) => piece.map_err(io::Error::other)?,
            () = self.api.stop.cancelled(), if self.is_stream => return Err(io::ErrorKind::ConnectionAborted.into()),
        };
        // The device may have been revoked, or the share ended, while the pull waited.
        hub.store.role(&self.viewer).await.map_err(io::Error::other)?.ok_or(io::ErrorKind::PermissionDenied)?;
        self.more = more.map(|_| number);
        Ok(Some((data.0, self)))
    }
}

impl Drop for Rest {
    fn drop(&mut self) {
        if let Some(number) = self.more {
            let (hub, machine) = (self.api.hub.clone(), std::mem::take(&mut self.viewer.machine));
            tokio::spawn(async move { hub.ask::<bool>(&machine, &ToMachine::Close(number)).await.ok() });
        }
    }
}
