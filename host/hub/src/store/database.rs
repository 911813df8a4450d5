//! Where PostgreSQL is, and how the way there is protected.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};

use crate::{Error, Result};

/// A statement's plan is made once for each connection, and must not suit only the empty tables that it was made on.
const SESSION_SETTINGS: &str = "-c jit=off -c plan_cache_mode=force_generic_plan -c enable_seqscan=off";

/// The address of a PostgreSQL. It holds the password, so it cannot be printed.
pub struct Database {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
}

impl Database {
    /// Reads a connection URL. Unless that gives an `sslmode`, TLS is required for every host that is not on loopback.
    /// TLS always checks the certificate and the name, against the PEM file `authority` or else the system's roots.
    pub fn new(url: &str, authority: Option<&Path>) -> Result<Self> {
        // The driver leaves verifying to its TLS library, and does not know libpq's words for it.
        let url = url.replace("sslmode=verify-full", "sslmode=require").replace("sslmode=verify-ca", "sslmode=require");
        let mut config: Config = url.trim().parse().map_err(|error: tokio_postgres::Error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            Error::Invalid(format!("the database's URL is not like postgres://USER:PASSWORD@HOST/NAME: {cause}"))
        })?;
        if config.get_ssl_mode() == SslMode::Prefer {
            let is_local =
                config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
            config.ssl_mode(if is_local && authority.is_none() { SslMode::Disable } else { SslMode::Require });
        }
        let options = format!("{SESSION_SETTINGS} {}", config.get_options().unwrap_or_default());
        config.options(options).application_name("skillcell hub").tcp_user_timeout(Duration::from_secs(30));
        let tls = tls(authority, config.get_ssl_mode() != SslMode::Disable).map_err(|error| {
            let what = authority.map_or("the system's certificates".into(), Path::to_string_lossy);
            Error::Invalid(format!("{what} cannot be used to check the database's certificate: {error}"))
        })?;
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()),
        Host::Unix(_) => true,
    }
}

fn tls(authority: Option<&Path>, is_used: bool) -> std::result::Result<ClientConfig, Box<dyn std::error::Error>> {
    let builder = ClientConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?;
    let mut roots = RootCertStore::empty();
    match authority {
        None if is_used => return Ok(builder.with_platform_verifier()?.with_no_client_auth()),
        None => {}
        Some(_) if !is_used => return Err("the URL says sslmode=disable".into()),
        Some(path) => {
            for certificate in CertificateDer::pem_file_iter(path)? {
                roots.add(certificate?)?;
            }
            if roots.is_empty() {
                return Err("it holds no certificate in PEM".into());
            }
        }
    }
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}
