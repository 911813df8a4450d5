//! Signed webhooks: a forge's, and anyone's.

use hmac::{Hmac, Mac};
use serde::Deserialize;
use serde_json::Value;
use sha2::Sha256;
use skillcell_policy::Secret;

use super::{Service, text};
use crate::board::{Message, events};
use crate::config::has;
use crate::{Error, Result, Team};

/// One request to a webhook.
#[derive(Clone, Copy, Debug)]
pub struct Delivery<'a> {
    /// `X-Hub-Signature-256`.
    pub signature: &'a str,
    /// `X-GitHub-Event`, which Gitea sends too.
    pub event: &'a str,
    /// As it was signed.
    pub body: &'a [u8],
}

/// A source that is nothing but its webhook.
pub(super) struct Plain;

impl Service for Plain {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Payload {
    id: String,
    sender: String,
    text: String,
    thread: Option<String>,
    #[serde(default)]
    request: bool,
}

impl Delivery<'_> {
    fn is_signed_with(&self, secret: &Secret) -> bool {
        let given =
            self.signature.strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok()).unwrap_or_default();
        Hmac::<Sha256>::new_from_slice(secret.expose().as_bytes())
            .is_ok_and(|mac| mac.chain_update(self.body).verify_slice(&given).is_ok())
    }
}

impl Team {
    /// Takes a delivery. When this returns, its event is stored, or a poll is on its way to fetch it.
    pub async fn deliver(&self, name: &str, delivery: Delivery<'_>) -> Result<()> {
        let is_signed =
            |source: &&super::Source| source.secret.as_ref().is_some_and(|secret| delivery.is_signed_with(secret));
        let source = self.sources.get(name).filter(is_signed).ok_or(Error::Unsigned)?;
        let malformed = |error| Error::Invalid(format!("the body is not the JSON of an event: {error}"));
        let message = match source.service.as_forge() {
            Some(forge) => {
                let payload: Value = serde_json::from_slice(delivery.body).map_err(malformed)?;
                let repository = text(&payload["repository"]["full_name"]);
                if !has(&self.config.sources[name].watch, &repository) {
                    return Ok(());
                }
                source.nudge.notify_one();
                forge.delivered(&repository, delivery.event, &payload).await?
            }
            None => {
                let Payload { id, sender, text, thread, request } =
                    serde_json::from_slice(delivery.body).map_err(malformed)?;
                if id.is_empty() {
                    return Err(Error::Invalid(
                        "`id` is empty, and it is what tells one event from another".to_owned(),
                    ));
                }
                Some(Message {
                    thread: thread.unwrap_or_else(|| id.clone()),
                    key: id,
                    sender,
                    text,
                    addresses_agent: request,
                    ..Message::default()
                })
            }
        };
        message.map(|message| self.board.durably(|tables| events::add(tables, name, &message))).transpose()?;
        self.wake.notify_one();
        Ok(())
    }
}
