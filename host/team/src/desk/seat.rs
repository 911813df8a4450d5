//! One session at the desk: its log, its grant and its model, and running a task in it.

use std::path::Path;
use std::sync::{Arc, Mutex};

use skillcell_agent::{Ending, Entry, Event, Log, Model, Start, Task, Toolbox, Unfinished, trace};
use skillcell_broker::{Session, SessionOptions};
use skillcell_policy::Redactor;
use tokio_util::sync::CancellationToken;

use super::{Desk, Live};
use crate::inbox::Asker;
use crate::{Board, BrokerToolbox, Error, lock, within_bounds};

pub(crate) struct Seat {
    pub(crate) log: Log,
    pub(crate) session: Session,
    model: Arc<Model>,
    asker: Arc<Asker>,
    /// Fires when the model is first asked. By then the calls that were made again after a restart have ended.
    stepped: CancellationToken,
}

/// Why a session is opened.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion<'a> {
    /// It begins, with this title.
    New(&'a str),
    NextTask,
    /// The last server left its task unfinished.
    Restart,
}

impl Seat {
    pub(crate) fn live(&self, cancel: CancellationToken) -> Live {
        Live { log: self.log.clone(), mode: self.session.mode(), cancel, was_steered: false }
    }
}

impl Desk {
    /// The model of a session whose last task was `earlier`.
    pub fn model(&self, earlier: Option<&Start>) -> Result<Arc<Model>, Error> {
        let (name, url) = (self.options.model.as_deref(), self.options.base_url.as_ref());
        let choose = |key_env, earlier| self.settings.model.chosen(name, url, key_env, earlier);
        // `--key-env` is for the server that `serve` was given, and a session may have used another.
        let is_same_server = choose(None, earlier).server() == choose(None, None).server();
        let chosen = choose(self.options.key_env.as_deref().filter(|_| is_same_server), earlier);
        let key = (chosen.name.clone(), chosen.base_url.clone(), chosen.key_env.clone());
        let mut models = lock(&self.models);
        if let Some(model) = models.get(&key) {
            return Ok(model.clone());
        }
        let model =
            Model::new(&chosen, &self.broker.home().config).map_err(|error| Error::Conflict(error.to_string()))?;
        Ok(models.entry(key).or_insert(Arc::new(model)).clone())
    }

    /// Takes the stored secrets and the models' keys out of all that `model` is sent.
    pub(crate) fn redactor(&self, model: &Model) -> Result<Arc<Redactor>, Error> {
        let named = model.key_env().into_iter().chain(self.options.key_env.as_deref());
        Ok(self.broker.redactor(self.settings.model.keys(named))?)
    }

    /// Opens the session `id`. A ticket's session is held to its mandate, whatever the `options`.
    pub(crate) fn seat(
        &self,
        id: &str,
        workspace: &Path,
        occasion: Occasion,
        options: SessionOptions,
    ) -> Result<Seat, Error> {
        let model = self.model(self.store.last_start(id)?.as_ref())?;
        let redactor = self.redactor(&model)?;
        let (state, board) = (&self.broker.home().state, Board { database: self.database.clone() });
        let bounds = board.bounds_of(&self.store, id)?;
        let options = within_bounds(bounds.as_ref(), state, id, options);
        let session = self
            .broker
            .session(workspace, SessionOptions { id: Some(id.to_owned()), redactor: redactor.clone(), ..options })?;
        if occasion == Occasion::NextTask {
            self.inbox.close(id)?;
        }
        let open = self.inbox.open_of(id)?;
        let yeses = open.as_ref().map(|open| self.rewind(id, open)).transpose()?.flatten();
        let (new, unfinished) = match occasion {
            Occasion::New(title) => (Some((session.workspace(), title)), Unfinished::Close),
            Occasion::NextTask => (None, Unfinished::Close),
            Occasion::Restart => (None, Unfinished::Redo { harmless_so_far: yeses.is_some() }),
        };

        let (stepped, changes) = (CancellationToken::new(), self.changes.clone());
        let on_step = stepped.clone();
        let show = move |entry: &Entry| {
            if entry.agent.is_none() && matches!(entry.event, Event::Step { .. }) {
                on_step.cancel();
            }
            changes.send_replace(());
        };
        let log = Log::open(&self.store, id, new, unfinished, &self.settings.agent, redactor.clone(), show)?;
        bounds.map(|bounds| self.store.set_bounds(id, &bounds)).transpose()?;
        match (occasion, &open) {
            (Occasion::New(_), _) => {}
            (Occasion::Restart, Some(open)) if log.has_open_calls() && !open.was_private => {}
            // What its model has been told is not known for certain.
            _ => session.read_private_data(),
        }
        if let Some(open) = open.as_ref().filter(|_| !log.has_open_calls()) {
            self.inbox.mark_cut_off(&open.id)?;
        }
        let asker = Arc::new(Asker {
            inbox: self.inbox.clone(),
            log: log.clone(),
            session: session.clone(),
            redactor,
            paused: self.paused.clone(),
            inherited: Mutex::new(open),
            unused: Mutex::new(yeses.unwrap_or_default()),
        });
        Ok(Seat { session: session.asking(asker.clone()), log, model, asker, stepped })
    }

    pub(crate) fn toolbox(&self, seat: &Seat) -> Result<BrokerToolbox, Error> {
        Ok(BrokerToolbox::new(self.broker.clone(), seat.session.clone(), &seat.log.past(), self.options.warn)?)
    }

    /// Runs a task on what the log holds. There is no ending if the desk was paused first.
    pub(crate) async fn perform(
        &self,
        Seat { log, model, asker, stepped, .. }: &Seat,
        task: Task,
        toolbox: Arc<dyn Toolbox>,
    ) -> Result<Option<Ending>, Error> {
        if !log.has_open_calls() {
            task.cancel.run_until_cancelled(asker.wait_for_inherited()).await.transpose()?;
        }
        let before = log.last_number();
        let mut running = std::pin::pin!(skillcell_agent::run(task, log, model.clone(), toolbox));
        let ending = tokio::select! {
            biased;
            () = stepped.cancelled() => {
                // No call has asked the inherited question again. If nothing can be stored, the task fails by itself.
                asker.withdraw_inherited().ok();
                running.await
            }
            ending = &mut running => ending,
        };
        if log.is_frozen() {
            return Ok(None);
        }
        asker.end_task()?;
        if let Some(endpoint) = self.settings.trace.otlp.clone() {
            let (spans, id, warn) =
                (trace::spans(&self.store, log.id(), before)?, log.id().to_owned(), self.options.warn);
            tokio::spawn(
                async move { trace::export(&endpoint, &id, &spans).await.unwrap_or_else(|error| warn(&error)) },
            );
        }
        Ok(Some(ending))
    }
}
