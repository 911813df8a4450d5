//! The certificate authority with which the proxy ends a program's TLS. It lasts for one call, and its key is never stored.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};

const MAX_KEPT: usize = 256;

pub(crate) struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    by_host: Mutex<HashMap<String, TlsAcceptor>>,
}

impl Authority {
    pub fn new() -> io::Result<Self> {
        let mut own = CertificateParams::default();
        own.distinguished_name.push(DnType::CommonName, "Skillcell compartment");
        (own.is_ca, own.key_usages) = (IsCa::Ca(BasicConstraints::Constrained(0)), vec![KeyUsagePurpose::KeyCertSign]);
        let issuer = KeyPair::generate().and_then(|key| CertifiedIssuer::self_signed(own, key));
        Ok(Self { issuer: issuer.map_err(io::Error::other)?, by_host: Mutex::default() })
    }

    /// Its certificate, which is the only one that a compartment trusts.
    pub fn certificate(&self) -> String {
        self.issuer.pem()
    }

    /// The server's side of TLS, as `host`.
    pub fn acceptor(&self, host: &str) -> io::Result<TlsAcceptor> {
        let mut by_host = self.by_host.lock();
        if let Some(known) = by_host.get(host) {
            return Ok(known.clone());
        }
        if by_host.len() == MAX_KEPT {
            by_host.clear();
        }
        let acceptor = self.issue(host).map_err(io::Error::other)?;
        Ok(by_host.entry(host.to_owned()).or_insert(acceptor).clone())
    }

    fn issue(&self, host: &str) -> Result<TlsAcceptor, Box<dyn std::error::Error + Send + Sync>> {
        let (mut own, key) =
            (CertificateParams::new([host.trim_matches(['[', ']']).to_owned()])?, KeyPair::generate()?);
        own.distinguished_name.push(DnType::CommonName, "Skillcell proxy");
        // Python's strict mode wants all of these.
        (own.is_ca, own.use_authority_key_identifier_extension) = (IsCa::ExplicitNoCa, true);
        own.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let chain = vec![own.signed_by(&key, &self.issuer)?.der().clone()];
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let config = ServerConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()));
        Ok(Arc::new(config.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key)?)
            .into())
    }
}
