//! A team: its sources, its board, and the loops that it keeps running.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use skillcell_agent::SessionInfo;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::backoff::Jobs;
use crate::board::{Address, mail, tickets};
use crate::config::Config;
use crate::pool::Lease;
use crate::sources::Source;
use crate::{Board, Error, NewTask, Result, ServeSettings, SessionCopy, SessionManager};

/// How soon the clock, and what another process has stored, are noticed.
pub(crate) const TICK: Duration = Duration::from_millis(250);

/// Turns events and schedules into tickets, and has workers do them. Clones share all but their board's lease.
#[derive(Clone)]
pub struct Team {
    /// Where its sessions run.
    pub sessions: Arc<SessionManager>,
    /// Its store, which is this machine's own or a pool's.
    pub board: Board,
    pub(crate) config: Arc<Config>,
    pub(crate) sources: Arc<BTreeMap<String, Source>>,
    /// Tells the loop that there is something to do now.
    pub(crate) wake: Arc<Notify>,
    /// For the worker of a pool's ticket, the hub's copy of its session.
    pub(crate) copy: Option<Arc<tokio::sync::Mutex<SessionCopy>>>,
    pub(crate) workers: usize,
    pub(crate) routing: Jobs<Address>,
    pub(crate) working: Jobs<i64>,
    pub(crate) sending: Jobs<i64>,
}

impl Team {
    /// Reads and checks the sources and the rules. Nothing runs until [`Team::start`].
    pub fn open(sessions: Arc<SessionManager>, settings: &ServeSettings) -> Result<Self> {
        let (config, board) = (Config::load(&sessions.setup.broker)?, sessions.board.clone());
        match config.sources.iter().find(|(_, source)| source.pooled && settings.hub.pool.is_none()) {
            Some((name, _)) => {
                Err(Error::Config(format!("the source {name} is `pooled`, but [serve.hub] names no `pool`")))
            }
            None => Self::new(sessions, settings, config.into(), board),
        }
    }

    pub(crate) fn new(
        sessions: Arc<SessionManager>,
        settings: &ServeSettings,
        config: Arc<Config>,
        board: Board,
    ) -> Result<Self> {
        let (broker, is_pooled) = (&sessions.setup.broker, board.link().is_some());
        let source =
            |(name, settings): (&String, _)| Ok((name.clone(), Source::open(broker, name, settings, is_pooled)?));
        Ok(Self {
            sources: Arc::new(config.sources.iter().map(source).collect::<Result<_>>()?),
            wake: Arc::default(),
            copy: None,
            workers: settings.workers.get().into(),
            routing: Jobs::default(),
            working: Jobs::default(),
            sending: Jobs::default(),
            board,
            config,
            sessions,
        })
    }

    /// Goes on with all that the last server left, and keeps working until the sessions are paused.
    pub fn start(&self) -> Result<()> {
        let names = self.sources.keys().filter(|name| self.listens_to(name)).cloned();
        if let Some(link) = self.board.link() {
            for (name, link) in names.zip(std::iter::repeat(link.clone())) {
                self.spawn(async move |team| team.keep_competing_for(&link, &name).await);
            }
            let link = link.clone();
            self.spawn(async move |team| team.keep_pool_going(&link).await);
            return Ok(());
        }
        self.sessions.go_on()?;
        for name in names {
            self.begin_listening(&name)?;
            self.spawn(async move |team| team.keep_polling(&name).await);
        }
        self.spawn(async |team| {
            let mut last_error = None;
            loop {
                let due = tokio::task::block_in_place(|| team.tick());
                let started = due.map(|due| due.iter().for_each(|ticket| team.start_worker(ticket.id)));
                warn_once(&mut last_error, "work is held up", started);
                tokio::time::timeout(TICK, team.wake.notified()).await.ok();
            }
        });
        Ok(())
    }

    fn spawn<F: Future<Output = ()> + Send + 'static>(&self, work: impl FnOnce(Self) -> F) {
        tokio::spawn(self.sessions.paused.clone().run_until_cancelled_owned(work(self.clone())));
    }

    /// Whether a source's new events are this team's. A machine's own team still finishes its tickets from before the
    /// source was pooled.
    pub fn listens_to(&self, source: &str) -> bool {
        self.config.sources.get(source).is_some_and(|source| source.pooled == self.board.link().is_some())
    }

    /// The same team, which changes nothing once `lease` is lost.
    pub(crate) fn under(&self, lease: Arc<Lease>) -> Self {
        Self { board: self.board.under(lease), ..self.clone() }
    }

    /// Fires when its work must be left as it is: the server is stopping, or its lease is lost.
    pub(crate) fn halted(&self) -> &CancellationToken {
        self.board.lease().map_or(&self.sessions.paused, |lease| &lease.lost)
    }

    /// Steers a session's task, or starts its next. A ticket's session stays under its mandate.
    pub fn say(&self, session: &SessionInfo, task: NewTask) -> Result<()> {
        match self.board.with(|tables| tickets::of_session(tables, &session.id))? {
            None => self.sessions.say(session, task),
            Some(_) if task.text.trim().is_empty() => Err(Error::Invalid("the text is empty".to_owned())),
            Some(ticket) if !ticket.is_open() => Err(Error::Conflict(format!("ticket {} has ended", ticket.id))),
            Some(ticket) if task.mode.is_some_and(|mode| mode != ticket.mandate.mode) => Err(Error::Conflict(format!(
                "ticket {} is held to the mode `{}` by its mandate",
                ticket.id, ticket.mandate.mode
            ))),
            Some(ticket) => Ok(self.board.durably(|tables| mail::send(tables, ticket.id, &task.text, None, false))?),
        }
    }
}

/// Warns of a failure, unless it is the one before.
pub(crate) fn warn_once(last: &mut Option<String>, what: &str, result: Result<()>) {
    let error = result.err().map(|error| error.to_string());
    if let Some(error) = error.as_ref().filter(|_| error != *last) {
        tracing::warn!("{what}: {error}");
    }
    *last = error;
}
