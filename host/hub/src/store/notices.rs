//! `LISTEN` and `NOTIFY`: how instances hear of new events, and send one another messages.
//!
//! A message is never put into a table, so a file that passes through the hub is not kept.

use std::time::Duration;

use futures::StreamExt;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_postgres::{AsyncMessage, Client, Notification};

use super::{PATIENCE, Store};
use crate::{Error, Result};

/// The channel on which the keys of sessions with new events come.
pub(super) const EVENTS: &str = "skillcell_events";
/// PostgreSQL takes less than 8,000 bytes in a notification.
const PART_BYTES: usize = 7900;
/// After this much silence, the connection is tested.
const QUIET: Duration = Duration::from_secs(5);

pub(crate) enum Notice {
    /// The sessions with these keys have new events.
    Events(Vec<i64>),
    /// Another instance has sent this.
    Message(String),
}

/// A connection of its own, which listens.
pub(crate) struct Listener {
    client: Client,
    notifications: mpsc::UnboundedReceiver<Notification>,
    /// The parts of a message so far. They come in order and with no others between, since they are one transaction.
    partial: String,
}

fn channel(instance: &str) -> String {
    format!("skillcell_{instance}")
}

impl Store {
    pub(crate) async fn listen(&self, instance: &str) -> Result<Listener> {
        let connect = async {
            let (client, mut connection) = self.database.config.connect(self.database.tls.clone()).await?;
            let (sender, notifications) = mpsc::unbounded_channel();
            tokio::spawn(async move {
                let mut messages = futures::stream::poll_fn(|context| connection.poll_message(context));
                while let Some(Ok(message)) = messages.next().await {
                    if let AsyncMessage::Notification(notification) = message {
                        sender.send(notification).ok();
                    }
                }
            });
            client.batch_execute(&format!("LISTEN {EVENTS}; LISTEN {}", channel(instance))).await?;
            Ok(Listener { client, notifications, partial: String::new() })
        };
        timeout(PATIENCE, connect).await.unwrap_or_else(|_| Err(Error::Database("it does not answer".to_owned())))
    }

    /// Sends a message of any length to an instance. It is lost if that instance is not listening.
    pub(crate) async fn tell(&self, instance: &str, mut message: &str) -> Result<()> {
        let mut parts = Vec::new();
        while !message.is_empty() {
            let (part, rest) = message.split_at(message.floor_char_boundary(PART_BYTES));
            // Each part says how much follows it. That also keeps PostgreSQL from dropping one as a duplicate.
            parts.push(format!("{} {part}", rest.len()));
            message = rest;
        }
        self.run("SELECT pg_notify($1, part) FROM unnest($2::text[]) AS part", &[&channel(instance), &parts]).await
    }
}

impl Listener {
    /// Waits for the next notice. After an error, notices may have been missed.
    pub(crate) async fn next(&mut self) -> Result<Notice> {
        let lost = || Error::Database("the connection was lost".to_owned());
        loop {
            let Ok(received) = timeout(QUIET, self.notifications.recv()).await else {
                timeout(PATIENCE, self.client.batch_execute("")).await.map_err(|_| lost())??;
                continue;
            };
            let notification = received.ok_or_else(lost)?;
            if notification.channel() == EVENTS {
                return Ok(Notice::Events(notification.payload().split(',').flat_map(str::parse).collect()));
            }
            let (following, part) = notification.payload().split_once(' ').unwrap_or_default();
            self.partial.push_str(part);
            if following == "0" {
                return Ok(Notice::Message(std::mem::take(&mut self.partial)));
            }
        }
    }
}
