//! The Model Context Protocol, over standard streams or HTTP. Every call goes through the broker.

mod approval;
mod call;
mod endpoint;
mod extension;
mod handler;
mod http;
mod offer;
mod result;
mod skills;
mod streams;

use std::collections::HashMap;
use std::sync::Arc;

pub use approval::open_question;
pub use endpoint::{Endpoint, Open};
pub use http::{listen, url_at};
use parking_lot::Mutex;
pub use skillcell_ambient::new_token;
use skillcell_broker::{Broker, Session};
use skillcell_format::SkillName;
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;

use self::call::Running;
use self::offer::Offer;

/// The server under one version of the config. All of its clients share one session of the broker.
#[derive(Clone)]
struct Server(Arc<Configured>);

struct Configured {
    broker: Broker,
    session: Session,
    offer: Mutex<Option<Arc<Offer>>>,
    shared: Arc<Shared>,
}

/// What outlasts a change to the config.
struct Shared {
    /// The forced skills whose instructions the user has enabled.
    enabled: Vec<SkillName>,
    /// The calls that wait for a client to come back with an answer, by the state that it was given.
    parked: Mutex<HashMap<String, Running>>,
    /// Each running call holds it for reading.
    busy: Arc<RwLock<()>>,
    stop: CancellationToken,
}
