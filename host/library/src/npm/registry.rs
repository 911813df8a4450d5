//! The user's npm registry: what it lists of a package, and a package's archive.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use parking_lot::Mutex;
use reqwest::{Client, StatusCode, header};
use serde::Deserialize;
use serde_json::Value;
use skillcell_format::Size;
use url::Url;

use crate::Error;

const PUBLIC: &str = "https://registry.npmjs.org";
const MAX_RESPONSE: Size = Size::mib(512);
/// Asks for the short form of a listing, which has only what an install needs.
const SHORT_LISTING: &str = "application/vnd.npm.install-v1+json, application/json;q=0.8";

/// What the registry lists of one package.
#[derive(Deserialize)]
pub(super) struct Listing {
    #[serde(default, rename = "dist-tags")]
    pub tags: BTreeMap<String, String>,
    /// Old releases have fields of other shapes, so each is read only once it is chosen.
    #[serde(default)]
    pub versions: BTreeMap<String, Value>,
}

/// The registries that the user's `~/.npmrc` and variables name. No skill's or workspace's settings are read.
pub struct Registry {
    client: Client,
    settings: BTreeMap<String, String>,
    listings: Mutex<BTreeMap<String, Option<Arc<Listing>>>>,
}

impl Registry {
    /// Reads the user's settings.
    pub fn new(user_home: &Path) -> Result<Self, Error> {
        let variable = |name: &str| env::var(name).or_else(|_| env::var(name.to_uppercase())).ok();
        let file = variable("npm_config_userconfig").map_or(user_home.join(".npmrc"), Into::into);
        let text =
            fs::read(file).map(|bytes| skillcell_format::text::decode_lossy(&bytes).into_owned()).unwrap_or_default();
        let expanded = |value: &str| match value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => env::var(name).unwrap_or_default(),
            None => value.to_owned(),
        };
        let lines = text.lines().filter_map(|line| line.split_once('='));
        let mut settings: BTreeMap<_, _> =
            lines.map(|(key, value)| (key.trim().to_owned(), expanded(value.trim().trim_matches('"')))).collect();
        settings.extend(variable("npm_config_registry").map(|url| ("registry".to_owned(), url)));
        let client =
            Client::builder().connect_timeout(Duration::from_secs(20)).read_timeout(Duration::from_secs(60)).build();
        Ok(Self { client: client.map_err(unreachable)?, settings, listings: Mutex::default() })
    }

    /// Returns `None` if the registry has no such package for this user.
    pub(super) async fn listing(&self, name: &str) -> Result<Option<Arc<Listing>>, Error> {
        if let Some(known) = self.listings.lock().get(name) {
            return Ok(known.clone());
        }
        let scoped = name.split_once('/').and_then(|(scope, _)| self.settings.get(&format!("{scope}:registry")));
        let base = scoped.or(self.settings.get("registry")).map_or(PUBLIC, String::as_str).trim_end_matches('/');
        let bytes = self.get(&format!("{base}/{}", name.replace('/', "%2f")), SHORT_LISTING).await?;
        let listing = bytes.map(|bytes| serde_json::from_slice(&bytes).map(Arc::new)).transpose();
        let listing =
            listing.map_err(|error| Error::Npm(format!("the registry's listing of {name} is not valid: {error}")))?;
        Ok(self.listings.lock().entry(name.to_owned()).or_insert(listing).clone())
    }

    /// The archive of one release, from where the registry says that it is.
    pub(super) async fn archive(&self, name: &str, release: &Value) -> Result<Vec<u8>, Error> {
        let bytes = self.get(release["dist"]["tarball"].as_str().unwrap_or_default(), "*/*").await?;
        bytes.ok_or_else(|| Error::Npm(format!("the registry has no archive of {name}")))
    }

    async fn get(&self, url: &str, accepted: &str) -> Result<Option<Vec<u8>>, Error> {
        let url =
            Url::parse(url).map_err(|error| Error::Npm(format!("a URL of the registry is not valid: {error}")))?;
        // A token is set for the URLs that start with its key, such as `//registry.example/`.
        let place = url.as_str().split_once(':').unwrap_or_default().1;
        let is_for_url = |key: &str| {
            key.strip_suffix(":_authToken")
                .is_some_and(|start| place.starts_with(&format!("{}/", start.trim_end_matches('/'))))
        };
        let token = self.settings.iter().rfind(|(key, _)| is_for_url(key)).map(|(_, token)| token);
        let request = self.client.get(url.clone()).header(header::ACCEPT, accepted);
        let response = token
            .into_iter()
            .fold(request, |request, token| request.bearer_auth(token))
            .send()
            .await
            .map_err(unreachable)?;
        if matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Ok(None);
        }
        let (mut response, mut bytes) = (response.error_for_status().map_err(unreachable)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend(chunk);
            if bytes.len() as u64 > MAX_RESPONSE.0 {
                return Err(Error::Npm(format!("{} is larger than {MAX_RESPONSE}", url.path())));
            }
        }
        Ok(Some(bytes))
    }
}

/// The URL is left out, since the user's may hold a password.
fn unreachable(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
    Error::Npm(format!("the npm registry could not be reached: {}", cause.map(ToString::to_string).unwrap_or_default()))
}
