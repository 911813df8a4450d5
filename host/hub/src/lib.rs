//! The hub: a relay between people and their machines. It runs no agent and keeps no file, key or connector's token.
//!
//! A [`Hub`] is one instance, and holds nothing that a restart would lose. All instances share one PostgreSQL, which is
//! also their only way to one another.

mod batch;
mod feed;
mod forward;
mod links;
mod metrics;
mod places;
mod store;
mod upkeep;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use feed::Feed;
pub use metrics::Metrics;
use parking_lot::Mutex;
pub use places::{Place, Places};
pub use store::{
    CODE_LIFE, Database, Device, Machine, Person, Pool, Purpose, Share, Store, StoredSession, Viewer, Visitor,
};
use tokio_util::sync::CancellationToken;

use crate::batch::Batcher;
use crate::feed::Watchers;
use crate::forward::Forwarded;
use crate::links::Held;
use crate::store::{Appending, Page, Reading};

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

/// Why the hub could not do something.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// PostgreSQL failed, or cannot be reached.
    #[error("the hub's database failed: {0}")]
    Database(String),
    /// A setting or a request is wrong. The text says how.
    #[error("{0}")]
    Invalid(String),
    /// The machine is not connected to any instance.
    #[error("the machine is offline")]
    Offline,
    /// The machine did not answer, or refused.
    #[error("the machine did not answer: {0}")]
    Machine(#[from] skillcell_relay::Error),
}

/// The settings that all instances should share.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How long a lease lasts if it is not renewed: an instance's on its machines, and a machine's on a ticket.
    pub lease: Duration,
    /// How long a session's events are kept after the last of them.
    pub keep: Duration,
    /// The most bytes of events that are kept for one machine or one pool. The oldest sessions go first. A pool's board may
    /// have as many again.
    pub keep_bytes: u64,
}

/// One instance of the hub.
pub struct Hub {
    /// Its connections to PostgreSQL.
    pub store: Store,
    /// Its counters.
    pub metrics: Metrics,
    /// Its settings.
    pub settings: Settings,
    id: String,
    /// The links of the machines that this instance holds, by machine.
    held: Mutex<HashMap<String, Held>>,
    links: Places,
    forwarded: Forwarded,
    watchers: Watchers,
    appends: Batcher<Appending, bool>,
    reads: Batcher<Reading, Option<Page>>,
    is_listening: AtomicBool,
    closed: CancellationToken,
}

impl Hub {
    /// Starts an instance, which runs until it is closed.
    pub async fn start(store: Store, settings: Settings) -> Result<Arc<Self>> {
        let (appending, reading) = (store.clone(), store.clone());
        let hub = Arc::new(Self {
            appends: Batcher::start(move |batch| appending.clone().append_all(batch)),
            reads: Batcher::start(move |batch| reading.clone().read_all(batch)),
            metrics: Metrics::default(),
            id: skillcell_ambient::new_id(),
            held: Mutex::default(),
            links: Places::default(),
            forwarded: Forwarded::default(),
            watchers: Watchers::default(),
            is_listening: AtomicBool::new(false),
            closed: CancellationToken::new(),
            store,
            settings,
        });
        hub.store.renew_instance(&hub.id, settings.lease).await?;
        hub.begin_upkeep().await?;
        Ok(hub)
    }

    /// Fails unless this instance can use the database and hears the other instances.
    pub async fn check_ready(&self) -> Result<()> {
        self.store.ping().await?;
        let is_listening = self.is_listening.load(Ordering::Relaxed);
        is_listening.then_some(()).ok_or_else(|| Error::Database("LISTEN has not been set up again yet".to_owned()))
    }

    /// Lets go of its machines, which then dial another instance.
    pub async fn close(&self) {
        self.closed.cancel();
        self.held.lock().values().for_each(|held| held.link.close());
        // If this fails, the lease runs out by itself.
        self.store.renew_instance(&self.id, Duration::ZERO).await.ok();
    }
}
