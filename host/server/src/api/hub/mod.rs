//! A hub's HTTP side. It has the routes of `routes.rs`, and answers them from PostgreSQL or by asking a machine.

pub(super) mod guard;
pub(super) mod machines;
mod oidc;
pub(super) mod people;
pub(super) mod pools;
pub(super) mod relay;
pub(super) mod running;
mod streams;
pub(super) mod timelines;

use std::sync::Arc;
use std::time::Duration;

pub use oidc::Provider;
use skillcell_hub::{Hub, Places};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::rate::Rates;
use super::{Site, routes};
use crate::Listener;

/// The most clients' connections that one instance has at once. A machine's link does not count.
const MAX_CONNECTIONS: u32 = 16_384;
/// The most uploads that one instance holds in memory at once.
const UPLOADS: usize = 16;

/// What a hub's routes work on.
pub struct HubApi {
    hub: Arc<Hub>,
    pub(super) site: Arc<Site>,
    provider: Option<Provider>,
    rates: Rates,
    uploads: Semaphore,
    streams: Places,
    /// Fires when the instance is told to stop. It is no longer ready from then on, but still answers.
    draining: CancellationToken,
    /// Fires when it takes no more requests, and ends its streams.
    stop: CancellationToken,
}

type Shared = axum::extract::State<Arc<HubApi>>;

impl HubApi {
    /// The API of an instance, which begins to drain when `draining` fires. Without a `provider`, one person can pair.
    pub fn new(hub: Arc<Hub>, site: Site, provider: Option<Provider>, draining: CancellationToken) -> Self {
        Self {
            site: Site { is_hub: true, ..site }.into(),
            rates: Rates::default(),
            uploads: Semaphore::new(UPLOADS),
            streams: Places::default(),
            stop: CancellationToken::new(),
            hub,
            provider,
            draining,
        }
    }

    /// Serves until the instance has drained: it answers for `drain` longer, so that a load balancer can notice, then
    /// finishes the requests under way, and last lets go of its machines.
    pub async fn serve(self, listener: Listener, drain: Duration) {
        let api = Arc::new(self);
        let drained = async {
            api.draining.cancelled().await;
            tracing::info!("draining");
            tokio::time::sleep(drain).await;
            api.stop.cancel();
        };
        tokio::join!(listener.serve(routes::of_hub(&api), MAX_CONNECTIONS, api.stop.clone()), drained);
        api.hub.close().await;
    }
}
