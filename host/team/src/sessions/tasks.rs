//! The tasks that a person starts, steers and stops.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillcell_agent::{Event, OpenReason, SessionInfo, Task};
use skillcell_ambient::new_id;
use skillcell_broker::SessionOptions;
use skillcell_format::SkillName;
use skillcell_policy::Mode;

use super::{BackgroundSession, Live, SessionManager};
use crate::board::tasks;
use crate::notify::Notice;
use crate::{Error, Result};

/// What a person wants done.
#[derive(Clone, Debug, Default)]
pub struct NewTask {
    /// The task, in their words.
    pub text: String,
    /// The mode, in place of the session's last or the server's default.
    pub mode: Option<Mode>,
    /// The files that it must write.
    pub expect: Vec<PathBuf>,
    /// Another agent that does it, if it begins a session.
    pub agent: Option<SkillName>,
}

impl SessionManager {
    /// Starts a task in a new session, and returns that session's name. By then the task would outlast a crash.
    pub fn start(self: &Arc<Self>, workspace: &Path, task: NewTask) -> Result<String> {
        let (id, title) = (new_id(), task.text.clone());
        self.begin(&mut self.live.lock(), &id, workspace, OpenReason::New(&title), task).map(|()| id)
    }

    /// Steers a session's task, or starts its next.
    pub(crate) fn say(self: &Arc<Self>, SessionInfo { id, workspace, .. }: &SessionInfo, task: NewTask) -> Result<()> {
        let mut all = self.live.lock();
        let Some(live) = all.get_mut(id) else {
            if self.setup.store.session(id)?.state == "running" {
                return Err(Error::Conflict(
                    "this session is running at a terminal, and can only be steered there".to_owned(),
                ));
            }
            let mode = task.mode.or(self.setup.store.last_start(id)?.map(|start| start.mode));
            return self.begin(&mut all, id, workspace, OpenReason::NextTask, NewTask { mode, ..task });
        };
        task.check(live.mode)?;
        if task.mode.is_some_and(|mode| mode != live.mode) || !task.expect.is_empty() {
            return Err(Error::Conflict(
                "a running task keeps its mode and what is expected of it; stop it first".to_owned(),
            ));
        }
        if live.cancel.is_cancelled() {
            return Err(Error::Conflict("the task is being stopped; say that again once it has".to_owned()));
        }
        live.was_steered = true;
        Ok(live.log.record(Event::user(task.text))?)
    }

    /// Gives one of the settings of a session's agent another value, at once or with its next task.
    pub fn choose(&self, id: &str, setting: &str, value: &str) -> Result<()> {
        let connection = self.setup.store.last_connection(id)?;
        let connection =
            connection.ok_or_else(|| Error::Conflict("no other agent has worked in this session".to_owned()))?;
        let chosen = connection.choose(setting, value).map_err(Error::Invalid)?;
        match self.live.lock().get(id) {
            Some(live) => Ok(live.log.record(chosen)?),
            None => Ok(self.setup.add_event(id, &chosen)?),
        }
    }

    /// Stops a session's task and any tool that it is running, and waits a while for that. One that could not go on
    /// after a restart is given up.
    pub async fn stop(&self, id: &str) -> Result<()> {
        let is_live = self.live.lock().get(id).inspect(|live| live.cancel.cancel()).is_some();
        if !self.forget(id)? && !is_live {
            return Err(Error::Conflict("this session has no task that the server is running".to_owned()));
        }
        self.inbox.close(id)?;
        self.wait_for(|live| !live.contains_key(id)).await;
        Ok(())
    }

    /// Goes on with the tasks that the last server left.
    pub(crate) fn go_on(self: &Arc<Self>) -> Result<()> {
        for (id, mode, expect) in self.board.with(tasks::all)? {
            // The session may have been removed, or finished at a terminal.
            let Some(session) = self.setup.store.find_session(&id)?.filter(SessionInfo::is_interrupted) else {
                self.inbox.close(&id)?;
                self.forget(&id)?;
                continue;
            };
            match self.open_session(&id, &session.workspace, None, self.session_options(mode), None, None) {
                Ok(session) => self.launch(&mut self.live.lock(), session, expect),
                Err(error) => tracing::warn!("the session {id} cannot go on: {error}"),
            }
        }
        Ok(())
    }

    fn session_options(&self, mode: Mode) -> SessionOptions {
        SessionOptions { mode: Some(mode), named: self.options.named.clone(), ..SessionOptions::default() }
    }

    fn begin(
        self: &Arc<Self>,
        all: &mut HashMap<String, Live>,
        id: &str,
        workspace: &Path,
        reason: OpenReason,
        task: NewTask,
    ) -> Result<()> {
        let mode = task.mode.unwrap_or(self.default_mode());
        task.check(mode)?;
        if all.len() >= self.max_tasks {
            return Err(Error::Conflict(format!(
                "{} tasks are running, which is `max_tasks` under [serve] in the config",
                all.len()
            )));
        }
        let session =
            self.open_session(id, workspace, Some(reason), self.session_options(mode), task.agent.as_ref(), None)?;
        self.board.with(|tables| tasks::keep(tables, id, mode, &task.expect))?;
        session.log.record(Event::user(task.text))?;
        self.launch(all, session, task.expect);
        Ok(())
    }

    fn launch(self: &Arc<Self>, all: &mut HashMap<String, Live>, session: BackgroundSession, expect: Vec<PathBuf>) {
        let (manager, id) = (self.clone(), session.log.id().to_owned());
        all.insert(id.clone(), session.live(self.paused.child_token()));
        tokio::spawn(async move {
            if let Err(error) = manager.work(session, expect).await {
                manager.live.lock().remove(&id);
                tracing::warn!("the session {id} cannot go on: {error}");
            }
        });
    }

    async fn work(&self, session: BackgroundSession, expect: Vec<PathBuf>) -> Result<()> {
        let id = session.log.id().to_owned();
        loop {
            let cancel = self.live.lock().get(&id).map(|live| live.cancel.clone()).unwrap_or_default();
            let task =
                Task { expect: expect.clone(), settings: self.setup.settings.agent.clone(), cancel, ..Task::default() };
            let ending = session.run(task, None).await?;
            let mut all = self.live.lock();
            // A message can come just as the task ends.
            let is_wanted = |live: &mut Live| std::mem::take(&mut live.was_steered) && !live.cancel.is_cancelled();
            if ending.is_some() && all.get_mut(&id).is_some_and(is_wanted) && session.log.has_unread() {
                continue;
            }
            // Before the lock, so that the next message finds the session free.
            drop((session, all.remove(&id)));
            if ending.is_some() {
                self.forget(&id)?;
                self.notifier.send(Notice::TaskEnded);
            }
            return Ok(());
        }
    }

    /// Returns whether the session had a task.
    fn forget(&self, id: &str) -> Result<bool> {
        Ok(self.board.with(|tables| tasks::forget(tables, id))?)
    }
}

impl NewTask {
    fn check(&self, mode: Mode) -> Result<()> {
        match mode {
            _ if self.text.trim().is_empty() => Err(Error::Invalid("the text is empty".to_owned())),
            Mode::Plan if !self.expect.is_empty() => {
                Err(Error::Invalid("the mode `plan` writes nothing, so `expect` could only fail".to_owned()))
            }
            _ => Ok(()),
        }
    }
}
