//! A program's only way out: an HTTP proxy on its loopback, which hands each request to the call's egress.
//!
//! No tunnel leaves the compartment. The proxy answers `CONNECT` itself, and reads the requests that follow.

mod authority;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;

pub(crate) use authority::Authority;
use bytes::Bytes;
use futures::stream::{FuturesUnordered, StreamExt};
use http::{HeaderMap, Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use skillcell_egress::{Body, Error, Reply, RequestHook};
use skillcell_engine::Watch;
use skillcell_policy::{Denial, Effect};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::TcpListener;
use tokio::sync::watch::Receiver;
use url::Url;

/// Further connections wait until one of these has closed.
const MAX_CONNECTIONS: usize = 256;
/// The first byte of TLS.
const HANDSHAKE: u8 = 0x16;
/// The headers that are about one connection. `host` is among them, since only the URL that was checked names the server.
const NOT_PASSED_ON: [&str; 9] = [
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub(crate) struct Proxy<'a> {
    /// The call that is open. A request that comes while there is none waits for the next.
    pub calls: Receiver<Option<Arc<Watch>>>,
    /// A call that is granted no request has none.
    pub authority: Option<&'a Authority>,
}

impl Proxy<'_> {
    /// Serves until the future is dropped.
    pub async fn serve(&self, listener: std::net::TcpListener) -> io::Result<Infallible> {
        listener.set_nonblocking(true)?;
        let (listener, mut connections) = (TcpListener::from_std(listener)?, FuturesUnordered::new());
        loop {
            tokio::select! {
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => {
                    let (stream, _) = accepted?;
                    stream.set_nodelay(true).ok();
                    connections.push(self.serve_connection(stream));
                }
                Some(_) = connections.next() => {}
            }
        }
    }

    /// Returns `None` if the connection broke, which is for the program to report.
    async fn serve_connection(&self, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Option<()> {
        let tunnel = &Mutex::new(None);
        let answer = |mut request: Request<Incoming>| async move {
            Ok::<_, Infallible>(match request.method() == Method::CONNECT {
                true => {
                    let watch = self.open_call().await;
                    self.open_tunnel(&watch, &mut request).map_or_else(
                        |error| refusal(&watch, error),
                        |opened| {
                            *tunnel.lock() = Some(opened);
                            plain(StatusCode::OK, String::new())
                        },
                    )
                }
                false => self.forward(request, "").await,
            })
        };
        http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(answer)).with_upgrades().await.ok()?;
        let (server, upgrade) = tunnel.lock().take()?;
        let mut stream = BufReader::new(TokioIo::new(upgrade.await.ok()?));
        let (host, port) = (server.host_str()?, server.port_or_known_default()?);
        // Some clients tunnel plain HTTP too.
        if stream.fill_buf().await.ok()?.first() != Some(&HANDSHAKE) {
            return self.serve_tunnel(stream, &format!("http://{host}:{port}")).await;
        }
        let stream = self.authority?.acceptor(host).ok()?.accept(stream).await.ok()?;
        self.serve_tunnel(stream, &format!("https://{host}:{port}")).await
    }

    async fn open_call(&self) -> Arc<Watch> {
        let open = self.calls.clone().wait_for(Option::is_some).await.ok().and_then(|open| open.clone());
        match open {
            Some(watch) => watch,
            None => std::future::pending().await,
        }
    }

    fn open_tunnel(&self, watch: &Watch, request: &mut Request<Incoming>) -> Result<(Url, OnUpgrade), Error> {
        let server = request.uri().authority().and_then(|server| Url::parse(&format!("https://{server}")).ok());
        let server = server.ok_or(Error::InvalidUrl)?;
        if self.authority.is_none() {
            watch.grant.check_request("GET", &server, false)?;
        }
        Ok((server, hyper::upgrade::on(request)))
    }

    async fn serve_tunnel(&self, stream: impl AsyncRead + AsyncWrite + Unpin, origin: &str) -> Option<()> {
        let answer = |request| async move { Ok::<_, Infallible>(self.forward(request, origin).await) };
        http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(answer)).await.ok()
    }

    /// `origin` is the tunnel's, or empty for a request that names its own.
    async fn forward(&self, request: Request<Incoming>, origin: &str) -> Response<Body> {
        let (mut head, body) = request.into_parts();
        if head.method == Method::CONNECT || head.headers.get(header::UPGRADE).is_some_and(|wanted| wanted != "h2c") {
            let cause = "Skillcell passes on HTTP requests, and no WebSocket or other tunnel\n";
            return plain(StatusCode::NOT_IMPLEMENTED, cause.to_owned());
        }
        let watch = self.open_call().await;
        if !origin.is_empty() {
            let path = head.uri.path_and_query().map(|path| path.as_str()).filter(|path| path.starts_with('/'));
            let Some(Ok(whole)) = path.map(|path| format!("{origin}{path}").parse()) else {
                return refusal(&watch, Error::InvalidUrl);
            };
            head.uri = whole;
        }
        strip(&mut head.headers);
        let request = Request::from_parts(head, body.map_err(|error| Error::Body(error.into())).boxed_unsync());
        let hook = WhileOpen { watch: &watch, calls: &self.calls };
        let mut response = match watch.egress.clone().send(request, None, &hook).await {
            Ok(response) => response,
            Err(error) => return refusal(&watch, error),
        };
        strip(response.headers_mut());
        response.map(|body| body.map_err(move |error| noted(&watch, error)).boxed_unsync())
    }
}

/// A call's hook, which withdraws a request that has not been allowed by the time that the call ends.
struct WhileOpen<'a> {
    watch: &'a Arc<Watch>,
    calls: &'a Receiver<Option<Arc<Watch>>>,
}

#[async_trait::async_trait]
impl RequestHook for WhileOpen<'_> {
    async fn before(
        &self,
        request: &Effect,
        headers: &[(String, String)],
        body: &[u8],
    ) -> Result<Option<Reply>, Denial> {
        let mut calls = self.calls.clone();
        let ended =
            async { drop(calls.wait_for(|open| !open.as_ref().is_some_and(|it| Arc::ptr_eq(it, self.watch))).await) };
        tokio::select! {
            biased;
            () = ended => Err(self.watch.grant.deny(request, "its call had ended", None)),
            decided = self.watch.before(request, headers, body) => decided,
        }
    }

    fn after(&self, request: &Effect) {
        self.watch.after(request);
    }
}

fn refusal(watch: &Watch, error: Error) -> Response<Body> {
    let status = match error {
        Error::Denied(_) | Error::Limit(_) => StatusCode::FORBIDDEN,
        Error::InvalidUrl | Error::InvalidHeader | Error::Body(_) => StatusCode::BAD_REQUEST,
        _ => StatusCode::BAD_GATEWAY,
    };
    plain(status, watch.grant.secrets().redactor().text(format!("{}\n", noted(watch, error))))
}

/// A denial also goes to the hook, and a limit ends the call.
fn noted(watch: &Watch, error: Error) -> Error {
    match &error {
        Error::Denied(denial) => watch.hook.denied(denial.clone()),
        Error::Limit(limit) => _ = watch.stop(*limit),
        _ => {}
    }
    error
}

fn strip(headers: &mut HeaderMap) {
    NOT_PASSED_ON.into_iter().for_each(|name| _ = headers.remove(name));
}

fn plain(status: StatusCode, text: String) -> Response<Body> {
    let mut response = Response::new(Full::new(Bytes::from(text)).map_err(|never| match never {}).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static("text/plain"));
    response
}
