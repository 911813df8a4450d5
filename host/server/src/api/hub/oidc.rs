//! Signing in with OpenID Connect: the authorization code flow, with PKCE.
//!
//! The browser keeps the state and the verifier, so any instance can finish what another began. The ID token comes
//! straight from the provider over TLS, which OpenID Connect Core 3.1.3.7 accepts in place of checking its signature.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use http::StatusCode;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use skillcell_ambient::new_token;
use skillcell_egress::{Reply, ambient_get, ambient_post};
use skillcell_policy::Secret;
use tokio::sync::OnceCell;
use url::{Url, form_urlencoded};

use crate::Error;
use crate::api::{Problem, is_protected};

/// A provider of OpenID Connect, and who of its users may sign in.
pub struct Provider {
    issuer: Url,
    client_id: String,
    secret: Secret,
    /// Addresses, `@domain`, or `*`.
    allowed: Vec<String>,
    /// The hub's page, to which the provider sends the browser back.
    page: Url,
    endpoints: OnceCell<Endpoints>,
}

#[derive(Deserialize)]
struct Endpoints {
    issuer: String,
    authorization_endpoint: Url,
    token_endpoint: Url,
    userinfo_endpoint: Option<Url>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

/// The start of a sign-in.
#[derive(Serialize, JsonSchema)]
pub(in crate::api) struct Departure {
    /// Where to send the browser.
    url: String,
    /// The browser must come back with this `state`.
    state: String,
    /// The browser keeps this, and sends it with the code.
    verifier: String,
}

pub(super) struct Identity {
    /// The issuer and its id for the person, which never changes.
    pub(super) subject: String,
    pub(super) email: String,
}

impl Provider {
    /// The provider is not asked anything until somebody signs in, so a hub starts while it is down.
    pub fn new(issuer: Url, client_id: String, secret: Secret, allowed: Vec<String>, page: Url) -> Result<Self, Error> {
        if !is_protected(&issuer) {
            return Err(Error(format!("the provider's URL must start with https://, unlike {issuer}")));
        }
        if let Some(entry) = allowed.iter().find(|entry| *entry != "*" && (!entry.contains('@') || entry.contains('*')))
        {
            return Err(Error(format!("--oidc-allow takes an address, @DOMAIN or *, and not `{entry}`")));
        }
        let allowed = allowed.iter().map(|entry| entry.trim().to_ascii_lowercase()).collect();
        Ok(Self { issuer, client_id, secret, allowed, page, endpoints: OnceCell::new() })
    }

