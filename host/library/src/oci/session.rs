//! One exchange with a registry: bounded in time, and in plain HTTP only from loopback to loopback.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use futures::StreamExt;
use hyper_util::client::proxy::matcher::Matcher;
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError, OciEnvelope, OciErrorCode};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, RegistryOperation};
use skillcell_format::{Size, Span};
use tokio::net::TcpListener;

use super::artifact::{EMPTY_CONFIG, MANIFEST_TYPE};
use super::child::Job;
use super::{Reference, digest_of};

/// The least that the distribution specification has a registry accept.
const MAX_MANIFEST: Size = Size::mib(4);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
const LONGEST_EXCHANGE: Duration = Duration::from_secs(15 * 60);

const CHANGED: &str = "what the registry sent does not match its digest";

pub(super) fn run(reference: &Reference, login: &RegistryAuth, job: Job, upload: Vec<u8>) -> Result<Vec<u8>, String> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
    let result = runtime.block_on(async {
        // The client follows redirects and token realms to any URL, and has no hook for them. So its proxy for plain
        // HTTP is this listener, which forwards nothing.
        let dead_end = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(|error| error.to_string())?;
        let address = dead_end.local_addr().map_err(|error| error.to_string())?;
        let client = Client::try_from(config(reference, address)).map_err(|error| explain(error, reference, login))?;
        tokio::select! {
            result = exchange(&client, reference, login, job, upload) => result,
            _ = dead_end.accept() => {
                Err("the registry pointed to a plain HTTP address, and only HTTPS may leave this machine".to_owned())
            }
            () = tokio::time::sleep(LONGEST_EXCHANGE) => {
                Err(format!("it took over {}", Span::secs(LONGEST_EXCHANGE.as_secs())))
            }
        }
    });
    runtime.shutdown_background();
    result
}

fn config(reference: &Reference, dead_end: SocketAddr) -> ClientConfig {
    let is_local = reference.is_on_loopback();
    // The client has one list of exceptions for both proxies, so the user's is applied here, to the registry's host.
    let url = format!("https://{}/", reference.for_client().resolve_registry());
    let has_proxy = !is_local && url.parse().is_ok_and(|uri| Matcher::from_env().intercept(&uri).is_some());
    let proxy = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    ClientConfig {
        // Every registry takes a blob in one request, and Google's Artifact Registry takes it in no other way.
        use_monolithic_push: true,
        protocol: if is_local { ClientProtocol::Http } else { ClientProtocol::Https },
        http_proxy: Some(format!("http://{dead_end}")),
        https_proxy: proxy.filter(|_| has_proxy),
        no_proxy: is_local.then(|| "localhost,127.0.0.0/8,::1".to_owned()),
        connect_timeout: Some(LONGEST_SILENCE),
        read_timeout: Some(LONGEST_SILENCE),
        user_agent: concat!("skillcell/", env!("CARGO_PKG_VERSION")),
        ..ClientConfig::default()
    }
}

async fn exchange(
    client: &Client,
    reference: &Reference,
    login: &RegistryAuth,
    job: Job,
    upload: Vec<u8>,
) -> Result<Vec<u8>, String> {
    let (image, fail) = (reference.for_client(), |error| explain(error, reference, login));
    let operation = if matches!(job, Job::Push { .. }) { RegistryOperation::Push } else { RegistryOperation::Pull };
    client.auth(&image, login, operation).await.map_err(fail)?;
    match job {
        Job::Manifest => {
            let (manifest, _) = client.pull_manifest_raw(&image, login, &[MANIFEST_TYPE]).await.map_err(fail)?;
            if manifest.len() as u64 > MAX_MANIFEST.0 {
                return Err(format!("its manifest is over {MAX_MANIFEST}"));
            }
            Ok(manifest.into())
        }
        Job::Archive { digest, size } => {
            let mut chunks = client.pull_blob_stream(&image, digest.as_str()).await.map_err(fail)?;
            let mut archive = Vec::with_capacity(size as usize);
            while let Some(chunk) = chunks.next().await {
                let chunk = chunk.map_err(|_| {
                    if archive.len() as u64 == size { CHANGED } else { "the download of its archive broke off" }
                })?;
                if (archive.len() + chunk.len()) as u64 > size {
                    return Err(format!("its archive is longer than the {size} bytes that its manifest states"));
                }
                archive.extend_from_slice(&chunk);
            }
            Ok(archive)
        }
        Job::Push { manifest } => {
            // The tag moves last, so a push that fails leaves it as it was.
            for blob in [upload, EMPTY_CONFIG.to_vec()] {
                let digest = digest_of(&blob);
                client.push_blob(&image, blob, &digest).await.map_err(fail)?;
            }
            let media_type = MANIFEST_TYPE.parse().expect("it is a valid header value");
            client.push_manifest_raw(&image, manifest, media_type).await.map_err(fail)?;
            Ok(Vec::new())
        }
    }
}

/// No text or URL from the registry is passed on, since it could hold the password or a token.
fn explain(error: OciDistributionError, reference: &Reference, login: &RegistryAuth) -> String {
    use OciDistributionError as E;

    let denied = || {
        let cause = match login {
            RegistryAuth::Anonymous => "the registry wants credentials, and there are none for it",
            _ => "the registry did not accept your credentials for this repository",
        };
        format!("{cause}\n  to sign in: docker login {}", reference.for_client().registry())
    };
    let coded = |envelope: OciEnvelope| match envelope.errors.first().map(|error| &error.code)? {
        OciErrorCode::Unauthorized | OciErrorCode::Denied => Some(denied()),
        OciErrorCode::ManifestUnknown | OciErrorCode::NameUnknown | OciErrorCode::NotFound => {
            Some("the registry has no such repository, tag or digest".to_owned())
        }
        OciErrorCode::Other(_) => None,
        code => Some(format!("the registry answered {}", serde_json::to_string(code).ok()?)),
    };
    match error {
        E::AuthenticationFailure(_) | E::UnauthorizedError { .. } | E::ServerError { code: 401 | 403, .. } => denied(),
        E::RegistryError { envelope, .. } => {
            coded(envelope).unwrap_or_else(|| "the registry refused, with an error code of its own".to_owned())
        }
        E::ServerError { code, message, .. } => serde_json::from_str(&message)
            .ok()
            .and_then(coded)
            .unwrap_or_else(|| format!("the registry answered with status {code}")),
        E::DigestError(_) => CHANGED.to_owned(),
        E::RequestError(error) => {
            let error = error.without_url();
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
        }
        E::RegistryTokenDecodeError(_) => "the registry's token service sent no token".to_owned(),
        _ => "the registry's reply does not follow the OCI distribution specification".to_owned(),
    }
}
