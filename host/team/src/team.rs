//! The loop that moves work along: schedules, admission, the router, the workers and the outbox.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use skillcell_agent::SessionInfo;
use tokio::sync::Notify;

use crate::admission::admit_new;
use crate::backoff::Jobs;
use crate::board::{Address, events, mail, outbox, tickets};
use crate::config::Config;
use crate::sources::Source;
use crate::{Board, Error, NewTask, Result, ServeSettings, SessionManager, TicketState};

/// How soon the clock, and what another process has stored, are noticed.
pub(crate) const TICK: Duration = Duration::from_millis(250);
const MAX_ROUTING: usize = 4;

/// Turns events and schedules into tickets, and has workers do them.
pub struct Team {
    /// Where its sessions run.
    pub sessions: Arc<SessionManager>,
    /// Its store.
    pub board: Board,
    pub(crate) config: Config,
    pub(crate) sources: BTreeMap<String, Source>,
    /// Tells the loop that there is something to do now.
    pub(crate) wake: Notify,
    workers: usize,
    routing: Jobs<Address>,
    working: Jobs<i64>,
    sending: Jobs<i64>,
}

impl Team {
    /// Reads and checks the sources and the rules. Nothing runs until [`Team::start`].
    pub fn open(sessions: Arc<SessionManager>, settings: &ServeSettings) -> Result<Arc<Self>> {
        let config = Config::load(&sessions.setup.broker)?;
        let source =
            |(name, settings): (&String, _)| Ok((name.clone(), Source::open(&sessions.setup.broker, name, settings)?));
        Ok(Arc::new(Self {
            board: sessions.board.clone(),
            sources: config.sources.iter().map(source).collect::<Result<_>>()?,
            wake: Notify::new(),
            workers: settings.workers.get().into(),
            routing: Jobs::default(),
            working: Jobs::default(),
            sending: Jobs::default(),
            config,
            sessions,
        }))
    }

    /// Goes on with all that the last server left, and keeps working until the sessions are paused.
    pub fn start(self: &Arc<Self>) -> Result<()> {
        self.sessions.go_on()?;
        for name in self.sources.keys() {
            let (team, name) = (self.clone(), name.clone());
            self.begin_listening(&name)?;
            tokio::spawn(
                self.sessions.paused.clone().run_until_cancelled_owned(async move { team.keep_polling(&name).await }),
            );
        }
        let team = self.clone();
        tokio::spawn(self.sessions.paused.clone().run_until_cancelled_owned(async move {
            let mut last_error = None;
            loop {
                warn_once(&mut last_error, "work is held up", tokio::task::block_in_place(|| team.tick()));
                tokio::time::timeout(TICK, team.wake.notified()).await.ok();
            }
        }));
        Ok(())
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

    /// Warns of a failure, and returns whether there was none.
    fn has_succeeded(&self, what: &str, result: Result<()>) -> bool {
        let has_succeeded = result.is_ok();
        warn_once(&mut None, what, result);
        self.wake.notify_one();
        has_succeeded
    }

    fn tick(self: &Arc<Self>) -> Result<()> {
        self.board.fire_schedules(
            Timestamp::now(),
            self.sessions.setup.settings.agent.max_tokens.get().try_into().unwrap_or(i64::MAX),
        )?;
        admit_new(&self.board, &self.config)?;

        for address in self.board.with(events::waiting_threads)? {
            if self.routing.running().len() < MAX_ROUTING {
                let team = self.clone();
                self.routing.start(address.clone(), |_| async move {
                    team.has_succeeded(&format!("{} waits for the router", address.thread), team.route(&address).await)
                });
            }
        }

        let wanted = self.board.with(tickets::active)?;
        let (running, asking) = (self.working.running(), self.sessions.inbox.waiting()?);
        let is_asking = |session: &String| asking.iter().any(|approval| approval.session == *session);
        let mut busy =
            wanted.iter().filter(|ticket| running.contains(&ticket.id) && !is_asking(&ticket.session)).count();
        for ticket in &wanted {
            if busy < self.workers || (ticket.state == TicketState::Working && is_asking(&ticket.session)) {
                let (team, id) = (self.clone(), ticket.id);
                let job = |failures| async move {
                    team.has_succeeded(&format!("ticket {id} is held up"), team.work(id, failures).await)
                };
                busy += usize::from(self.working.start(id, job));
            }
        }

        for post in self.board.with(outbox::due)? {
            let team = self.clone();
            self.sending.start(post.id, |_| async move { team.has_succeeded("a post failed", team.send(post).await) });
        }
        Ok(())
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
