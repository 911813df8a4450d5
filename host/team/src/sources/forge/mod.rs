//! GitHub and Gitea, whose connectors have the same tools.

mod events;

use std::collections::HashSet;

use async_trait::async_trait;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Connector, Polled, Service, Window, text};
use crate::board::Message;
use crate::board::outbox::Post;
use crate::config::SourceKind;
use crate::git::Remote;
use crate::{Error, Result};

pub(crate) struct Forge {
    connector: Connector,
    kind: SourceKind,
    /// The repositories whose check runs the token may not read.
    without_check_runs: Mutex<HashSet<String>>,
}

pub(crate) struct Pull {
    pub(crate) thread: String,
    pub(crate) url: String,
}

/// The arguments that name a repository, and these others.
fn within(repository: &str, mut others: Value) -> Value {
    let (owner, name) = repository.split_once('/').unwrap_or_default();
    (others["owner"], others["repo"]) = (owner.into(), name.into());
    others
}

/// The repository of an issue's or a pull request's thread, and the arguments that name that. A commit has none.
fn issue_of(thread: &str) -> Option<(&str, Value)> {
    let (repository, number) = thread.split_once('#')?;
    Some((repository, within(repository, json!({"number": number.parse::<u64>().ok()?}))))
}

fn thread(repository: &str, number: &str) -> String {
    format!("{}#{number}", repository.to_lowercase())
}

fn pull(repository: &str, found: &Value) -> Pull {
    Pull { thread: thread(repository, &text(&found["number"])), url: text(&found["url"]) }
}

impl Forge {
    pub(super) fn new(connector: Connector, kind: SourceKind) -> Self {
        Self { connector, kind, without_check_runs: Mutex::default() }
    }

    /// Worked out from the connector's own URL, so that no reply can send the token elsewhere.
    pub(crate) async fn remote(&self, repository: &str) -> Result<Remote> {
        let mut url = self.connector.connection()?.base_url;
        let root = ["/api/v1", "/api/v3"]
            .iter()
            .fold(url.path().trim_end_matches('/'), |path, api| path.trim_end_matches(api));
        url.set_path(&format!("{root}/{repository}.git"));
        if let Some(host) = url
            .host_str()
            .and_then(|host| host.strip_prefix("api."))
            .filter(|host| *host == "github.com" || host.ends_with(".ghe.com"))
            .map(str::to_owned)
        {
            url.set_host(Some(&host)).ok();
        }
        Ok(Remote { url, token: self.connector.token().await? })
    }

    pub(crate) fn may_write(&self) -> Result<bool> {
        Ok(!self.connector.connection()?.read_only)
    }

    pub(crate) async fn default_branch(&self, repository: &str) -> Result<String> {
        Ok(text(&self.connector.call("get_repository", within(repository, json!({}))).await?["default_branch"]))
    }

    /// The pull request from this branch, if it is among the newest.
    pub(crate) async fn find_pull(&self, repository: &str, head: &str) -> Result<Option<Pull>> {
        let all = self
            .connector
            .call("list_pull_requests", within(repository, json!({"state": "all", "limit": 500})))
            .await?;
        let me = self.login().await?;
        let is_own = |found: &&Value| found["head"] == head && found["author"] == *me;
        Ok(all["items"].as_array().into_iter().flatten().find(is_own).map(|found| pull(repository, found)))
    }

    pub(crate) async fn open_pull(
        &self,
        repository: &str,
        head: &str,
        base: &str,
        title: &str,
        body: &str,
    ) -> Result<Pull> {
        let arguments = within(repository, json!({"head": head, "base": base, "title": title, "body": body}));
        Ok(pull(repository, &self.connector.call("create_pull_request", arguments).await?))
    }

    pub(crate) async fn is_closed(&self, thread: &str) -> Result<bool> {
        let (_, issue) = issue_of(thread).ok_or_else(|| Error::Conflict(format!("{thread} is no pull request")))?;
        Ok(self.connector.call("get_issue", issue).await?["state"] == "closed")
    }

    async fn login(&self) -> Result<String> {
        Ok(text(&self.connector.account().await?["login"]))
    }
}

#[async_trait]
impl Service for Forge {
    async fn poll(&self, repository: &str, window: &Window) -> Result<Polled> {
        self.recent(repository, window).await
    }

    async fn history(&self, thread: &str) -> Result<Option<Vec<Message>>> {
        let Some((repository, issue)) = issue_of(thread) else {
            return Ok(None);
        };
        let reader = self.reader(repository).await?;
        let first = reader.issue(&self.connector.call("get_issue", issue.clone()).await?);
        let comments = self.connector.list("list_comments", issue).await?;
        Ok(Some([first].into_iter().chain(comments.iter().map(|comment| reader.comment(comment))).collect()))
    }

    async fn say(&self, thread: &str, post: &Post) -> Result<()> {
        let Some((_, mut arguments)) = issue_of(thread) else {
            return Ok(());
        };
        arguments["body"] = format!("{}\n\n<!-- skillcell {} -->", post.text, post.marker).into();
        self.connector.call("comment", arguments).await.map(drop)
    }

    async fn has_said(&self, thread: &str, post: &Post) -> Result<bool> {
        let Some((repository, _)) = issue_of(thread) else {
            return Ok(false);
        };
        let since = Timestamp::from_millisecond(post.queued - 120_000).unwrap_or_default();
        let (reader, comments) = (
            self.reader(repository).await?,
            self.connector.list_readable("recent_comments", within(repository, json!({"since": since}))).await?.items,
        );
        Ok(comments
            .iter()
            .map(|comment| reader.comment(comment))
            .any(|said| said.is_own && said.text.contains(&post.marker)))
    }

    fn as_forge(&self) -> Option<&Forge> {
        Some(self)
    }
}
