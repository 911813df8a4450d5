//! Runs the requests that come over one link through the machine's routes, and hands out their responses in pieces.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, Bytes};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use serde_json::Value;
use skillcell_relay::{Base64, Error, Piece, Request, Response, Result, ToMachine, reply};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::api::routes::MAX_UPLOAD;
use crate::api::site::with_json_error;
use crate::api::{Device, TRANSFERS};

const PIECE_BYTES: usize = 256 << 10;
const MAX_OPEN_BODIES: usize = 64;
/// How long a pull waits for a stream to say something.
const PULL_PATIENCE: Duration = Duration::from_secs(10);
/// An upload or a body that the hub has left for this long is dropped.
const MAX_IDLE: Duration = Duration::from_secs(60);

type Chunks = BoxStream<'static, std::result::Result<Bytes, axum::Error>>;

pub(super) struct Exchanges {
    router: TowerToHyperService<Router>,
    /// The bodies of requests that are yet to come, each with when it last grew.
    uploads: Mutex<HashMap<String, (Instant, Vec<u8>)>>,
    /// The rest of each response that has not ended, with when it was last pulled.
    bodies: Mutex<HashMap<u64, (Instant, Chunks, OwnedSemaphorePermit)>>,
    /// A permit for each such response, also while it is being pulled. So streams never take all of a link's places.
    open: Arc<Semaphore>,
    responses: AtomicU64,
}

impl Exchanges {
    pub(super) fn new(router: Router) -> Self {
        Self {
            router: TowerToHyperService::new(router),
            uploads: Mutex::default(),
            bodies: Mutex::default(),
            open: Arc::new(Semaphore::new(MAX_OPEN_BODIES)),
            responses: AtomicU64::new(0),
        }
    }

    pub(super) async fn answer(self: Arc<Self>, question: ToMachine) -> Result<Value> {
        self.uploads.lock().retain(|_, (used, _)| used.elapsed() < MAX_IDLE);
        self.bodies.lock().retain(|_, (used, ..)| used.elapsed() < MAX_IDLE);
        match question {
            ToMachine::Upload { upload, data } => reply(self.add_to_upload(upload, data.0)?),
            ToMachine::Request(request) => reply(self.respond(request).await?),
            ToMachine::Pull(number) => {
                let (_, chunks, permit) =
                    self.bodies.lock().remove(&number).ok_or_else(|| refused("that response has ended"))?;
                reply(self.next_piece(number, chunks, Some(permit)).await?)
            }
            ToMachine::Close(number) => reply(self.bodies.lock().remove(&number).is_some()),
        }
    }

    fn add_to_upload(&self, name: String, data: Vec<u8>) -> Result<()> {
        let mut uploads = self.uploads.lock();
        let (_, mut bytes) = uploads.remove(&name).unwrap_or((Instant::now(), Vec::new()));
        if uploads.len() >= TRANSFERS || bytes.len() + data.len() > MAX_UPLOAD {
            return Err(refused("it has too many uploads under way, or this one is too large"));
        }
        bytes.extend(data);
        uploads.insert(name, (Instant::now(), bytes));
        Ok(())
    }

    async fn respond(
        &self,
        Request { person, role, method, path, headers, upload, body }: Request,
    ) -> Result<Response> {
        let start =
            upload.map(|name| self.uploads.lock().remove(&name).ok_or_else(|| refused("the upload came too slowly")));
        let bytes = [start.transpose()?.map(|(_, start)| start).unwrap_or_default(), body.0].concat();
        let device = Device { id: String::new(), name: format!("{person:.120}"), paired: String::new() };
        let request = http::Request::builder().method(&*method).uri(path).extension(role).extension(device);
        let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let Ok(response) = self.router.call(request.body(Body::from(bytes)).map_err(refused)?).await;
        let (head, body) = with_json_error(response).await.into_parts();
        let headers =
            head.headers.iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
        let split = |whole: Bytes| {
            stream::iter(
                (0..whole.len())
                    .step_by(PIECE_BYTES)
                    .map(move |at| Ok(whole.slice(at..whole.len().min(at + PIECE_BYTES)))),
            )
        };
        let chunks = body.into_data_stream().map_ok(split).try_flatten().boxed();
        let first = self.next_piece(self.responses.fetch_add(1, Ordering::Relaxed), chunks, None).await?;
        Ok(Response { status: head.status.as_u16(), headers: headers.collect(), first })
    }

    /// Takes the chunks that are ready. For a response that is open already, and so has a `permit`, it waits for one.
    async fn next_piece(&self, number: u64, mut chunks: Chunks, permit: Option<OwnedSemaphorePermit>) -> Result<Piece> {
        let patience = if permit.is_some() { PULL_PATIENCE } else { Duration::ZERO };
        let (mut data, mut next) = (Vec::new(), tokio::time::timeout(patience, chunks.next()).await.ok());
        while let Some(chunk) = next {
            let Some(chunk) = chunk else { return Ok(Piece { data: Base64(data), more: None }) };
            data.extend(chunk.map_err(refused)?);
            next = (data.len() < PIECE_BYTES).then(|| chunks.next().now_or_never()).flatten();
        }
        let permit = permit.or_else(|| self.open.clone().try_acquire_owned().ok());
        let permit = permit.ok_or_else(|| refused("it has too many streams open"))?;
        self.bodies.lock().insert(number, (Instant::now(), chunks, permit));
        Ok(Piece { data: Base64(data), more: Some(number) })
    }
}

fn refused(cause: impl ToString) -> Error {
    Error::Refused(cause.to_string())
}
