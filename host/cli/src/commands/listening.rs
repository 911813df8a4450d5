//! The flags of a server's port, which `serve` and `hub` share.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use skillcell_server::{Listener, Security};
use url::Url;

#[derive(Args)]
pub struct Listening {
    /// The server's name behind a proxy or a tunnel, or on its certificate (repeatable)
    #[arg(long, value_name = "URL")]
    pub url: Vec<Url>,
    /// Serve TLS with this PEM chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// That chain's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Allow plain HTTP on an address that is not loopback
    #[arg(long, conflicts_with = "tls_cert")]
    pub insecure_http: bool,
}

impl Listening {
    pub async fn bind(&self, address: SocketAddr) -> Result<Listener> {
        let security = match self.tls_cert.clone().zip(self.tls_key.clone()) {
            Some((certificate, key)) => Security::Tls { certificate, key },
            None if self.insecure_http => Security::Insecure,
            None => Security::Loopback,
        };
        Ok(Listener::bind(address, security).await?)
    }
}
