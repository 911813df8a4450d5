//! Holds machines' links, and answers their questions.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use skillcell_relay::{self as relay, Append, Attached, Link, Membership, ToHub, reply};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::store::Appending;
use crate::{Error, Hub, Result};

/// A link that has not attached by then was a command's, and is closed.
const UNATTACHED_LIFE: Duration = Duration::from_secs(60);
/// One link's questions are answered no faster than this, after a second's worth at once.
const QUESTION_INTERVAL: Duration = Duration::from_millis(2);
const BURST: Duration = Duration::from_secs(1);
/// The most links that one machine has to one instance: its server's, and those of its commands.
const MAX_LINKS: usize = 8;
const MAX_ENTRIES: usize = 10_000;
const MAX_INFO_BYTES: usize = 16 << 10;

/// The link over which a machine is reached.
pub(crate) struct Held {
    pub(crate) link: Link,
    /// Tells this link from the machine's earlier and later ones.
    pub(crate) id: String,
}

struct Peer {
    hub: Arc<Hub>,
    machine: String,
    link_id: String,
    /// When its questions so far would have been due.
    due: Mutex<Instant>,
}

impl Hub {
    /// Serves the upgraded connection of `machine`, whose token has been checked, until it ends.
    pub async fn serve_link(
        self: Arc<Self>,
        machine: String,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) {
        let Some(_place) = self.links.take(&machine, MAX_LINKS) else { return };
        let peer = Arc::new(Peer {
            hub: self.clone(),
            machine,
            link_id: skillcell_ambient::new_id(),
            due: Instant::now().into(),
        });
        let answering = peer.clone();
        let link = Link::accept(stream, move |link, question| answering.clone().answer(link, question)).await;
        let is_held = || self.held.lock().get(&peer.machine).is_some_and(|held| held.id == peer.link_id);
        if timeout(UNATTACHED_LIFE, link.closed()).await.is_err() && !is_held() {
            link.close();
        }
        link.closed().await;
        peer.detach().await;
    }
}

impl Peer {
    async fn answer(self: Arc<Self>, link: Link, question: ToHub) -> relay::Result<Value> {
        self.wait_for_turn().await;
        let (Self { hub, machine, .. }, lease) = (&*self, self.hub.settings.lease);
        let store = &hub.store;
        match question {
            ToHub::Attach { version, has_pool } => reply(self.attach(link, &version, has_pool).await?),
            ToHub::Waiting(count) => reply(store.set_waiting(machine, count).await?),
            ToHub::Open { session, lease } => reply(store.open_session(machine, &session, lease).await?),
            ToHub::Append(append) => reply(self.append(append).await?),
            ToHub::Read { key, after } => reply(store.read_own(machine, key, after).await?),
            ToHub::Forget(sessions) => reply(store.forget_sessions(machine, &sessions).await?),
            ToHub::Join(name) => reply(Membership {
                pool: store.join(machine, &name).await?,
                lease_millis: millis(lease),
                keep_millis: millis(hub.settings.keep),
            }),
            ToHub::Take { pool, wanted } => reply(store.take_lease(machine, &pool, &wanted, lease).await?),
            ToHub::Renew(token) => reply(store.renew_lease(machine, token, lease).await?),
            ToHub::Changes { pool, after } => reply(store.changes(machine, &pool, after).await?),
            ToHub::Commit(commit) => reply(store.commit(machine, commit, hub.settings.keep_bytes).await?),
        }
    }

    async fn wait_for_turn(&self) {
        let (now, due) = (Instant::now(), {
            let mut due = self.due.lock();
            *due = Instant::now().max(*due) + QUESTION_INTERVAL;
            *due
        });
        if due > now + BURST {
            sleep_until(due - BURST).await;
        }
    }

    async fn attach(&self, link: Link, version: &str, has_pool: bool) -> Result<Attached> {
        let Self { hub, machine, link_id, .. } = self;
        let attached = hub.store.attach(machine, &hub.id, link_id, version, has_pool, hub.settings.keep).await?;
        let earlier = hub.held.lock().insert(machine.clone(), Held { link: link.clone(), id: link_id.clone() });
        earlier.filter(|earlier| earlier.id != *link_id).inspect(|earlier| earlier.link.close());
        // The link may have ended, and been cleared away, while the statement ran.
        if link.is_closed() || hub.closed.is_cancelled() {
            link.close();
            self.detach().await;
        }
        Ok(attached)
    }

    async fn detach(&self) {
        let Self { hub, machine, link_id, .. } = self;
        {
            let mut held = hub.held.lock();
            if held.get(machine).is_some_and(|held| held.id == *link_id) {
                held.remove(machine);
            }
        }
        while !hub.closed.is_cancelled() && hub.store.detach(machine, link_id).await.is_err() {
            sleep(hub.settings.lease / 4).await;
        }
    }

    /// A batch is one statement, so nothing that could fail it may get in.
    async fn append(&self, Append { key, after, entries, info }: Append) -> Result<bool> {
        let is_one_line = |entry: &String| !entry.contains(['\0', '\n', '\r']);
        let (info, count) = (info.is_object().then(|| info.to_string()), entries.len());
        let info =
            info.filter(|info| info.len() <= MAX_INFO_BYTES && count <= MAX_ENTRIES && entries.iter().all(is_one_line));
        let (Some(info), Ok(after)) = (info, u32::try_from(after)) else {
            return Err(Error::Invalid("the events or the session's description are malformed".to_owned()));
        };
        let is_added =
            self.hub.appends.run(Appending { machine: self.machine.clone(), key, after, entries, info }).await?;
        self.hub.metrics.events_stored.add(if is_added { count } else { 0 });
        Ok(is_added)
    }
}

impl From<Error> for relay::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(cause) => Self::Refused(cause),
            error => Self::Unavailable(error.to_string()),
        }
    }
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
