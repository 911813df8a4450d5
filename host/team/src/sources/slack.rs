//! Slack. A thread is `channel/ts`, with the `ts` of the message that began it.

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Connector, Polled, Service, Window, text};
use crate::Result;
use crate::board::Message;
use crate::board::outbox::Post;

/// A reply shows only on its thread's first message, so those are looked at for this many seconds.
const THREAD_LIFE: i64 = 24 * 3600;

pub(super) struct Slack(pub(super) Connector);

fn seconds(ts: &Value) -> i64 {
    text(ts).split('.').next().and_then(|seconds| seconds.parse().ok()).unwrap_or(0)
}

/// All that a message says. An app keeps most of that in its blocks and attachments.
fn words(said: &Value) -> String {
    let mut parts = own_words(said);
    // What is attached to a person's message is a page that they linked or a message that they shared, and a stranger's words.
    if !said["bot_id"].is_null() {
        gather(&said["attachments"], &mut parts);
    }
    parts.join("\n")
}

/// A message's text and blocks. An attachment can quote another message, whose mentions are not this sender's.
fn own_words(said: &Value) -> Vec<String> {
    let mut parts = Vec::new();
    gather(&said["text"], &mut parts);
    // A person's message has its text a second time, as rich text.
    let has_text = !parts.is_empty();
    let blocks = said["blocks"].as_array().into_iter().flatten();
    blocks.filter(|block| !has_text || block["type"] != "rich_text").for_each(|block| gather(block, &mut parts));
    parts
}

/// Adds each text that is new, of the fields that the connector has picked.
fn gather(value: &Value, parts: &mut Vec<String>) {
    match value {
        Value::String(part) if !part.is_empty() && !parts.contains(part) => parts.push(part.clone()),
        Value::Array(items) => items.iter().for_each(|item| gather(item, parts)),
        Value::Object(field) if field.contains_key("value") => {
            parts.push(format!("{}: {}", text(&value["title"]), text(&value["value"])))
        }
        Value::Object(fields) => {
            fields.iter().filter(|(key, _)| *key != "type").for_each(|(_, field)| gather(field, parts))
        }
        _ => {}
    }
}

impl Slack {
    async fn messages(&self, channel: &str, mut listed: Vec<Value>, start: i64) -> Result<Vec<Message>> {
        let me = text(&self.0.account().await?["user_id"]);
        let is_said = |said: &Value| {
            matches!(said["subtype"].as_str(), None | Some("bot_message" | "thread_broadcast" | "file_share"))
        };
        listed.retain(|said| is_said(said) && seconds(&said["ts"]) >= start);
        listed.sort_by_key(|said| text(&said["ts"]));
        let message = |said: &Value| {
            let (words, first) = (words(said), said.get("thread_ts").unwrap_or(&said["ts"]));
            Message {
                key: format!("{channel} {}", text(&said["ts"])),
                thread: format!("{channel}/{}", text(first)),
                sender: text(said.get("user").unwrap_or(&said["bot_id"])),
                // A direct conversation is with the agent alone.
                addresses_agent: channel.starts_with('D')
                    || own_words(said).iter().any(|part| part.contains(&format!("<@{me}>"))),
                is_own: said["user"] == *me,
                text: words.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
                ..Message::default()
            }
        };
        Ok(listed.iter().map(message).collect())
    }
}

#[async_trait]
impl Service for Slack {
    async fn poll(&self, channel: &str, window: &Window) -> Result<Polled> {
        let oldest = (window.since - THREAD_LIFE).to_string();
        let mut listed = self.0.list("history", json!({"channel": channel, "oldest": oldest})).await?;
        let is_listed = |ts: &str| listed.iter().any(|first| first["ts"] == ts);
        let older =
            window.subscribed.iter().filter_map(|(thread, _)| thread.rsplit('/').next()).filter(|ts| !is_listed(ts));
        let answered = listed
            .iter()
            .filter(|first| seconds(&first["latest_reply"]) >= window.since)
            .map(|first| text(&first["ts"]));
        let mut trouble = None;
        for (ts, is_older) in answered
            .map(|ts| (ts, false))
            .chain(window.in_this_round(older).into_iter().map(|ts| (ts.to_owned(), true)))
            .collect::<BTreeSet<_>>()
        {
            // An older thread may have missed some polls.
            let oldest = if is_older { window.start } else { window.since };
            match self.0.list("thread", json!({"channel": channel, "ts": ts, "oldest": oldest.to_string()})).await {
                Ok(replies) => listed.extend(replies),
                Err(error) if is_older && error.to_string().contains("thread_not_found") => trouble = Some(error),
                Err(error) => return Err(error),
            }
        }
        let latest = listed.iter().map(|said| seconds(&said["ts"])).max();
        Ok(Polled {
            messages: self.messages(channel, listed, window.start).await?,
            closed: Vec::new(),
            trouble,
            latest,
        })
    }

    async fn history(&self, thread: &str) -> Result<Option<Vec<Message>>> {
        let (channel, ts) = thread.split_once('/').unwrap_or_default();
        let mut listed = self.0.list("thread", json!({"channel": channel, "ts": ts})).await?;
        // For a message with no thread yet, what came before it in the channel is its history.
        if listed.len() == 1 {
            let mut before = self.0.call("history", json!({"channel": channel, "latest": ts})).await?;
            listed.append(before["items"].as_array_mut().unwrap_or(&mut Vec::new()));
        }
        self.messages(channel, listed, 0).await.map(Some)
    }

    async fn say(&self, thread: &str, post: &Post) -> Result<()> {
        let (channel, ts) = thread.split_once('/').unwrap_or_default();
        // Unescaped, `<!channel>` would call everyone.
        let words = post.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        self.0
            .call("post", json!({"channel": channel, "thread_ts": ts, "text": format!("{words}\n({})", post.marker)}))
            .await
            .map(drop)
    }

    async fn has_said(&self, thread: &str, post: &Post) -> Result<bool> {
        Ok(self.history(thread).await?.iter().flatten().any(|said| said.is_own && said.text.contains(&post.marker)))
    }
}
