//! The machine's side: enrolling, dialling out, and holding on to whichever link is up.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillcell_egress::{Reply, ambient_post, ambient_upgrade};

use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::Role as Side;
use url::Url;

use crate::{Error, Link, Result, ToHub, ToMachine, VERSION, VERSION_HEADER};

/// How long a machine waits for the hub's reply.
const PATIENCE: Duration = Duration::from_secs(30);

/// What a machine sends in order to enrol.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Enrolling {
    /// The code that the machine's owner was shown.
    pub code: String,
    /// What the machine is listed as.
    pub name: String,
}

/// What a machine gets for its code.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Enrolled {
    /// The machine's id.
    pub machine: String,
    /// The token with which it connects. It is shown only this once.
    pub token: String,
}

/// Trades a code for this machine's token at `hub`.
pub async fn enrol(hub: &Url, enrolling: &Enrolling) -> Result<Enrolled> {
    let headers = [("content-type", "application/json"), (VERSION_HEADER, &*VERSION.to_string())];
    let sent = ambient_post(&route(hub, "/hub/enrol"), &headers, json!(enrolling).to_string().into()).await;
    match sent.map_err(|error| Error::Unavailable(error.to_string()))? {
        answer if answer.status == 200 => serde_json::from_slice(&answer.body).map_err(|_| refusal(&answer)),
        answer => Err(refusal(&answer)),
    }
}

/// Connects to `hub`. `answer` replies to each of the hub's questions.
pub async fn dial<F>(hub: &Url, token: &str, answer: impl Fn(Link, ToMachine) -> F + Send + 'static) -> Result<Link>
where
    F: Future<Output = Result<Value>> + Send + 'static,
{
    let (bearer, key, version) = (format!("Bearer {token}"), generate_key(), VERSION.to_string());
    let headers = [
        ("authorization", &*bearer),
        ("connection", "upgrade"),
        ("upgrade", "websocket"),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", &key),
        (VERSION_HEADER, &version),
    ];
    let upgraded = ambient_upgrade(&route(hub, "/hub/link"), &headers).await;
    match upgraded.map_err(|error| Error::Unavailable(error.to_string()))? {
        Ok(stream) => Ok(Link::start(stream, Side::Client, answer).await),
        Err(answer) => Err(refusal(&answer)),
    }
}

fn route(hub: &Url, path: &str) -> Url {
    let mut url = hub.clone();
    url.set_path(path);
    url
}

fn refusal(Reply { status, body, .. }: &Reply) -> Error {
    let said = serde_json::from_slice::<Value>(body).ok().and_then(|body| Some(body["error"].as_str()?.to_owned()));
    let cause = said.unwrap_or_else(|| format!("it answered {status}, and not as a Skillcell hub does"));
    if matches!(status, 429 | 500..) { Error::Unavailable(cause) } else { Error::Refused(cause) }
}

/// A machine's way to its hub, across reconnections. Clones share it.
#[derive(Clone, Default)]
pub struct Uplink(Arc<Mutex<Option<Link>>>);

impl Uplink {
    /// Uses `link` from now on.
    pub fn set(&self, link: Link) {
        *self.0.lock() = Some(link);
    }

    /// Asks the hub. It fails at once if no link is up.
    pub async fn ask<T: DeserializeOwned>(&self, question: &ToHub) -> Result<T> {
        let link = self.0.lock().clone().filter(|link| !link.is_closed());
        link.ok_or_else(|| Error::Unavailable("the hub cannot be reached".to_owned()))?.ask(question, PATIENCE).await
    }
}
