//! Feishu and Lark. A thread is `chat/message`, with the message that the others reply to.

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Connector, Polled, Service, Window, text};
use crate::Result;
use crate::board::Message;
use crate::board::outbox::Post;

/// A message shows that it has a thread only once it has, so messages are looked at again for this many seconds.
const THREAD_LIFE: i64 = 24 * 3600;
const LATEST_REPLIES: u32 = 50;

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

fn seconds(said: &Value) -> i64 {
    text(&said["created"]).parse().map_or(0, |millis: i64| millis / 1000)
}

/// Each message once, the oldest first. A thread's list and its chat's can both have one.
fn in_order(mut listed: Vec<Value>) -> Vec<Value> {
    listed.sort_by_key(|said| (text(&said["created"]), text(&said["id"])));
    listed.dedup_by_key(|said| text(&said["id"]));
    listed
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

    /// A thread's messages from that time on. A chat's own list has only the first message of each thread.
    async fn replies(&self, thread_id: &str, since: i64) -> Result<Vec<Value>> {
        let mut arguments = json!({"thread": thread_id, "order": "ByCreateTimeDesc", "limit": LATEST_REPLIES});
        let mut listed = Vec::new();
        loop {
            let mut page = self.0.call("list_thread", arguments.clone()).await?;
            listed.append(page["items"].as_array_mut().unwrap_or(&mut Vec::new()));
            if page["more"] != true || listed.last().is_none_or(|oldest| seconds(oldest) < since) {
                return Ok(listed);
            }
            arguments["cursor"] = page["cursor"].take();
        }
    }

    /// The replies in the thread that a message begins, if it begins one.
    async fn replies_to(&self, message: &str, since: i64) -> Result<Vec<Value>> {
        match self.0.call("get_message", json!({"message": message})).await?["thread_id"].as_str() {
            Some(thread_id) => self.replies(thread_id, since).await,
            None => Ok(Vec::new()),
        }
    }
}

#[async_trait]
impl Service for Feishu {
    async fn poll(&self, chat: &str, window: &Window) -> Result<Polled> {
        let (mut listed, mut trouble) = (self.since(chat, window.since - THREAD_LIFE).await?, None);
        let latest = listed.iter().map(seconds).max();
        let threads: BTreeSet<_> =
            listed.iter().filter_map(|said| said["thread_id"].as_str().map(str::to_owned)).collect();
        let roots = window.subscribed.iter().filter_map(|(thread, _)| thread.rsplit('/').next());
        let older = window.in_this_round(roots.filter(|root| listed.iter().all(|said| said["id"] != *root)));
        // A thread waits for its round, so it may have missed some polls. One that is gone must not hold up the rest.
        let mut keep = |replies: Result<Vec<_>>| {
            replies.map_or_else(|error| trouble = Some(error), |replies| listed.extend(replies))
        };
        for thread_id in window.in_this_round(threads) {
            keep(self.replies(&thread_id, window.since - THREAD_LIFE).await);
        }
        for root in older {
            keep(self.replies_to(root, window.since - THREAD_LIFE).await);
        }
        listed.retain(|said| seconds(said) >= window.start);
        Ok(Polled { messages: self.messages(chat, &in_order(listed)).await?, latest, trouble, ..Polled::default() })
    }

    async fn history(&self, thread: &str) -> Result<Option<Vec<Message>>> {
        let (chat, root) = thread.split_once('/').unwrap_or_default();
        let mut newest =
            self.0.call("list_messages", json!({"chat": chat, "order": "ByCreateTimeDesc", "limit": 50})).await?;
        // The first message may have been recalled.
        let mut listed = self.replies_to(root, 0).await.unwrap_or_default();
        listed.append(newest["items"].as_array_mut().unwrap_or(&mut Vec::new()));
        self.messages(chat, &in_order(listed)).await.map(Some)
    }

    async fn say(&self, thread: &str, post: &Post) -> Result<()> {
        let (_, message) = thread.split_once('/').unwrap_or_default();
        // As a tag, `<at user_id="all">` would call everyone.
        let words = format!("{}\n({})", post.text.replace("<at", "< at"), post.marker);
        self.0.call("reply", json!({"message": message, "text": words, "uuid": post.marker})).await.map(drop)
    }

    async fn has_said(&self, thread: &str, post: &Post) -> Result<bool> {
        let ((chat, root), since) = (thread.split_once('/').unwrap_or_default(), post.queued / 1000 - 120);
        // If the thread cannot be read, the post's `uuid` keeps it from being made twice.
        let listed = [self.since(chat, since).await?, self.replies_to(root, since).await.unwrap_or_default()].concat();
        Ok(self.messages(chat, &listed).await?.iter().any(|said| said.is_own && said.text.contains(&post.marker)))
    }
}
