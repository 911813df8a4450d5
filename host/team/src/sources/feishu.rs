//! Feishu and Lark. A thread is `chat/message`, with the message that the others reply to.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Connector, Polled, Service, Window, text};
use crate::Result;
use crate::board::Message;
use crate::board::outbox::Post;

pub(super) struct Feishu(pub(super) Connector);

/// The words in a message's content, whether that is plain or rich.
fn words(content: &Value) -> Vec<String> {
    match content {
        Value::Array(parts) => parts.iter().flat_map(words).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, field)| {
                if matches!(&**key, "text" | "title") && field.is_string() { vec![text(field)] } else { words(field) }
            })
            .collect(),
        _ => Vec::new(),
    }
}

impl Feishu {
    async fn messages(&self, chat: &str, listed: &[Value]) -> Result<Vec<Message>> {
        // The bot goes by its own ID in some places, and by its app's in others.
        let own = [text(&self.0.account().await?["open_id"]), self.0.connection()?.user.unwrap_or_default()];
        let message = |said: &Value| Message {
            key: text(&said["id"]),
            thread: format!("{chat}/{}", text(said.get("root_id").unwrap_or(&said["id"]))),
            sender: text(&said["sender"]),
            text: words(&serde_json::from_str(&text(&said["content"])).unwrap_or_default()).join(" "),
            addresses_agent: said["mentions"].as_array().into_iter().flatten().any(|id| own.contains(&text(id))),
            is_own: own.contains(&text(&said["sender"])),
            ..Message::default()
        };
        Ok(listed.iter().filter(|said| said["type"] != "system").map(message).collect())
    }

    async fn since(&self, chat: &str, seconds: i64) -> Result<Vec<Value>> {
        self.0.list("list_messages", json!({"chat": chat, "start_time": seconds})).await
    }
}

#[async_trait]
impl Service for Feishu {
    async fn poll(&self, chat: &str, window: &Window) -> Result<Polled> {
        let listed = self.since(chat, window.since).await?;
        let millis = listed.iter().filter_map(|said| text(&said["created"]).parse::<i64>().ok()).max();
        let (messages, latest) = (self.messages(chat, &listed).await?, millis.map(|millis| millis / 1000));
        Ok(Polled { messages, latest, ..Polled::default() })
    }

    async fn history(&self, thread: &str) -> Result<Option<Vec<Message>>> {
        let (chat, _) = thread.split_once('/').unwrap_or_default();
        let newest =
            self.0.call("list_messages", json!({"chat": chat, "order": "ByCreateTimeDesc", "limit": 50})).await?;
        let listed: Vec<_> = newest["items"].as_array().into_iter().flatten().rev().cloned().collect();
        self.messages(chat, &listed).await.map(Some)
    }

    async fn say(&self, thread: &str, post: &Post) -> Result<()> {
        let (_, message) = thread.split_once('/').unwrap_or_default();
        // As a tag, `<at user_id="all">` would call everyone.
        let words = format!("{}\n({})", post.text.replace("<at", "< at"), post.marker);
        self.0.call("reply", json!({"message": message, "text": words, "uuid": post.marker})).await.map(drop)
    }

    async fn has_said(&self, thread: &str, post: &Post) -> Result<bool> {
        let (chat, _) = thread.split_once('/').unwrap_or_default();
        let listed = self.since(chat, post.queued / 1000 - 120).await?;
        Ok(self.messages(chat, &listed).await?.iter().any(|said| said.is_own && said.text.contains(&post.marker)))
    }
}
