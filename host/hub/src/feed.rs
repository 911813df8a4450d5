//! A session's events for one client.
//!
//! Each client reads from PostgreSQL at its own pace and from its own number on. A notification only says when to
//! look. So a lost one costs time and no event, and nothing is queued for a slow client.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::store::{Page, Reading};
use crate::{Hub, Result, Viewer};

/// How soon a silent stream notices that its device was revoked. No event is sent without that check.
const LOOK_AGAIN: Duration = Duration::from_secs(5);

/// The feeds of this instance, by their sessions' keys.
#[derive(Default)]
pub(crate) struct Watchers(Mutex<HashMap<i64, watch::Sender<()>>>);

impl Watchers {
    pub(crate) fn wake(&self, keys: impl Iterator<Item = i64>) {
        let all = self.0.lock();
        keys.filter_map(|key| all.get(&key)).for_each(|feeds| feeds.send_replace(()));
    }

    pub(crate) fn wake_all(&self) {
        self.0.lock().values().for_each(|feeds| feeds.send_replace(()));
    }

    /// Forgets the sessions that nobody reads any more.
    pub(crate) fn prune(&self) {
        self.0.lock().retain(|_, feeds| !feeds.is_closed());
    }
}

/// One client's place in one session.
pub struct Feed {
    hub: Arc<Hub>,
    reading: Reading,
    follows: bool,
    is_behind: bool,
    changes: watch::Receiver<()>,
}

impl Hub {
    /// The events after the number `after` of the session with this `key`. Unless it `follows`, the feed ends after the
    /// events so far.
    pub fn feed(self: &Arc<Self>, viewer: Viewer, key: i64, after: u64, follows: bool) -> Feed {
        let changes = self.watchers.0.lock().entry(key).or_default().subscribe();
        Feed { hub: self.clone(), reading: Reading { key, after, viewer }, follows, is_behind: true, changes }
    }
}

impl Feed {
    /// The next events, each after its number. The feed ends once its session is deleted or its viewer has lost access.
    pub async fn next(&mut self) -> Result<Option<Vec<(u64, String)>>> {
        while self.is_behind || self.follows {
            if !self.is_behind {
                tokio::time::timeout(LOOK_AGAIN, self.changes.changed()).await.ok();
            }
            self.changes.mark_unchanged();
            let Some(Page { entries, last }) = self.hub.reads.run(self.reading.clone()).await? else { break };
            self.reading.after += entries.len() as u64;
            self.is_behind = self.reading.after < last;
            if !entries.is_empty() {
                self.hub.metrics.events_sent.add(entries.len());
                return Ok(Some(entries));
            }
        }
        Ok(None)
    }
}
