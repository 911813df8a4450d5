//! Opens a session under its mandate, and runs its tasks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillcell_agent::{Bounds, Driver, Ending, Event, Log, LogEntry, OpenReason, Settings, Store, Task, trace};
use skillcell_broker::{Broker, Session, SessionOptions};
use skillcell_policy::{Effect, Redactor};
use tokio::task::JoinHandle;

use crate::acp::AcpAgent;
use crate::toolbox::SessionToolbox;
use crate::{Catalogue, Result, TicketTools, Worker, past};

/// What all of a process's sessions share.
pub struct SessionSetup {
    /// The broker that their calls go through.
    pub broker: Arc<Broker>,
    /// Where their events are stored.
    pub store: Store,
    /// The user's settings for models and tasks.
    pub settings: Settings,
    /// The variable that the user named for a model server's key.
    pub key_env: Option<String>,
}

/// One session. Nothing of it is stored until its log is opened.
#[derive(Clone)]
pub struct SessionRunner {
    /// What the session shares with others.
    pub setup: Arc<SessionSetup>,
    /// The broker's side of it. A caller may narrow its mode, or give it an approver.
    pub session: Session,
    /// Who does its tasks.
    pub worker: Worker,
    bounds: Option<Bounds>,
}

impl SessionSetup {
    /// Reads the settings, and opens the database of sessions.
    pub fn open(broker: Broker, key_env: Option<String>) -> Result<Self> {
        let settings = broker.home.settings().map_err(skillcell_broker::Error::from)?;
        Ok(Self { store: Store::open(&broker.home.agent())?, broker: Arc::new(broker), settings, key_env })
    }

    /// Tells a stored session's model and its readers that its changes were taken back, or brought back.
    pub fn record_undo(&self, session: &str, effects: &[Effect], is_redo: bool) -> Result<()> {
        if effects.is_empty() {
            return Ok(());
        }
        self.add_event(session, &Event::Undone { effects: effects.to_vec(), is_redo })
    }

    /// Adds an event to a stored session that no process is writing.
    pub fn add_event(&self, session: &str, event: &Event) -> Result<()> {
        let keys = self.settings.model.keys(self.key_env.as_deref());
        let redactor = self.broker.vault.redactor(keys).map_err(skillcell_broker::Error::from)?;
        Ok(self.store.add_event(session, event, &redactor.snapshot())?)
    }

    /// Takes the stored secrets and the models' keys out of text.
    pub fn redactor(&self, worker: &Worker) -> Result<Arc<Redactor>, skillcell_broker::Error> {
        let named = worker.model().and_then(|model| model.key_env()).into_iter().chain(self.key_env.as_deref());
        let mut keys = self.settings.model.keys(named);
        if let Worker::Agent(_, profile) = worker {
            keys.extend(profile.keys());
        }
        Ok(self.broker.vault.redactor(keys)?)
    }
}

impl SessionRunner {
    /// Whatever the `options`, the session is held to `ticket`'s bounds, or else to any that are stored with it.
    pub fn new(
        setup: &Arc<SessionSetup>,
        workspace: &Path,
        worker: Worker,
        ticket: Option<Bounds>,
        mut options: SessionOptions,
    ) -> Result<Self> {
        let (id, redactor) = (options.id.get_or_insert_with(skillcell_ambient::new_id), setup.redactor(&worker)?);
        let bounds = ticket.map_or_else(|| setup.store.bounds(id), |bounds| Ok(Some(bounds)))?;
        if let Some(Bounds { mandate, has_own_stores }) = bounds.clone() {
            options.stores = has_own_stores.then(|| own_stores(&setup.broker, id));
            options.mode = Some(options.mode.map_or(mandate.mode, |mode| mode.min(mandate.mode)));
            (options.named, options.mandate) = (mandate.hosts.clone(), Some(mandate));
        }
        let session = setup.broker.session(workspace, SessionOptions { redactor, ..options })?;
        Ok(Self { setup: setup.clone(), session, worker, bounds })
    }

    /// Makes this process the session's one writer. `show` gets each new event.
    pub fn open_log(&self, reason: OpenReason, show: impl Fn(&LogEntry) + Send + Sync + 'static) -> Result<Log> {
        let (SessionSetup { store, settings, .. }, id) = (&*self.setup, self.session.id());
        let (workspace, redactor) = (self.session.workspace(), self.session.redactor().clone());
        let log = Log::open(store, id, workspace, reason, &settings.agent, redactor, show)?;
        self.bounds.iter().try_for_each(|bounds| store.set_bounds(id, bounds))?;
        match reason {
            OpenReason::New(_) => {}
            OpenReason::Restart { was_public: true, .. } if log.has_open_calls() => {}
            // What its model has been told is not known for certain.
            _ => self.session.read_private_data(),
        }
        Ok(log)
    }

    /// Runs a task with the skills that are installed now. The handle finishes once the task's trace has been sent.
    pub async fn run(
        &self,
        log: &Log,
        task: Task,
        ticket: Option<Arc<dyn TicketTools>>,
    ) -> Result<(Ending, JoinHandle<()>)> {
        let (SessionSetup { broker, store, settings, .. }, before) = (&*self.setup, log.last_number());
        let catalogue = Catalogue::new(broker, &self.session, |_| false)?;
        past::restore(broker, store, &self.session, &catalogue)?;
        let toolbox = SessionToolbox::new(broker.clone(), self.session.clone(), catalogue, ticket);
        let driver = match self.worker.clone() {
            Worker::Model(model) => Driver::Model(model),
            Worker::Agent(name, profile) => {
                Driver::Other(Arc::new(AcpAgent::new(broker.clone(), self.session.clone(), name, profile)))
            }
        };
        let ending = skillcell_agent::run(task, log, driver, Arc::new(toolbox)).await;
        let (endpoint, id) = (settings.trace.otlp.clone().filter(|_| !log.is_frozen()), log.id().to_owned());
        let spans = endpoint.as_ref().map(|_| trace::spans(store, &id, before)).transpose()?;
        let export = tokio::spawn(async move {
            if let Some((endpoint, spans)) = endpoint.zip(spans) {
                trace::export(&endpoint, &id, &spans).await.unwrap_or_else(|error| tracing::warn!("{error}"));
            }
        });
        Ok((ending, export))
    }
}

/// The folder with the skills' stores of a session that shares none.
pub fn own_stores(broker: &Broker, session: &str) -> PathBuf {
    broker.home.state.join("team/stores").join(session)
}
