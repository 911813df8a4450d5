//! A call's place among those that may run at once.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A call gives its permit back while a person is asked, who may take hours.
pub(crate) struct CallPermit {
    all: Arc<Semaphore>,
    own: Mutex<Option<OwnedSemaphorePermit>>,
}

impl CallPermit {
    pub(crate) fn new(all: Arc<Semaphore>) -> Self {
        Self { all, own: Mutex::default() }
    }

    pub(crate) async fn take(&self) {
        self.give_back();
        let permit = self.all.clone().acquire_owned().await.ok();
        *self.own.lock() = permit;
    }

    pub(crate) fn give_back(&self) {
        self.own.lock().take();
    }
}
