//! Keeps a connector's token alive.

use std::time::{SystemTime, UNIX_EPOCH};

use oauth2::basic::BasicTokenResponse;
use oauth2::{RefreshToken, TokenResponse};
use serde_json::{Map, Value};
use skillcell_format::Authority;
use skillcell_format::connector::{Auth, Send};
use skillcell_library::{Credentials, Record, SkillKind};
use skillcell_policy::{Secret, shell_word};

use crate::token_server::{TokenServer, resource_of, seconds};
use crate::{Connectors, Error, Result};

/// A token is renewed this many seconds early, so that it outlasts the call.
const MARGIN: u64 = 120;

/// How a token is known to be of no more use.
#[derive(Clone, Copy)]
pub enum Staleness<'a> {
    /// Its lifetime is nearly over.
    ByClock,
    /// The service refused this token.
    Refused(&'a Secret),
}

impl Staleness<'_> {
    fn holds_for(self, credentials: &Credentials) -> bool {
        credentials.renewal.is_some()
            && match self {
                Self::ByClock => credentials.expires.is_some_and(|expires| expires <= now() + MARGIN),
                Self::Refused(token) => credentials.token.as_ref().is_some_and(|own| own.expose() == token.expose()),
            }
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

impl Connectors<'_> {
    /// A connector's stored credentials, renewed if they are stale, and the hosts of its token.
    pub async fn live_credentials(self, skill: &Record, stale: Staleness<'_>) -> Result<(Credentials, Vec<Authority>)> {
        let (credentials, hosts) = self.vault.credentials(skill)?;
        if credentials.token.is_none() && skill.connection()?.0.auth.send != Send::None {
            return Err(Error::NoToken(skill.name.clone()));
        }
        if !stale.holds_for(&credentials) {
            return Ok((credentials, hosts));
        }
        let _lock = self.vault.lock_renewal(skill).await?;
        // Whoever held the lock before may have renewed the token.
        let (credentials, hosts) = self.vault.credentials(skill)?;
        if !stale.holds_for(&credentials) {
            return Ok((credentials, hosts));
        }
        let again = command_to_renew(skill, &credentials);
        let renewed = self.renew(skill, credentials).await.map_err(|cause| Error::Expired(cause.into(), again))?;
        self.vault.set_credentials(skill, &hosts, &renewed)?;
        Ok((renewed, hosts))
    }

    /// Trades the lasting secret for a new token.
    pub(crate) async fn renew(self, skill: &Record, credentials: Credentials) -> Result<Credentials> {
        let (definition, connection) = skill.connection()?;
        let renewal = credentials.renewal.as_ref().map_or("", Secret::expose).to_owned();
        let server = TokenServer::new(self.gates, skill, credentials);
        let renewed = match (&definition.auth.oauth, &definition.auth.exchange) {
            (Some(oauth), _) if connection.client_id.is_some() => {
                let (client, renewal) = (server.client(oauth)?, RefreshToken::new(renewal));
                let request = client.exchange_refresh_token(&renewal);
                let request = resource_of(oauth)
                    .into_iter()
                    .fold(request, |request, (name, url)| request.add_extra_param(name, url));
                let token = request.request_async(&server).await;
                token.map_err(|_| server.last_error()).and_then(|token| server.credentials_of(&token))
            }
            (_, Some(exchange)) => {
                let user = connection.user.as_deref().unwrap_or_default();
                let fill = |(key, text): (&String, &String)| (key.clone(), Auth::fill(text, user, &renewal).into());
                let body = Value::from(exchange.body.iter().map(fill).collect::<Map<_, _>>()).to_string();
                let headers = [("content-type", "application/json; charset=utf-8"), ("accept", "application/json")];
                let fields = server.post(&exchange.url, &headers, body.into()).await?;
                let renewal = fields["refresh_token"].as_str().filter(|_| exchange.token == "access_token");
                server.credentials(fields[&exchange.token].as_str(), seconds(&fields[&exchange.expires]), renewal)
            }
            _ => Err(Error::Refused("it has no way to renew one".to_owned())),
        };
        renewed.map_err(|error| match error {
            // The help says what ends a sign-in early, such as a Google app that is still in "Testing".
            Error::Refused(words) if words.starts_with("invalid_grant") => {
                Error::Refused(format!("{} gave no token: {words}\n  {:.1000}", definition.title, definition.auth.help))
            }
            Error::Refused(words) => Error::Refused(format!("{} gave no token: {words}", definition.title)),
            error => error,
        })
    }
}

impl TokenServer<'_> {
    pub(crate) fn credentials_of(&self, reply: &BasicTokenResponse) -> Result<Credentials> {
        let (lifetime, renewal) = (reply.expires_in().map(|time| time.as_secs()), reply.refresh_token());
        self.credentials(Some(reply.access_token().secret()), lifetime, renewal.map(|token| &**token.secret()))
    }

    /// The credentials that were sent, with a new token that lasts for `lifetime` seconds.
    fn credentials(&self, token: Option<&str>, lifetime: Option<u64>, renewal: Option<&str>) -> Result<Credentials> {
        let secret = |text: Option<&str>| {
            text.filter(|text| !text.is_empty()).map(Secret::new).transpose().map_err(|why| Error::Refused(why.into()))
        };
        Ok(Credentials {
            token: Some(secret(token)?.ok_or_else(|| self.last_error())?),
            expires: lifetime.map(|seconds| now().saturating_add(seconds)),
            // A server that sends no new refresh token means the old one to stay.
            renewal: secret(renewal)?.or(self.sent.renewal.clone()),
            client_secret: self.sent.client_secret.clone(),
        })
    }
}

/// The command that gives a connector new credentials of the kind that it has.
pub fn command_to_renew(skill: &Record, credentials: &Credentials) -> String {
    let client = skill.consent.connection.as_ref().and_then(|connection| connection.client_id.as_deref());
    if let SkillKind::RemoteServer(url) = skill.kind() {
        let oauth = if client.is_some() { " --oauth" } else { "" };
        return format!("skillcell connector add --mcp {} --as {}{oauth}", shell_word(url.as_str()), skill.name);
    }
    let client = client.map(|id| format!(" --client-id {}", shell_word(id))).unwrap_or_default();
    let secret = if credentials.client_secret.is_some() { " --client-secret" } else { "" };
    format!("skillcell connector add {}{client}{secret}", skill.name)
}
