//! The HTTP API and the page of `skillcell serve` and of `skillcell hub`.

mod access;
mod approvals;
mod cap;
mod devices;
mod files;
mod guard;
mod hub;
mod markdown;
mod once;
mod openapi;
mod page;
mod preview;
mod problem;
mod rate;
mod records;
mod routes;
mod sessions;
mod site;
mod stream;
mod table;
mod terminals;
mod undo;
mod uplink;
mod work;

use std::path::PathBuf;
use std::sync::Arc;

pub use devices::{CODE_LIFE, Device, Devices};
pub use hub::{HubApi, Provider};
use parking_lot::Mutex;
pub use site::{Site, is_origin, is_protected};
use skillcell_agent::Store;
use skillcell_team::{Cap, SessionManager, Team, TerminalSettings};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::problem::Problem;
use self::rate::Rates;
use self::terminals::Terminals;
use crate::listener::MAX_CONNECTIONS;
use crate::{Error, Listener};

/// The most downloads at once, and the most uploads. Each is held in memory.
const TRANSFERS: usize = 4;

/// What the routes work on.
pub struct Api {
    team: Team,
    /// The team of the machine's pool, if it is in one.
    pool: Option<Team>,
    /// What bounds every request, if they come through a hub.
    cap: Option<Cap>,
    sessions: Arc<SessionManager>,
    /// A connection of its own, so that no reader holds up a session's writer.
    store: Store,
    devices: Devices,
    /// The folders in which a task may be started.
    workspaces: Vec<PathBuf>,
    terminals: Terminals,
    rates: Rates,
    downloads: Arc<Semaphore>,
    uploads: Semaphore,
    /// Held while a request that has a `request_id` is carried out.
    repeatable: Mutex<()>,
    stop: CancellationToken,
}

type Shared = axum::extract::State<Arc<Api>>;

impl Api {
    /// The API of a machine, which ends when `stop` fires.
    pub fn new(
        team: Team,
        pool: Option<Team>,
        workspaces: Vec<PathBuf>,
        terminal: TerminalSettings,
        stop: CancellationToken,
    ) -> Result<Self, Error> {
        let sessions = team.sessions.clone();
        let home = &sessions.setup.broker.home;
        Ok(Self {
            store: Store::open(&home.agent()).map_err(|error| Error(error.to_string()))?,
            devices: Devices::new(home),
            terminals: Terminals::new(terminal),
            rates: Rates::default(),
            downloads: Arc::new(Semaphore::new(TRANSFERS)),
            uploads: Semaphore::new(TRANSFERS),
            repeatable: Mutex::default(),
            cap: None,
            team,
            pool,
            sessions,
            workspaces,
            stop,
        })
    }

    /// Serves the machine's own port until the API is told to stop.
    pub async fn serve(self, listener: Listener, site: Site) {
        let api = Arc::new(self);
        listener.serve(routes::direct(&api, site.into()), MAX_CONNECTIONS, api.stop.clone()).await;
        api.terminals.closed().await;
    }
}

/// The OpenAPI document.
pub fn document() -> serde_json::Value {
    routes::table().document()
}

/// Does work that waits for the disk, without holding up the sessions.
fn blocking<T>(work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
    tokio::task::block_in_place(work)
}
