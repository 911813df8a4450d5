//! What an instance does by itself: it listens, renews its lease, and deletes what is too old.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::sleep;

use crate::store::{Listener, Notice};
use crate::{Hub, Result};

const RETRY: Duration = Duration::from_millis(250);
const MAX_SWEEP_INTERVAL: Duration = Duration::from_secs(60);

impl Hub {
    pub(crate) async fn begin_upkeep(self: &Arc<Self>) -> Result<()> {
        let (listener, hub) = (self.store.listen(&self.id).await?, self.clone());
        self.is_listening.store(true, Ordering::Relaxed);
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            tokio::join!(hub.keep_listening(listener), hub.keep_lease(), hub.keep_sweeping())
        }));
        Ok(())
    }

    async fn keep_listening(self: &Arc<Self>, mut listener: Listener) {
        loop {
            match listener.next().await {
                Ok(Notice::Events(keys)) => self.watchers.wake(keys.into_iter()),
                Ok(Notice::Message(text)) => self.take_message(&text),
                Err(error) => {
                    self.is_listening.store(false, Ordering::Relaxed);
                    tracing::warn!("{error}");
                    listener = self.listen_again().await;
                    self.is_listening.store(true, Ordering::Relaxed);
                    self.watchers.wake_all();
                    tracing::info!("the database is back");
                }
            }
        }
    }

    /// An instance does not renew its lease while it cannot hear forwarded questions, so the lease may have run out.
    async fn listen_again(&self) -> Listener {
        loop {
            sleep(RETRY).await;
            if let Ok(listener) = self.store.listen(&self.id).await
                && self.store.renew_instance(&self.id, self.settings.lease).await.is_ok()
            {
                return listener;
            }
        }
    }

    async fn keep_lease(&self) {
        loop {
            sleep(self.settings.lease / 4).await;
            self.watchers.prune();
            self.forwarded.prune();
            if self.is_listening.load(Ordering::Relaxed) {
                self.renew().await.unwrap_or_else(|error| tracing::debug!("the lease was not renewed: {error}"));
            }
        }
    }

    /// Also closes the links of machines that have been removed, or that another instance holds by now.
    async fn renew(&self) -> Result<()> {
        let links: Vec<_> = self.held.lock().values().map(|held| (held.id.clone(), held.link.clone())).collect();
        self.store.renew_instance(&self.id, self.settings.lease).await?;
        let current = self.store.links_of(&self.id).await?;
        links.iter().filter(|(id, _)| !current.contains(id)).for_each(|(_, link)| link.close());
        Ok(())
    }

    async fn keep_sweeping(&self) {
        loop {
            if let Err(error) = self.store.sweep(&self.settings).await {
                tracing::warn!("old events were not deleted: {error}");
            }
            sleep(self.settings.keep.min(MAX_SWEEP_INTERVAL)).await;
        }
    }
}
