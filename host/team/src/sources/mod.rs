//! Where events come from, and where answers go.

mod connector;
mod feishu;
mod forge;
mod polling;
mod slack;
mod webhook;

use std::sync::Arc;

use async_trait::async_trait;
pub(crate) use forge::{Forge, Pull};
use skillcell_broker::{Broker, Fence};
use skillcell_policy::Secret;
use tokio::sync::Notify;
pub use webhook::Delivery;

use self::connector::{Connector, Readable};
use crate::board::outbox::Post;
use crate::board::{Message, Repository};
use crate::config::{SourceKind, SourceSettings};
use crate::pool::SourceLease;
use crate::{Error, Result, Team, Ticket};

const THREADS_PER_POLL: usize = 20;

/// One of `[sources]`.
pub(crate) struct Source {
    pub(crate) service: Box<dyn Service>,
    /// The secret with which its webhook is signed.
    secret: Option<Secret>,
    /// Notifying this has the source polled at once.
    nudge: Notify,
    /// In a pool, only the machine with this lease polls the source and posts to it.
    pub(crate) lease: Arc<SourceLease>,
}

/// What differs from one kind of source to the next. The defaults are a plain webhook's, which can only be listened to.
#[async_trait]
pub(crate) trait Service: Send + Sync {
    /// What has happened in one repository, channel or chat. It may repeat what it gave before.
    async fn poll(&self, _place: &str, _window: &Window) -> Result<Polled> {
        Ok(Polled::default())
    }

    /// A thread's messages, the oldest first, if the service can be asked.
    async fn history(&self, _thread: &str) -> Result<Option<Vec<Message>>> {
        Ok(None)
    }

    /// Posts in a thread, as text, and with the post's marker.
    async fn say(&self, _thread: &str, _post: &Post) -> Result<()> {
        Ok(())
    }

    /// Whether the agent's own account has posted that marker there.
    async fn has_said(&self, _thread: &str, _post: &Post) -> Result<bool> {
        Ok(false)
    }

    fn as_forge(&self) -> Option<&Forge> {
        None
    }
}

/// What a poll looks at. Times are seconds since 1970.
pub(crate) struct Window {
    /// When the place was first watched. Nothing older is an event.
    start: i64,
    /// All that changed before this has been stored.
    since: i64,
    /// Its threads that open tickets subscribe to, the newest ticket first.
    subscribed: Vec<(String, Ticket)>,
    /// Whether a rule is about failed checks.
    wants_checks: bool,
    /// How many polls of this place came before, since the server started.
    round: usize,
}

impl Window {
    /// The threads that this poll reads. Each costs a request or two, so a poll takes only some and the next goes on.
    fn in_this_round<T>(&self, all: impl IntoIterator<Item = T>) -> Vec<T> {
        let all = Vec::from_iter(all);
        let batch = self.round % all.len().div_ceil(THREADS_PER_POLL).max(1);
        all.into_iter().skip(batch * THREADS_PER_POLL).take(THREADS_PER_POLL).collect()
    }
}

#[derive(Default)]
pub(crate) struct Polled {
    messages: Vec<Message>,
    /// The issues and pull requests that are closed.
    closed: Vec<String>,
    /// What could not be read, though the rest could.
    trouble: Option<Error>,
    /// The time of the latest change that was seen, in seconds by the service's own clock.
    latest: Option<i64>,
}

impl Polled {
    /// Takes a list's items, and notes what was missing from it.
    fn items_of(&mut self, Readable { items, gap }: Readable) -> Vec<serde_json::Value> {
        self.trouble = gap.or(self.trouble.take());
        items
    }
}

impl Source {
    pub(crate) fn open(broker: &Arc<Broker>, name: &str, settings: &SourceSettings, is_pooled: bool) -> Result<Self> {
        let lease = Arc::<SourceLease>::default();
        let fence = is_pooled.then(|| lease.clone() as Arc<dyn Fence>);
        let fail = |cause: String| Error::Config(format!("the source {name}: {cause}"));
        let connector = || Connector::open(broker, settings, fence.clone()).map_err(|error| fail(error.to_string()));
        let secret = |variable: &String| {
            let value = std::env::var(variable).ok().filter(|value| value.trim().len() >= 16);
            value
                .and_then(|value| Secret::new(&value).ok())
                .ok_or_else(|| fail(format!("set {variable} to its webhook's secret, of 16 characters or more")))
        };
        let service: Box<dyn Service> = match settings.kind {
            SourceKind::Gitea | SourceKind::Github => Box::new(Forge::new(connector()?, settings.kind)),
            SourceKind::Slack => Box::new(slack::Slack(connector()?)),
            SourceKind::Feishu => Box::new(feishu::Feishu(connector()?)),
            SourceKind::Webhook => Box::new(webhook::Plain),
        };
        Ok(Self { service, secret: settings.secret_env.as_ref().map(secret).transpose()?, nudge: Notify::new(), lease })
    }
}

impl Team {
    pub(crate) fn source(&self, name: &str) -> Result<&Source> {
        self.sources.get(name).ok_or_else(|| Error::Conflict(format!("the source {name} is no longer in the config")))
    }

    pub(crate) fn forge(&self, Repository { source, .. }: &Repository) -> Result<&Forge> {
        self.source(source)?
            .service
            .as_forge()
            .ok_or_else(|| Error::Conflict(format!("the source {source} is no longer a forge")))
    }
}

/// A field that is text or a number. Empty if it is not there.
fn text(value: &serde_json::Value) -> String {
    value.as_str().map(str::to_owned).or(value.as_i64().map(|number| number.to_string())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::Window;

    #[test]
    fn every_thread_gets_its_turn() {
        let taken = |round| {
            Window { start: 0, since: 0, subscribed: Vec::new(), wants_checks: false, round }.in_this_round(0..45)
        };
        assert_eq!([taken(0), taken(1), taken(2)].concat(), Vec::from_iter(0..45));
        assert_eq!(taken(3), Vec::from_iter(0..20));
    }
}
