//! Finds out how a remote MCP server has people sign in (RFC 9728, RFC 8414), and registers a client there (RFC 7591).

use serde_json::{Value, json};
use skillcell_egress::{Reply, ambient_get, ambient_post};
use skillcell_format::HostPattern;
use skillcell_format::connector::{Auth, ClientAuth, OAuth};
use skillcell_policy::{Secret, is_fit_for_secrets, is_localhost, is_public};
use url::Url;

use crate::{Connectors, Error, Result, redirect};

const JSON: [(&str, &str); 2] =
    [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];

/// The authorisation server of a remote MCP server.
pub struct SignInServer {
    /// How to sign in there.
    pub auth: Auth,
    server: Url,
    registration: Option<String>,
}

impl Connectors<'_> {
    /// If the MCP server at `server` wants a token, what it says of that in `WWW-Authenticate`.
    pub async fn challenge_of(self, server: &Url) -> Result<Option<String>> {
        let ping = json!({"jsonrpc": "2.0", "id": 0, "method": "ping"});
        let reply = self.fetch(server, server.as_str(), Some(&ping)).await?;
        let challenge = reply.headers.into_iter().find(|(name, _)| name == "www-authenticate");
        Ok((reply.status == 401).then(|| challenge.unwrap_or_default().1))
    }

    /// Follows the MCP server's metadata to its authorisation server.
    pub async fn discover(self, server: &Url) -> Result<SignInServer> {
        let challenge = self.challenge_of(server).await?.unwrap_or_default();
        let places = parameter(&challenge, "resource_metadata")
            .into_iter()
            .chain(well_known(server, "oauth-protected-resource"));
        let resource = self.first_document(server, places.chain([at_root(server, "oauth-protected-resource")])).await?;
        let named = resource["resource"].as_str().unwrap_or(server.as_str());
        // Otherwise one server could have the user fetch it a token for another.
        if !Url::parse(named).is_ok_and(|it| {
            it.origin() == server.origin() && server.path().starts_with(it.path().trim_end_matches('/'))
        }) {
            return Err(Error::Refused(format!("{server} asks for a token that is meant for {named:.200}")));
        }
        let issuer = resource["authorization_servers"][0].as_str().map_or_else(|| server.join("/"), Url::parse);
        let issuer = issuer.map_err(|_| Error::Refused(format!("{server} names no authorisation server by a URL")))?;
        let appended = format!("{}/.well-known/openid-configuration", issuer.as_str().trim_end_matches('/'));
        let places = ["oauth-authorization-server", "openid-configuration"]
            .map(|name| well_known(&issuer, name).unwrap_or(at_root(&issuer, name)));
        let metadata = self.first_document(server, places.into_iter().chain([appended])).await?;

        let endpoint = |key: &str| {
            let missing = || {
                Error::Refused(format!("{server} publishes no OAuth sign-in; pipe a token in, and leave out --oauth"))
            };
            self.checked(server, metadata[key].as_str().ok_or_else(missing)?).map(String::from)
        };
        let (authorize_url, token_url) = (Some(endpoint("authorization_endpoint")?), endpoint("token_endpoint")?);
        let has = |key: &str, value: &str| metadata[key].as_array().is_some_and(|all| all.iter().any(|it| it == value));
        if metadata["issuer"].as_str().map(|it| it.trim_end_matches('/')) != Some(issuer.as_str().trim_end_matches('/'))
        {
            return Err(Error::Refused(format!("the metadata at {issuer} is another issuer's")));
        }
        if !has("code_challenge_methods_supported", "S256") {
            return Err(Error::Refused(format!("{issuer} does not support PKCE, which MCP requires")));
        }
        let supported = resource["scopes_supported"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| Some(it.as_str()?.to_owned()));
        let scopes = parameter(&challenge, "scope").map_or_else(|| supported.collect(), |scope| vec![scope]);
        let takes_body =
            ["none", "client_secret_post"].iter().any(|it| has("token_endpoint_auth_methods_supported", it));
        let client_auth = if takes_body { ClientAuth::Body } else { ClientAuth::Basic };
        let parameters = [("resource".to_owned(), named.to_owned())].into();
        let oauth =
            OAuth { authorize_url, device_url: None, token_url, parameters, scope_separator: None, client_auth };
        let registration = metadata["registration_endpoint"].as_str().map(str::to_owned);
        Ok(SignInServer {
            auth: Auth { scopes, oauth: Some(oauth), ..Auth::default() },
            server: server.clone(),
            registration,
        })
    }

    /// Registers Skillcell as a client that comes back to `back`, which gets a free port if it has none. Returns the client's
    /// name and any secret.
    pub async fn register(self, found: &SignInServer, back: &mut Url) -> Result<(String, Option<Secret>)> {
        let advice = "register a client yourself, and give it with --client-id";
        let endpoint = found
            .registration
            .as_deref()
            .ok_or_else(|| Error::Settings(format!("{} registers no clients; {advice}", found.server)))?;
        redirect::listen(back).await?;
        let client = json!({
            "client_name": "Skillcell",
            "application_type": "native",
            "redirect_uris": [back],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": "none",
        });
        let reply = self.fetch(&found.server, endpoint, Some(&client)).await?;
        let fields: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let refused =
            || Error::Refused(format!("{endpoint:.200} answered {} and registered no client; {advice}", reply.status));
        Ok((
            fields["client_id"].as_str().ok_or_else(refused)?.to_owned(),
            fields["client_secret"].as_str().and_then(|it| Secret::new(it).ok()),
        ))
    }

    /// The first of these that is a JSON object, or else null.
    async fn first_document(self, server: &Url, places: impl Iterator<Item = String>) -> Result<Value> {
        for place in places {
            let reply = self.fetch(server, &place, None).await?;
            if let (200, Ok(document @ Value::Object(_))) = (reply.status, serde_json::from_slice(&reply.body)) {
                return Ok(document);
            }
        }
        Ok(Value::Null)
    }

    async fn fetch(self, server: &Url, url: &str, body: Option<&Value>) -> Result<Reply> {
        let url = self.checked(server, url)?;
        let reply = match body {
            Some(body) => ambient_post(&url, &JSON, body.to_string().into()).await,
            None => ambient_get(&url, &JSON[1..]).await,
        };
        reply.map_err(|cause| Error::Unreachable(url.into(), cause.into()))
    }

    /// The MCP server chooses these URLs, so none may name a private address but its own. A name is not looked up here: a
    /// private host behind one would need a valid certificate for that name.
    fn checked(self, server: &Url, url: &str) -> Result<Url> {
        let url =
            Url::parse(url).map_err(|_| Error::Refused(format!("{server} names {url:.200}, which is not a URL")))?;
        let address = HostPattern::of(&url).and_then(|host| host.address());
        let is_private = url.domain().is_some_and(is_localhost) || address.is_some_and(|address| !is_public(address));
        let cause = match self.gates.on_request("POST", &url) {
            Some(rule) => rule,
            None if url.origin() == server.origin() => return Ok(url),
            None if !is_fit_for_secrets(&url) => "it is not HTTPS".to_owned(),
            None if is_private && url.host() != server.host() => {
                "it is on this machine or a private network".to_owned()
            }
            None => return Ok(url),
        };
        Err(Error::Settings(format!("nothing was sent to {url}: {cause}")))
    }
}

/// The value of a parameter of a `WWW-Authenticate` header.
fn parameter(challenge: &str, name: &str) -> Option<String> {
    let key = format!("{name}=");
    let (at, _) = challenge.match_indices(&key).find(|(at, _)| challenge[..*at].ends_with([' ', ',']))?;
    let rest = &challenge[at + key.len()..];
    rest.strip_prefix('"')
        .map_or_else(|| rest.split([',', ' ']).next(), |quoted| quoted.split('"').next())
        .map(str::to_owned)
}

fn at_root(url: &Url, name: &str) -> String {
    format!("{}/.well-known/{name}", url.origin().ascii_serialization())
}

/// The document `name` for a URL that has a path.
fn well_known(url: &Url, name: &str) -> Option<String> {
    Some(url.path().trim_end_matches('/')).filter(|path| !path.is_empty()).map(|path| at_root(url, name) + path)
}
