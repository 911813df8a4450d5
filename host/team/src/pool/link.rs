//! This machine's standing in its pool, across outages of the hub.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use skillcell_relay::{Membership, ToHub, Uplink};

use crate::{Error, Result};

/// A hub cannot make a machine ask more often than a lease of this length needs.
const MIN_LEASE: Duration = Duration::from_secs(1);

pub(crate) struct PoolLink {
    pub(crate) uplink: Uplink,
    /// This machine's id at the hub.
    pub(crate) machine: String,
    /// The pool, as the config names it.
    name: String,
    /// It is `None` from a failed question until the replica has caught up again.
    steady: Mutex<Option<Steady>>,
}

/// A stretch of time in which every question about the pool has been answered.
#[derive(Clone)]
pub(crate) struct Steady {
    pub(crate) pool: String,
    pub(crate) lease: Duration,
    pub(crate) keep: Duration,
    pub(crate) since: Instant,
}

impl PoolLink {
    pub(super) fn new(uplink: &Uplink, name: &str, machine: &str) -> Arc<Self> {
        Arc::new(Self {
            uplink: uplink.clone(),
            machine: machine.to_owned(),
            name: name.to_owned(),
            steady: None.into(),
        })
    }

    /// Asks the hub. After a failure, what was asked may still have been done, so the replica must catch up.
    pub(crate) async fn ask<T: DeserializeOwned>(&self, question: &ToHub) -> Result<T> {
        let answer = self.uplink.ask(question).await;
        // A change that was refused, as for its size, is known not to have been made, and is no outage.
        if answer
            .as_ref()
            .is_err_and(|error| !matches!((error, question), (skillcell_relay::Error::Refused(_), ToHub::Commit(_))))
        {
            *self.steady.lock() = None;
        }
        Ok(answer?)
    }

    pub(crate) async fn join(&self) -> Result<Steady> {
        let Membership { pool, lease_millis, keep_millis } = self.ask(&ToHub::Join(self.name.clone())).await?;
        let (lease, keep) = (Duration::from_millis(lease_millis).max(MIN_LEASE), Duration::from_millis(keep_millis));
        Ok(Steady { pool, lease, keep, since: Instant::now() })
    }

    pub(crate) fn set_steady(&self, steady: Steady) {
        *self.steady.lock() = Some(steady);
    }

    /// Fails while the hub is away.
    pub(crate) fn steady(&self) -> Result<Steady> {
        let away = || skillcell_relay::Error::Unavailable("the pool cannot be reached".to_owned());
        self.steady.lock().clone().ok_or_else(|| Error::Hub(away()))
    }

    /// Whether no question has failed since `time`.
    pub(crate) fn is_steady_since(&self, time: Instant) -> bool {
        self.steady().is_ok_and(|steady| steady.since <= time)
    }
}

/// Waits for the hub from code that is not async, without holding up the runtime's other tasks.
pub(crate) fn wait_for<T>(work: impl Future<Output = T>) -> T {
    tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(work))
}
