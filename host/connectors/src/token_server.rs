//! Carries a connector's requests for tokens to its service, through the host's one sender.

use std::convert::Infallible;
use std::pin::Pin;

use oauth2::basic::BasicClient;
use oauth2::{
    AsyncHttpClient, AuthType, ClientId, ClientSecret, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse,
    TokenUrl, http,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use skillcell_egress::ambient_post;
use skillcell_format::connector::{ClientAuth, OAuth};
use skillcell_library::{Credentials, Record};
use skillcell_policy::{Gates, Secrets, is_fit_for_secrets};
use url::Url;

use crate::{Error, Result};

type Client = BasicClient<EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

/// The endpoints at which one connector gets its tokens.
pub(crate) struct TokenServer<'a> {
    gates: &'a Gates,
    skill: &'a Record,
    /// The secrets that the requests carry.
    pub(crate) sent: Credentials,
    /// Why the last request gave no token, if it gave none. It quotes none of those secrets.
    last_error: Mutex<Option<Error>>,
}

impl<'a> TokenServer<'a> {
    pub(crate) fn new(gates: &'a Gates, skill: &'a Record, sent: Credentials) -> Self {
        Self { gates, skill, sent, last_error: Mutex::default() }
    }

    /// One of the definition's URLs in full, if secrets may be sent there.
    pub(crate) fn locate(&self, url: &str) -> Result<Url> {
        let (definition, connection) = self.skill.connection()?;
        let url = definition.locate(url, &connection.base_url).map_err(Error::Settings)?;
        match self.gates.on_request("POST", &url).or((!is_fit_for_secrets(&url)).then(|| "it is not HTTPS".into())) {
            Some(why) => Err(Error::Settings(format!("{} may not sign in at {url}: {why}", self.skill.name))),
            None => Ok(url),
        }
    }

    /// The user's own OAuth client.
    pub(crate) fn client(&self, oauth: &OAuth) -> Result<Client> {
        let id = ClientId::new(self.skill.connection()?.1.client_id.clone().unwrap_or_default());
        let auth = if oauth.client_auth == ClientAuth::Basic { AuthType::BasicAuth } else { AuthType::RequestBody };
        let url = TokenUrl::from_url(self.locate(&oauth.token_url)?);
        let client = BasicClient::new(id).set_auth_type(auth).set_token_uri(url);
        let secret = self.sent.client_secret.iter().map(|secret| ClientSecret::new(secret.expose().to_owned()));
        Ok(secret.fold(client, Client::set_client_secret))
    }

    /// Posts, and returns the fields of the reply.
    pub(crate) async fn post(&self, url: &str, headers: &[(&str, &str)], body: Vec<u8>) -> Result<Value> {
        let url = self.locate(url)?;
        let reply = ambient_post(&url, headers, body)
            .await
            .map_err(|cause| Error::Unreachable(url.clone().into(), cause.into()))?;
        let fields = Value::Object(serde_json::from_slice(&reply.body).unwrap_or_default());
        // The whole reply is never quoted, since it may hold a token under a name that we do not know.
        let said: Vec<_> =
            ["error", "error_description", "msg", "message"].iter().filter_map(|key| fields[key].as_str()).collect();
        let words = if said.is_empty() { format!("{url} answered {}", reply.status) } else { said.join(": ") };
        let words = format!("{:.500}", Secrets::new(self.sent.bindings(&[], &[])).redactor().text(words));
        *self.last_error.lock() = Some(Error::Refused(words));
        Ok(fields)
    }

    /// Why the last request gave no token. This replaces the library's error, which can quote a reply.
    pub(crate) fn last_error(&self) -> Error {
        self.last_error.lock().take().unwrap_or(Error::Refused("the request could not be made".to_owned()))
    }
}

/// The parameter that binds a token to one server (RFC 8707). If a sign-in has it, so has each request for a token.
pub(crate) fn resource_of(oauth: &OAuth) -> Option<(&String, &String)> {
    oauth.parameters.get_key_value("resource")
}

/// A number of seconds, which some services send as text.
pub(crate) fn seconds(field: &Value) -> Option<u64> {
    field.as_u64().or_else(|| field.as_str()?.parse().ok())
}

impl<'c> AsyncHttpClient<'c> for TokenServer<'_> {
    type Error = Infallible;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, Infallible>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let headers = head.headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
            let posted = self.post(&head.uri.to_string(), &headers.collect::<Vec<_>>(), body).await;
            // The library would try again after a failure of ours, and lose its cause. After a refusal it stops.
            let mut fields = posted.unwrap_or_else(|error| {
                *self.last_error.lock() = Some(error);
                json!({"error": "unreachable"})
            });
            // The library holds a reply to the letter of the standard, and real services do not keep to that.
            let lifetime = seconds(&fields["expires_in"]).or(fields.get("device_code").and(Some(900)));
            (fields["expires_in"], fields["interval"]) = (lifetime.into(), seconds(&fields["interval"]).into());
            (fields["token_type"], fields["scope"]) = ("bearer".into(), Value::Null);
            let mut response = HttpResponse::new(fields.to_string().into_bytes());
            if fields["error"].as_str().is_some_and(|error| !error.is_empty()) {
                *response.status_mut() = http::StatusCode::BAD_REQUEST;
            }
            Ok(response)
        })
    }
}
