//! The port, its TLS, and its connections.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use http::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};
use tokio_util::sync::CancellationToken;

use crate::Error;

/// The most connections that a machine's server has at once.
pub(crate) const MAX_CONNECTIONS: u32 = 512;
/// For a handshake or a request's head, and for the requests under way when the server stops.
const PATIENCE: Duration = Duration::from_secs(10);

/// What protects the tokens on their way.
#[derive(Clone, Debug)]
pub enum Security {
    /// They do not leave the machine.
    Loopback,
    /// TLS, with these PEM files.
    Tls {
        /// The chain.
        certificate: PathBuf,
        /// Its private key.
        key: PathBuf,
    },
    /// The user says that something else does.
    Insecure,
}

/// A port that is taken.
pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    /// Its address, with the port that it got.
    pub address: SocketAddr,
}

impl Listener {
    /// Takes `address`. Port 0 is any that is free.
    pub async fn bind(address: SocketAddr, security: Security) -> Result<Self, Error> {
        let tls = match security {
            Security::Loopback if !address.ip().is_loopback() => {
                return Err(Error(format!(
                    "{address} is not on loopback, and tokens would cross the network in the clear\n  \
                    to serve TLS: add --tls-cert FILE --tls-key FILE\n  \
                    if the network is itself encrypted: add --insecure-http"
                )));
            }
            Security::Tls { certificate, key } => Some(acceptor(&certificate, &key)?),
            _ => None,
        };
        let bound =
            TcpListener::bind(address).await.and_then(|socket| Ok(Self { address: socket.local_addr()?, socket, tls }));
        bound.map_err(|error| Error(format!("cannot listen on {address}: {error}")))
    }

    /// Whether it speaks TLS.
    pub fn has_tls(&self) -> bool {
        self.tls.is_some()
    }

    /// Serves until `stop` fires, and then lets the requests under way end.
    pub(crate) async fn serve(self, router: Router, max_connections: u32, stop: CancellationToken) {
        let places = Arc::new(Semaphore::new(max_connections as usize));
        let accept = || async { (places.clone().acquire_owned().await, self.socket.accept().await) };
        while let Some((place, accepted)) = stop.run_until_cancelled(accept()).await {
            let Ok((stream, peer)) = accepted else {
                // Out of descriptors, most likely.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            stream.set_nodelay(true).ok();
            let (router, tls, stop) = (router.clone(), self.tls.clone(), stop.clone());
            tokio::spawn(async move {
                match tls {
                    None => converse(stream, peer, router, stop).await,
                    Some(tls) => {
                        if let Ok(Ok(stream)) = timeout(PATIENCE, tls.accept(stream)).await {
                            converse(stream, peer, router, stop).await;
                        }
                    }
                }
                drop(place);
            });
        }
        drop(self.socket);
        timeout(PATIENCE, places.acquire_many(max_connections)).await.ok();
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    peer: SocketAddr,
    router: Router,
    stop: CancellationToken,
) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(peer);
        router.call(request)
    });
    let mut settings = http1::Builder::new();
    settings.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(64 << 10);
    let mut connection = std::pin::pin!(settings.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if stop.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}

fn acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor, Error> {
    let unreadable = |path: &Path, error| Error(format!("{} cannot be read as PEM: {error}", path.display()));
    let chain = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect)
        .map_err(|error| unreadable(certificate, error))?;
    let private = PrivateKeyDer::from_pem_file(key).map_err(|error| unreadable(key, error))?;
    let config = ServerConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, private))
        .map_err(|error| {
            Error(format!("{} and {} are no certificate and its key: {error}", certificate.display(), key.display()))
        })?;
    Ok(Arc::new(config).into())
}
