//! Serves HTTPS on loopback in front of a plain server, with a certificate from an authority that is made up.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};

use super::World;

pub struct TlsFront {
    pub url: String,
    /// The file with the authority's certificate.
    pub authority_file: String,
    _runtime: Runtime,
}

impl TlsFront {
    pub fn start(world: &World, behind: &str) -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Test authority");
        let (authority, key) = (
            CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap(),
            KeyPair::generate().unwrap(),
        );
        let own = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        let config = ServerConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()));
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = config.with_single_cert(vec![own.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()));
        let (acceptor, runtime) = (TlsAcceptor::from(Arc::new(config.unwrap())), Runtime::new().unwrap());

        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, behind) = (format!("https://{}", listener.local_addr().unwrap()), behind.replace("http://", ""));
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (accepting, behind) = (acceptor.accept(stream), behind.clone());
                tokio::spawn(async move {
                    tokio::io::copy_bidirectional(&mut accepting.await?, &mut TcpStream::connect(behind).await?).await
                });
            }
        });
        Self { url, authority_file: world.write("../authority.pem", authority.pem()), _runtime: runtime }
    }
}
