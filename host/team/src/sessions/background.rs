//! A session whose questions go to the inbox, and which goes on after a restart.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use skillcell_agent::{Bounds, Ending, Event, Log, LogEntry, Model, OpenReason, Start, Task};
use skillcell_broker::SessionOptions;
use skillcell_format::SkillName;
use skillcell_session::{SessionRunner, TicketTools, Worker};
use tokio_util::sync::CancellationToken;

use super::{Live, SessionManager};
use crate::board::approvals;
use crate::inbox::Asker;
use crate::{Error, Result};

pub(crate) struct BackgroundSession {
    pub(crate) log: Log,
    pub(crate) runner: SessionRunner,
    asker: Arc<Asker>,
    /// Fires when the model is first asked. By then the calls that were made again after a restart have ended.
    stepped: CancellationToken,
}

impl BackgroundSession {
    pub(crate) fn live(&self, cancel: CancellationToken) -> Live {
        Live { log: self.log.clone(), mode: self.runner.session.mode(), cancel, was_steered: false }
    }

    /// Runs a task on what the log holds. There is no ending if the server was paused first.
    pub(crate) async fn run(&self, task: Task, ticket: Option<Arc<dyn TicketTools>>) -> Result<Option<Ending>> {
        let Self { log, runner, asker, stepped } = self;
        if !log.has_open_calls() {
            task.cancel.run_until_cancelled(asker.wait_for_inherited()).await.transpose()?;
        }
        let mut running = std::pin::pin!(runner.run(log, task, ticket));
        let (ending, _export) = tokio::select! {
            biased;
            () = stepped.cancelled() => {
                // No call has asked the inherited question again. If nothing can be stored, the task fails by itself.
                asker.withdraw_inherited().ok();
                running.await
            }
            ending = &mut running => ending,
        }?;
        Ok((!log.is_frozen()).then(|| asker.end_task().map(|()| ending)).transpose()?)
    }
}

impl SessionManager {
    /// The model of a session whose last task was `earlier`.
    pub fn model(&self, earlier: Option<&Start>) -> Result<Arc<Model>> {
        let (name, url) = (self.options.model.as_deref(), self.options.base_url.as_ref());
        let choose = |key_env, earlier| self.setup.settings.model.chosen(name, url, key_env, earlier);
        // `--key-env` is for the server that `serve` was given, and a session may have used another.
        let is_same_server = choose(None, earlier).server() == choose(None, None).server();
        let chosen = choose(self.options.key_env.as_deref().filter(|_| is_same_server), earlier);
        let key = (chosen.name.clone(), chosen.base_url.clone(), chosen.key_env.clone());
        let mut models = self.models.lock();
        if let Some(model) = models.get(&key) {
            return Ok(model.clone());
        }
        let model =
            Model::new(&chosen, &self.setup.broker.home.config).map_err(|error| Error::Conflict(error.to_string()))?;
        Ok(models.entry(key).or_insert(Arc::new(model)).clone())
    }

    /// Opens the session `id`, under its ticket's `bounds` if it has one.
    /// Without a `reason`, it goes on with the task that the last server left.
    pub(crate) fn open_session(
        &self,
        id: &str,
        workspace: &Path,
        reason: Option<OpenReason>,
        options: SessionOptions,
        agent: Option<&SkillName>,
        bounds: Option<Bounds>,
    ) -> Result<BackgroundSession> {
        let earlier = self.setup.store.last_start(id)?;
        let agent = Worker::agent(&self.setup.broker, agent, earlier.as_ref())?;
        let worker = agent.map_or_else(|| self.model(earlier.as_ref()).map(Worker::Model), Ok)?;
        let options = SessionOptions { id: Some(id.to_owned()), ..options };
        let mut runner = SessionRunner::new(&self.setup, workspace, worker, bounds, options)?;
        if reason == Some(OpenReason::NextTask) {
            self.inbox.close(id)?;
        }
        let open = self.board.with(|tables| approvals::open_of(tables, id))?;
        // All of another agent's work is one call, which is not made again.
        let yeses = open
            .as_ref()
            .filter(|_| runner.worker.model().is_some())
            .map(|open| self.rewind(id, open))
            .transpose()?
            .flatten();
        let was_public = open.as_ref().is_some_and(|open| !open.was_private);
        let reason = reason.unwrap_or(OpenReason::Restart { can_redo: yeses.is_some(), was_public });

        let (stepped, changes) = (CancellationToken::new(), self.changes.clone());
        let on_step = stepped.clone();
        let log = runner.open_log(reason, move |entry: &LogEntry| {
            if entry.agent.is_none() && matches!(entry.event, Event::Step { .. }) {
                on_step.cancel();
            }
            changes.send_replace(());
        })?;
        if let Some(open) = open.as_ref().filter(|_| !log.has_open_calls()) {
            self.board.with(|tables| approvals::mark_cut_off(tables, open.id()))?;
        }
        let asker = Arc::new(Asker {
            inbox: self.inbox.clone(),
            log: log.clone(),
            session: runner.session.without_servers(),
            paused: self.paused.clone(),
            inherited: Mutex::new(open),
            unused: Mutex::new(yeses.unwrap_or_default()),
        });
        runner.session = runner.session.asking(asker.clone());
        Ok(BackgroundSession { log, runner, asker, stepped })
    }
}
