//! Carries MCP's requests to a remote server through the egress of the call that is open.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use futures::stream::{BoxStream, StreamExt, TryStreamExt};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};
use skillcell_egress::{Body, Error, Reply, RequestHook};
use skillcell_engine::{Failure, Watch};
use skillcell_policy::{Denial, Effect};
use sse_stream::{Sse, SseStream};
use url::Url;

use crate::guard::Traffic;

const SESSION_HEADER: &str = "mcp-session-id";

type HttpError = StreamableHttpError<io::Error>;

/// The way to one remote server. Nothing is sent while no call is open.
#[derive(Clone)]
pub struct Remote {
    pub(crate) url: Url,
    pub(crate) traffic: Arc<Traffic>,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    call: Mutex<Option<Arc<Watch>>>,
    failure: Mutex<Option<Failure>>,
    is_unauthorised: AtomicBool,
}

/// The caller has put the tool's call to the hook as a whole, so the protocol's single requests are not shown to it.
struct AlreadyAllowed;

#[async_trait::async_trait]
impl RequestHook for AlreadyAllowed {
    async fn before(&self, _: &Effect, _: &[(String, String)], _: &[u8]) -> Result<Option<Reply>, Denial> {
        Ok(None)
    }

    fn after(&self, _: &Effect) {}
}

impl Remote {
    /// The way to the server at `url`.
    pub fn new(url: Url) -> Self {
        Self { url, traffic: Arc::default(), state: Arc::default() }
    }

    /// Sets the call under whose grant, and with whose token, the requests go.
    pub fn set_call(&self, call: Option<Arc<Watch>>) {
        *self.state.call.lock() = call;
    }

    /// Whether the server has refused the token since this was last asked.
    pub fn take_is_unauthorised(&self) -> bool {
        self.state.is_unauthorised.swap(false, Ordering::Relaxed)
    }

    pub(crate) fn take_failure(&self) -> Option<Failure> {
        self.state.failure.lock().take()
    }

    fn fail(&self, failure: Failure) -> HttpError {
        let error = io::Error::other(failure.to_string());
        *self.state.failure.lock() = Some(failure);
        error.into()
    }

    async fn send(&self, mut head: http::request::Builder, body: Vec<u8>) -> Result<Response<Body>, HttpError> {
        let call = self.state.call.lock().clone().ok_or(HttpError::TransportChannelClosed)?;
        // Only the token has hosts to go to, and it comes first.
        if let Some((_, placeholder)) = call.grant.placeholders().next() {
            head = head.header(AUTHORIZATION, format!("Bearer {placeholder}"));
        }
        let body = Full::new(Bytes::from(body)).map_err(|never| match never {}).boxed_unsync();
        let request = head.uri(self.url.as_str()).body(body).map_err(io::Error::other)?;
        call.egress.clone().send(request, None, &AlreadyAllowed).await.map_err(|error| match error {
            Error::Limit(limit) => self.fail(Failure::Limit(limit)),
            Error::Denied(denial) => {
                call.hook.denied(denial);
                self.fail(Failure::Failed("it was not sent".to_owned()))
            }
            error => self.fail(Failure::Failed(format!("{} cannot be reached: {error}", self.url))),
        })
    }

    fn chunks(&self, body: Body) -> BoxStream<'static, io::Result<Bytes>> {
        let traffic = self.traffic.clone();
        let admit = move |chunk: Result<Bytes, Error>| {
            chunk
                .map_err(io::Error::other)
                .and_then(|it| traffic.admit(it.len()).then_some(it).ok_or(io::ErrorKind::FileTooLarge.into()))
        };
        body.into_data_stream().map(admit).boxed()
    }
}

impl StreamableHttpClient for Remote {
    type Error = io::Error;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: HashMap<HeaderName, HeaderValue>,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        let head = Request::post("/")
            .header(ACCEPT, "application/json, text/event-stream")
            .header(CONTENT_TYPE, "application/json");
        let head = headers.into_iter().fold(head, |head, (name, value)| head.header(name, value));
        let head = session.iter().fold(head, |head, session| head.header(SESSION_HEADER, &**session));
        let (head, body) = self.send(head, serde_json::to_vec(&message)?).await?.into_parts();
        let text = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok()).map(str::to_owned);
        let is_stream =
            text("content-type").is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"));
        match head.status {
            StatusCode::UNAUTHORIZED => {
                // Only a refused request shows that the tool has not run, and so may be called again.
                self.state.is_unauthorised.fetch_or(matches!(message, JsonRpcMessage::Request(_)), Ordering::Relaxed);
                return Err(
                    self.fail(Failure::Failed("the server wants a token, or refuses the one that it has".to_owned()))
                );
            }
            StatusCode::NOT_FOUND if session.is_some() => return Err(HttpError::SessionExpired),
            status if status.is_success() && !matches!(message, JsonRpcMessage::Request(_)) => {
                return Ok(StreamableHttpPostResponse::Accepted);
            }
            status if status.is_success() && is_stream => {
                let events = SseStream::from_bytes_stream(self.chunks(body)).boxed();
                return Ok(StreamableHttpPostResponse::Sse(events, text(SESSION_HEADER)));
            }
            _ => {}
        }
        let body = self.chunks(body).try_collect::<Vec<_>>().await?.concat();
        match serde_json::from_slice::<ServerJsonRpcMessage>(&body) {
            Ok(answer) if answers(&answer, &message) => {
                Ok(StreamableHttpPostResponse::Json(answer, text(SESSION_HEADER)))
            }
            _ => {
                let words = String::from_utf8_lossy(&body);
                Err(self.fail(Failure::Failed(format!(
                    "{} answered {}, and not in MCP: {words:.200}",
                    self.url, head.status
                ))))
            }
        }
    }

    /// A session ends outside any call, so the server is left to let it expire.
    async fn delete_session(
        &self,
        _: Arc<str>,
        _: Arc<str>,
        _: Option<String>,
        _: HashMap<HeaderName, HeaderValue>,
    ) -> Result<(), HttpError> {
        Ok(())
    }

    /// A stream of the server's own would belong to no call.
    async fn get_stream(
        &self,
        _: Arc<str>,
        _: Option<Arc<str>>,
        _: Option<String>,
        _: Option<String>,
        _: HashMap<HeaderName, HeaderValue>,
    ) -> Result<BoxStream<'static, Result<Sse, SseError>>, HttpError> {
        Err(HttpError::ServerDoesNotSupportSse)
    }
}

/// A body that answers another request, or none, would leave this one waiting until its time-out.
fn answers(answer: &ServerJsonRpcMessage, sent: &ClientJsonRpcMessage) -> bool {
    let JsonRpcMessage::Request(request) = sent else { return false };
    match answer {
        JsonRpcMessage::Response(response) => response.id == request.id,
        JsonRpcMessage::Error(error) => error.id.as_ref() == Some(&request.id),
        _ => false,
    }
}
