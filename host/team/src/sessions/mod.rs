//! Sessions that run in the background.

mod background;
mod rewind;
mod tasks;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use background::BackgroundSession;
use parking_lot::Mutex;
use skillcell_agent::{Log, Model};
use skillcell_broker::Broker;
use skillcell_policy::{Mode, NetRule};
use skillcell_session::SessionSetup;
pub use tasks::NewTask;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::notify::Notifier;
use crate::{Board, Inbox, Result, ServeSettings};

/// How long a call that is running gets to end, once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);

/// The flags of `serve` that concern its sessions.
pub struct ManagerOptions {
    /// The model, in place of the config's.
    pub model: Option<String>,
    /// The model's server.
    pub base_url: Option<Url>,
    /// The variable that holds that server's key.
    pub key_env: Option<String>,
    /// The mode of a task that names none.
    pub mode: Option<Mode>,
    /// The hosts that a person's tasks may reach after they have read private data.
    pub named: Vec<NetRule>,
}

/// Runs sessions, and keeps their approvals. One process has one.
pub struct SessionManager {
    /// The broker, the database and the settings that its sessions share.
    pub setup: Arc<SessionSetup>,
    pub(crate) board: Board,
    options: ManagerOptions,
    pub(crate) notifier: Arc<Notifier>,
    /// Fires once the sessions are left as they are, for the next server.
    pub(crate) paused: CancellationToken,
    /// Where their questions wait.
    pub inbox: Inbox,
    max_tasks: usize,
    models: Mutex<Models>,
    pub(crate) live: Mutex<HashMap<String, Live>>,
    changes: watch::Sender<()>,
}

/// The models by name, server and key. They are shared, since each holds a pool of connections.
type Models = HashMap<(Option<String>, Option<Url>, Option<String>), Arc<Model>>;

/// A session that this process is writing.
pub(crate) struct Live {
    log: Log,
    mode: Mode,
    cancel: CancellationToken,
    /// Whether a message has come since its task began.
    was_steered: bool,
}

impl SessionManager {
    /// Opens the databases. Nothing runs until a [`Team`](crate::Team) does.
    pub fn open(broker: Broker, serve: &ServeSettings, options: ManagerOptions) -> Result<Arc<Self>> {
        let (board, notifier) = (Board::open(&broker.home.state)?, Notifier::new(serve)?);
        let audit = broker.audit.clone();
        Ok(Arc::new(Self {
            setup: Arc::new(SessionSetup::open(broker, options.key_env.clone())?),
            inbox: Inbox::new(board.clone(), audit, serve.approval_timeout.0, notifier.clone()),
            max_tasks: serve.max_tasks.get().into(),
            paused: CancellationToken::new(),
            models: Mutex::default(),
            live: Mutex::default(),
            changes: watch::Sender::new(()),
            board,
            notifier,
            options,
        }))
    }

    /// The mode of a task that names none.
    pub fn default_mode(&self) -> Mode {
        self.options.mode.unwrap_or(self.setup.settings.agent.perm)
    }

    /// The mode that a session runs in now, or else last ran in.
    pub fn mode_of(&self, id: &str) -> Result<Option<Mode>> {
        let live = self.live.lock().get(id).map(|live| live.mode);
        let bound = || Ok::<_, crate::Error>(self.setup.store.bounds(id)?.map(|bounds| bounds.mandate.mode));
        Ok(live.or(self.setup.store.last_start(id)?.map(|start| start.mode)).or(bound()?))
    }

    /// The sessions that this process is writing.
    pub fn live_sessions(&self) -> Vec<String> {
        self.live.lock().keys().cloned().collect()
    }

    /// The most tokens of a schedule's run.
    pub(crate) fn max_tokens(&self) -> i64 {
        self.setup.settings.agent.max_tokens.get().try_into().unwrap_or(i64::MAX)
    }

    /// The hosts that `serve` was given.
    pub fn named_hosts(&self) -> &[NetRule] {
        &self.options.named
    }

    /// Changes whenever one of its sessions has a new event.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Leaves each session as it is, for the next server to go on with. Calls that are running get a while to end.
    pub async fn pause(&self) {
        let deadline = tokio::time::Instant::now() + GRACE;
        let is_late = || tokio::time::Instant::now() >= deadline;
        while self.live.lock().values().filter(|live| !live.log.freeze(is_late())).count() > 0 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        self.paused.cancel();
        // Each stops its guests and native commands.
        self.wait_for(HashMap::is_empty).await;
    }

    /// Waits until this holds of the sessions that run, but not for long.
    async fn wait_for(&self, holds: impl Fn(&HashMap<String, Live>) -> bool) {
        let wait = async {
            while !holds(&self.live.lock()) {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(GRACE, wait).await.ok();
    }
}
