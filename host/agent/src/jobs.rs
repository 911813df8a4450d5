//! An agent's calls that have not ended.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use skillcell_policy::Risk;
use tokio_util::sync::CancellationToken;

use crate::StoreError;

pub(crate) struct Job {
    pub(crate) id: String,
    pub(crate) risk: Option<Risk>,
    pub(crate) cancel: CancellationToken,
    /// Fires once its result is in the log.
    pub(crate) ended: CancellationToken,
    /// When it started, by the task's clock.
    pub(crate) started: OnceLock<Duration>,
}

/// The calls that have not ended, in the order in which they were made.
#[derive(Default)]
pub(crate) struct Jobs {
    pub(crate) live: Mutex<Vec<Arc<Job>>>,
    /// The first result that could not be stored.
    pub(crate) failure: OnceLock<StoreError>,
}

impl Jobs {
    pub(crate) fn find(&self, id: &str) -> Option<Arc<Job>> {
        self.live().into_iter().find(|job| job.id == id)
    }

    pub(crate) fn live(&self) -> Vec<Arc<Job>> {
        let mut live = self.live.lock();
        live.retain(|job| !job.ended.is_cancelled());
        live.clone()
    }

    pub(crate) fn check(&self) -> Result<(), StoreError> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Cancels them all, and waits until each has its result.
    pub(crate) async fn stop(&self) {
        let live = self.live();
        live.iter().for_each(|job| job.cancel.cancel());
        futures::future::join_all(live.iter().map(|job| job.ended.cancelled())).await;
    }
}
