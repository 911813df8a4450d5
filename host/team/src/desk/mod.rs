//! Sessions that run in the background.

mod rewind;
mod seat;
mod tasks;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(crate) use seat::{Occasion, Seat};
use skillcell_agent::{Database, Log, Model, Settings, Store};
use skillcell_broker::Broker;
use skillcell_policy::{Mode, NetRule};
pub use tasks::NewTask;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::notify::Notifier;
use crate::{Error, Inbox, ServeSettings, lock, tables};

/// How long a call that is running gets to end, once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);

/// The flags of `serve` that concern its sessions.
pub struct DeskOptions {
    /// In place of the config's.
    pub model: Option<String>,
    /// Its server.
    pub base_url: Option<Url>,
    /// The variable that holds that server's key.
    pub key_env: Option<String>,
    /// The mode of a task that names none.
    pub mode: Option<Mode>,
    /// The hosts that a person's tasks may reach after they have read private data.
    pub named: Vec<NetRule>,
    /// Is told what went wrong where no caller waits.
    pub warn: fn(&str),
}

/// Runs sessions, and keeps their approvals. One process has one.
pub struct Desk {
    pub(crate) broker: Arc<Broker>,
    pub(crate) store: Store,
    pub(crate) database: Database,
    pub(crate) options: DeskOptions,
    pub(crate) settings: Settings,
    pub(crate) notifier: Arc<Notifier>,
    /// Fires once the sessions are left as they are, for the next server.
    pub(crate) paused: CancellationToken,
    inbox: Inbox,
    max_tasks: usize,
    models: Mutex<Models>,
    pub(crate) live: Mutex<HashMap<String, Live>>,
    changes: watch::Sender<()>,
}

/// By name, server and key, since each holds a pool of connections.
type Models = HashMap<(Option<String>, Option<Url>, Option<String>), Arc<Model>>;

/// A session that this process is writing.
pub(crate) struct Live {
    log: Log,
    mode: Mode,
    cancel: CancellationToken,
    /// Whether a message has come since its task began.
    was_steered: bool,
}

impl Desk {
    /// Opens the databases. Nothing runs until a [`Team`](crate::Team) does.
    pub fn open(broker: Broker, serve: &ServeSettings, options: DeskOptions) -> Result<Arc<Self>, Error> {
        let (database, notifier) = (tables::open(&broker.home().state)?, Notifier::new(serve, options.warn)?);
        Ok(Arc::new(Self {
            store: Store::open(&broker.home().agent())?,
            settings: broker.settings()?,
            inbox: Inbox::new(database.clone(), serve.approval_timeout.0, notifier.clone()),
            max_tasks: serve.max_tasks.get().into(),
            broker: Arc::new(broker),
            paused: CancellationToken::new(),
            models: Mutex::default(),
            live: Mutex::default(),
            changes: watch::Sender::new(()),
            database,
            notifier,
            options,
        }))
    }

    /// What its calls go through.
    pub fn broker(&self) -> &Broker {
        &self.broker
    }

    /// Where its questions wait.
    pub fn inbox(&self) -> &Inbox {
        &self.inbox
    }

    /// The mode of a task that names none.
    pub fn default_mode(&self) -> Mode {
        self.options.mode.unwrap_or(self.settings.agent.perm)
    }

    /// Changes whenever one of its sessions has a new event.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Leaves each session as it is, for the next server to go on with. Calls that are running get a while to end.
    pub async fn pause(&self) {
        let deadline = tokio::time::Instant::now() + GRACE;
        let is_late = || tokio::time::Instant::now() >= deadline;
        while lock(&self.live).values().filter(|live| !live.log.freeze(is_late())).count() > 0 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        self.paused.cancel();
        // Each stops its guests and native commands.
        self.wait_for(HashMap::is_empty).await;
    }

    /// Waits until this holds of the sessions that run, but not for long.
    async fn wait_for(&self, holds: impl Fn(&HashMap<String, Live>) -> bool) {
        let wait = async {
            while !holds(&lock(&self.live)) {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(GRACE, wait).await.ok();
    }
}
