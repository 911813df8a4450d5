//! The right to work on one ticket, or to read and answer one source.

use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use skillcell_broker::Fence;
use skillcell_relay::{Taken, ToHub, Wanted};
use tokio_util::sync::CancellationToken;

use super::PoolLink;
use crate::{Error, Result, SessionCopy};

const RETRY: Duration = Duration::from_millis(500);

/// A lease that this machine has taken. It is renewed until it is dropped, and then runs out.
pub(crate) struct Lease {
    pub(crate) name: String,
    /// The fencing token.
    pub(crate) token: i64,
    /// Fires once another machine is known to have taken the lease, and when the server stops.
    pub(crate) lost: CancellationToken,
    link: Arc<PoolLink>,
}

impl Lease {
    /// Takes the first of these that is free, if any is.
    pub(crate) async fn take(
        link: &Arc<PoolLink>,
        wanted: Vec<Wanted>,
        stop: &CancellationToken,
    ) -> Result<Option<Arc<Self>>> {
        let steady = link.steady()?;
        let taken: Option<Taken> = link.ask(&ToHub::Take { pool: steady.pool, wanted }).await?;
        let lease =
            |Taken { name, token }| Arc::new(Self { name, token, lost: stop.child_token(), link: link.clone() });
        Ok(taken.map(lease).inspect(|lease| drop(tokio::spawn(keep_renewing(Arc::downgrade(lease), steady.lease / 4)))))
    }

    /// Fails unless the hub has renewed the lease just now. This machine's clock is not trusted, since it may have stood still.
    pub(crate) async fn confirm(&self) -> Result<()> {
        if self.lost.is_cancelled() || !self.link.ask(&ToHub::Renew(self.token)).await? {
            return Err(self.lose());
        }
        Ok(())
    }

    /// Notes that the lease is lost, and returns the error that says so.
    pub(crate) fn lose(&self) -> Error {
        if !self.lost.is_cancelled() {
            tracing::info!("another machine has taken {} over", self.name);
        }
        self.lost.cancel();
        Error::Conflict(format!("this machine no longer holds the lease on {}", self.name))
    }
}

async fn keep_renewing(lease: Weak<Lease>, interval: Duration) {
    loop {
        tokio::time::sleep(interval).await;
        let Some(lease) = lease.upgrade().filter(|lease| !lease.lost.is_cancelled()) else { return };
        // A hub that is away has given the lease to nobody else, as far as can be known.
        lease.confirm().await.ok();
    }
}

#[async_trait]
impl Fence for Lease {
    async fn holds(&self) -> bool {
        while self.confirm().await.is_err() {
            if self.lost.run_until_cancelled(tokio::time::sleep(RETRY)).await.is_none() {
                return false;
            }
        }
        true
    }
}

/// The fence of a ticket's worker. Before a request leaves, the hub has the call that sends it. So if this machine dies,
/// the next worker knows that the request may have been sent, and does not repeat it unasked.
pub(crate) struct WorkerFence {
    pub(crate) lease: Arc<Lease>,
    pub(crate) copy: Arc<tokio::sync::Mutex<SessionCopy>>,
}

#[async_trait]
impl Fence for WorkerFence {
    async fn holds(&self) -> bool {
        loop {
            // In a task of its own, since the worker's task may stop polling this one in order to wait for the same lock.
            let copy = self.copy.clone();
            let sent = tokio::spawn(async move { copy.lock().await.flush().await }).await;
            let holds = self.lease.holds().await;
            if !holds || !matches!(&sent, Ok(Err(error)) if error.is_outage()) {
                return holds && matches!(sent, Ok(Ok(())));
            }
            tokio::time::sleep(RETRY).await;
        }
    }
}

/// The lease on a pooled source, while this machine has it.
#[derive(Default)]
pub(crate) struct SourceLease(pub(crate) Mutex<Option<Arc<Lease>>>);

impl SourceLease {
    pub(crate) fn held(&self) -> Option<Arc<Lease>> {
        self.0.lock().clone().filter(|lease| !lease.lost.is_cancelled())
    }
}

#[async_trait]
impl Fence for SourceLease {
    async fn holds(&self) -> bool {
        match self.held() {
            Some(lease) => lease.holds().await,
            None => false,
        }
    }
}
