//! The Model Context Protocol, over standard streams or HTTP. Every call goes through the broker.

mod approval;
mod call;
mod handler;
mod http;
mod offer;
mod result;
mod skills;
mod streams;

use std::collections::HashMap;
use std::sync::Arc;

pub use http::{listen, new_token, url_at};
use parking_lot::Mutex;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use skillcell_broker::{Broker, Session};
use skillcell_format::SkillName;
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;

use self::call::Running;
use self::offer::Offer;
use crate::Error;

/// An MCP server. All of its clients share one session of the broker.
#[derive(Clone)]
pub struct Server(Arc<Shared>);

struct Shared {
    broker: Broker,
    session: Session,
    /// The forced skills whose instructions the user has enabled.
    enabled: Vec<SkillName>,
    offer: Mutex<Option<Arc<Offer>>>,
    /// The calls that wait for a client to come back with an answer, by the state that it was given.
    parked: Mutex<HashMap<String, Running>>,
    /// Each running call holds it for reading.
    busy: Arc<RwLock<()>>,
    stop: CancellationToken,
}

impl Server {
    /// A server that runs until `stop` fires. Nothing is compiled or run before the first call.
    pub fn new(broker: Broker, session: Session, enabled: Vec<SkillName>, stop: CancellationToken) -> Self {
        // A client can read the user's files by its own means, and put them in any call.
        session.read_private_data();
        let (offer, parked, busy) = Default::default();
        Self(Arc::new(Shared { broker, session, enabled, offer, parked, busy, stop }))
    }

    /// Serves one client on standard input and output, until it leaves.
    pub async fn serve_stdio(self) -> Result<(), Error> {
        let _flags = streams::Flags::as_found();
        // Every client asks for it first, and the main thread's heap grows more cheaply than a worker's.
        self.offer().ok();
        let served = async {
            let running = match self.clone().serve(streams::standard()).await {
                Ok(running) => running,
                // Its own words are the names of its types.
                Err(ServerInitializeError::TransportError { error, .. }) => {
                    return Err(Error(format!("the client cannot be answered: {}", error.error)));
                }
                Err(error) => return Err(Error(format!("no MCP session began: {error}"))),
            };
            running.waiting().await.map(drop).map_err(|error| Error(error.to_string()))
        };
        let result = self.0.stop.run_until_cancelled(served).await;
        self.wind_down().await;
        result.unwrap_or(Ok(()))
    }

    /// Cancels what still runs, and waits until that is on record.
    async fn wind_down(&self) {
        self.0.stop.cancel();
        drop(self.0.busy.write().await);
    }
}