    pub(super) async fn depart(&self) -> Result<Departure, Problem> {
        let (mut url, state, verifier) =
            (self.endpoints().await?.authorization_endpoint.clone(), new_token(), new_token());
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("scope", "openid email"),
            ("client_id", &self.client_id),
            ("redirect_uri", self.page.as_str()),
            ("state", &state),
            ("nonce", &nonce(&verifier)),
            ("code_challenge", &digest(&verifier)),
            ("code_challenge_method", "S256"),
        ]);
        Ok(Departure { url: url.into(), state, verifier })
    }

    /// Trades the code, and checks whom the provider vouches for.
    pub(super) async fn identify(&self, code: &str, verifier: &str) -> Result<Identity, Problem> {
        let endpoints = self.endpoints().await?;
        let Tokens { id_token, access_token } = self.trade(&endpoints.token_endpoint, code, verifier).await?;
        let payload = id_token.split('.').nth(1).and_then(|payload| BASE64_URL_SAFE_NO_PAD.decode(payload).ok());
        let mut claims: Value = payload.and_then(|payload| serde_json::from_slice(&payload).ok()).unwrap_or_default();
        let subject = self.check_claims(&claims, &endpoints.issuer, verifier)?;
        // A provider may keep the address out of the ID token when it also gives an access token.
        if let Some(url) = endpoints.userinfo_endpoint.as_ref().filter(|_| claims["email"].is_null()) {
            claims = read(ambient_get(url, &[("authorization", &format!("Bearer {access_token}"))]).await)?;
            (claims["sub"] == subject).then_some(()).ok_or_else(|| refused("the provider described another person"))?;
        }
        let email = claims["email"].as_str().map(str::to_ascii_lowercase);
        let email = email.ok_or_else(|| refused("the provider gave no address for you"))?;
        let is_verified = claims["email_verified"] == true || claims["email_verified"] == "true";
        let names_them = |entry: &String| *entry == email || (entry.starts_with('@') && email.ends_with(entry));
        match (self.allowed.iter().any(|entry| entry == "*"), self.allowed.iter().any(names_them)) {
            (false, false) => {
                Err(refused(&format!("{email:.200} may not use this hub; its --oidc-allow says who may")))
            }
            (false, true) if !is_verified => Err(refused("the provider has not verified your address")),
            _ => Ok(Identity { subject: format!("{} {subject}", endpoints.issuer), email }),
        }
    }

    /// Returns the subject of an ID token that is meant for this hub and this sign-in.
    fn check_claims(&self, claims: &Value, issuer: &str, verifier: &str) -> Result<String, Problem> {
        let audience = claims["aud"].as_array().map_or(std::slice::from_ref(&claims["aud"]), Vec::as_slice);
        let checks = [
            (claims["iss"] == issuer, "issuer"),
            (
                audience.iter().any(|it| *it == self.client_id)
                    && (claims["azp"] == self.client_id || audience.len() == 1),
                "audience",
            ),
            (claims["exp"].as_f64() > Some(jiff::Timestamp::now().as_second() as f64), "expiry"),
            (claims["nonce"] == nonce(verifier), "nonce"),
        ];
        match (checks.into_iter().find(|(holds, _)| !holds), claims["sub"].as_str()) {
            (None, Some(subject)) if !subject.is_empty() => Ok(subject.to_owned()),
            (failed, _) => {
                Err(refused(&format!("the ID token has the wrong {}", failed.map_or("subject", |(_, what)| what))))
            }
        }
    }

    async fn trade(&self, endpoint: &Url, code: &str, verifier: &str) -> Result<Tokens, Problem> {
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", self.page.as_str()),
        ];
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let encoded = |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
        let credentials =
            BASE64_STANDARD.encode(format!("{}:{}", encoded(&self.client_id), encoded(self.secret.expose())));
        let headers = [
            ("authorization", &*format!("Basic {credentials}")),
            ("content-type", "application/x-www-form-urlencoded"),
            ("accept", "application/json"),
        ];
        read(ambient_post(endpoint, &headers, form.into()).await)
    }

    async fn endpoints(&self) -> Result<&Endpoints, Problem> {
        let discover = async || {
            let (base, mut url) = (self.issuer.as_str().trim_end_matches('/'), self.issuer.clone());
            url.set_path(&format!("{}/.well-known/openid-configuration", self.issuer.path().trim_end_matches('/')));
            let found: Endpoints = read(ambient_get(&url, &[]).await)?;
            let are_protected = [&found.authorization_endpoint, &found.token_endpoint]
                .into_iter()
                .chain(&found.userinfo_endpoint)
                .all(is_protected);
            match found.issuer.trim_end_matches('/') {
                issuer if issuer != base => {
                    Err(refused(&format!("the provider calls itself {issuer:.200}, and not {base}")))
                }
                _ if !are_protected => Err(refused("one of the provider's URLs does not start with https://")),
                _ => Ok(found),
            }
        };
        self.endpoints.get_or_try_init(discover).await
    }
}

fn digest(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(text))
}

/// Ties the ID token to the browser that has the verifier, also at a provider that ignores PKCE.
fn nonce(verifier: &str) -> String {
    digest(&format!("nonce {verifier}"))
}

fn read<T: DeserializeOwned>(reply: Result<Reply, skillcell_egress::Error>) -> Result<T, Problem> {
    let failed = |cause| Problem::new(StatusCode::FAILED_DEPENDENCY, format!("the sign-in's provider failed: {cause}"));
    let Reply { status, body, .. } = reply.map_err(|error| failed(error.to_string()))?;
    let said = || serde_json::from_slice::<Value>(&body).unwrap_or_default();
    match status {
        200 => {
            serde_json::from_slice(&body).map_err(|_| failed("its reply is not as OpenID Connect has it".to_owned()))
        }
        400 | 401 => Err(refused(&format!(
            "the provider refused the sign-in: {:.100}",
            said()["error"].as_str().unwrap_or("no cause given")
        ))),
        _ => Err(failed(format!("it answered {status}"))),
    }
}

fn refused(cause: &str) -> Problem {
    Problem::new(StatusCode::FORBIDDEN, cause)
}
