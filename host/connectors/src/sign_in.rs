//! Signing in with OAuth 2: PKCE on a loopback redirect (RFC 7636, RFC 8252), or the device flow (RFC 8628).

use std::time::Duration;

use oauth2::{
    AuthUrl, AuthorizationCode, CsrfToken, DeviceAuthorizationUrl, DeviceCodeErrorResponseType, PkceCodeChallenge,
    RedirectUrl, RequestTokenError, Scope, StandardDeviceAuthorizationResponse,
};
use skillcell_library::{Credentials, Record};
use skillcell_policy::Secret;
use url::Url;

use crate::token_server::{TokenServer, resource_of};
use crate::{Connectors, Error, Result, redirect};

/// The longest that a browser is waited for.
const PATIENCE: Duration = Duration::from_secs(900);

/// A way to sign in.
#[derive(Clone, Debug)]
pub enum Flow {
    /// With a browser on this machine, which comes back to this URL on loopback. Without a port, any free one is taken.
    Browser(Url),
    /// With a code, on any device.
    Device,
}

impl Connectors<'_> {
    /// Signs a draft of a connector in. `show` gets the page to open, and any code to enter there.
    pub async fn sign_in(
        self,
        draft: &Record,
        flow: Flow,
        client_secret: Option<Secret>,
        show: impl FnOnce(&str, Option<&str>),
    ) -> Result<Credentials> {
        let server = TokenServer::new(self.gates, draft, Credentials { client_secret, ..Credentials::default() });
        sign_in(&server, draft, flow, show).await.map_err(|cause| Error::NotSignedIn(draft.name.clone(), cause.into()))
    }
}

async fn sign_in(
    server: &TokenServer<'_>,
    draft: &Record,
    flow: Flow,
    show: impl FnOnce(&str, Option<&str>),
) -> Result<Credentials> {
    let (definition, connection) = draft.connection()?;
    let oauth = definition.auth.oauth.as_ref().ok_or(Error::Settings("it has no OAuth sign-in".to_owned()))?;
    let scope = definition.auth.scopes(connection.read_only).join(oauth.scope_separator.as_deref().unwrap_or(" "));
    let (client, scope) = (server.client(oauth)?, (!scope.is_empty()).then(|| Scope::new(scope)));
    let token = match (flow, &oauth.authorize_url, &oauth.device_url) {
        (Flow::Browser(mut back), Some(url), _) => {
            let (url, listener) = (AuthUrl::from_url(server.locate(url)?), redirect::listen(&mut back).await?);
            let client = client.set_auth_uri(url).set_redirect_uri(RedirectUrl::from_url(back));
            let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
            let request = client.authorize_url(|| CsrfToken::new_random_len(32)).set_pkce_challenge(challenge);
            let (mut url, state) = request.add_scopes(scope).url();
            url.query_pairs_mut().extend_pairs(&oauth.parameters);
            show(url.as_str(), None);
            let code = tokio::time::timeout(PATIENCE, redirect::code(listener, state.into_secret())).await;
            let request = client.exchange_code(AuthorizationCode::new(code.map_err(|_| Error::TimedOut)??));
            let request =
                resource_of(oauth).into_iter().fold(request, |request, (name, url)| request.add_extra_param(name, url));
            request.set_pkce_verifier(verifier).request_async(server).await.map_err(|_| server.last_error())?
        }
        (.., None) => return Err(Error::Settings("it has no device flow; leave out --device".to_owned())),
        (.., Some(url)) => {
            let client = client.set_device_authorization_url(DeviceAuthorizationUrl::from_url(server.locate(url)?));
            let offer = client.exchange_device_code().add_scopes(scope).request_async(server).await;
            let offer: StandardDeviceAuthorizationResponse = offer.map_err(|_| server.last_error())?;
            show(offer.verification_uri(), Some(offer.user_code().secret()));
            let sleep =
                |pause: Duration| tokio::time::sleep(pause.clamp(Duration::from_secs(1), Duration::from_secs(60)));
            match client.exchange_device_access_token(&offer).request_async(server, sleep, None).await {
                Err(RequestTokenError::ServerResponse(said))
                    if *said.error() == DeviceCodeErrorResponseType::ExpiredToken =>
                {
                    Err(Error::TimedOut)
                }
                token => token.map_err(|_| server.last_error()),
            }?
        }
    };
    server.credentials_of(&token)
}
