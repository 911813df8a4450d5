//! Reaches a machine from any instance. A question for a machine that another instance holds goes there by `NOTIFY`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillcell_relay::{self as relay, ToMachine};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use crate::{Error, Hub, Result};

/// A machine may have to compile a component before it can answer.
const PATIENCE: Duration = Duration::from_secs(120);
/// How often a forwarded question checks that the same instance still holds its machine, and still has the question.
const HOLDER_CHECK: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Ask {
        id: String,
        from: String,
        machine: String,
        question: Value,
    },
    /// A notification is lost while its instance is not listening. This has the holder say if the question or its reply was.
    Check {
        id: String,
        from: String,
    },
    Reply {
        id: String,
        result: relay::Result<Value>,
    },
}

/// The questions that are between instances, by their ids.
#[derive(Default)]
pub(crate) struct Forwarded {
    /// Those that this instance waits for.
    sent: Mutex<HashMap<String, oneshot::Sender<relay::Result<Value>>>>,
    /// Those that this instance has yet to reply to.
    received: Mutex<HashSet<String>>,
}

impl Forwarded {
    /// Forgets the questions whose askers have stopped waiting.
    pub(crate) fn prune(&self) {
        self.sent.lock().retain(|_, asker| !asker.is_closed());
    }
}

impl Hub {
    /// Asks a machine, whichever instance holds it.
    pub async fn ask<T: DeserializeOwned>(&self, machine: &str, question: &ToMachine) -> Result<T> {
        let holder = self.store.holder(machine).await?.ok_or(Error::Offline)?;
        let value = match holder == self.id {
            true => self.ask_held(machine, question).await?,
            false => self.forward(&holder, machine, question).await?,
        };
        Ok(serde_json::from_value(value).map_err(|error| relay::Error::Refused(error.to_string()))?)
    }

    async fn ask_held(&self, machine: &str, question: &impl Serialize) -> relay::Result<Value> {
        let link = self.held.lock().get(machine).map(|held| held.link.clone());
        link.ok_or_else(|| relay::Error::Unavailable("it is reconnecting".to_owned()))?.ask(question, PATIENCE).await
    }

    async fn forward(&self, holder: &str, machine: &str, question: &ToMachine) -> Result<Value> {
        let (id, (asker, answered)) = (skillcell_ambient::new_id(), oneshot::channel());
        self.forwarded.sent.lock().insert(id.clone(), asker);
        self.metrics.forwarded.add(1);
        let check = json!(Message::Check { id: id.clone(), from: self.id.clone() }).to_string();
        let ask = Message::Ask { id, from: self.id.clone(), machine: machine.to_owned(), question: json!(question) };
        self.store.tell(holder, &json!(ask).to_string()).await?;
        let moved = async {
            loop {
                sleep(HOLDER_CHECK).await;
                if self.store.holder(machine).await?.as_deref() != Some(holder) {
                    return Err(relay::Error::Unavailable("its connection was lost".to_owned()).into());
                }
                self.store.tell(holder, &check).await?;
            }
        };
        tokio::select! {
            answer = timeout(PATIENCE, answered) => match answer {
                Ok(Ok(result)) => Ok(result?),
                _ => Err(relay::Error::Unavailable("no reply came in time".to_owned()).into()),
            },
            lost = moved => lost,
        }
    }

    /// Takes a message from another instance.
    pub(crate) fn take_message(self: &Arc<Self>, text: &str) {
        match serde_json::from_str(text) {
            Ok(Message::Reply { id, result }) => {
                self.forwarded.sent.lock().remove(&id).and_then(|asker| asker.send(result).ok());
            }
            Ok(Message::Ask { id, from, machine, question }) => {
                self.forwarded.received.lock().insert(id.clone());
                let hub = self.clone();
                tokio::spawn(async move { hub.reply(id, &from, hub.ask_held(&machine, &question).await).await });
            }
            Ok(Message::Check { id, from }) if !self.forwarded.received.lock().contains(&id) => {
                let (hub, lost) =
                    (self.clone(), relay::Error::Unavailable("a message between instances was lost".to_owned()));
                tokio::spawn(async move { hub.reply(id, &from, Err(lost)).await });
            }
            Ok(Message::Check { .. }) => {}
            Err(error) => tracing::warn!("another instance sent a message that this one cannot read: {error}"),
        }
    }

    async fn reply(&self, id: String, asker: &str, result: relay::Result<Value>) {
        // If this fails, the asker's next check finds that out.
        self.store.tell(asker, &json!(Message::Reply { id: id.clone(), result }).to_string()).await.ok();
        self.forwarded.received.lock().remove(&id);
    }
}
