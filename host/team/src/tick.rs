//! One round of moving work along: schedules, admission, the router, the workers and the outbox.

use std::time::Instant;

use jiff::Timestamp;

use crate::admission::admit_new;
use crate::board::outbox::{self, Post};
use crate::board::{events, tickets};
use crate::team::warn_once;
use crate::{Result, Team, Ticket, TicketState};

const MAX_ROUTING: usize = 4;

impl Team {
    /// Starts all that is due, except workers. Returns the tickets that could get one now, the oldest first.
    pub(crate) fn tick(&self) -> Result<Vec<Ticket>> {
        self.board.fire_schedules(Timestamp::now(), self.sessions.max_tokens())?;
        match self.board.link() {
            None => admit_new(&self.board, &self.config, None)?,
            Some(_) => {
                for (name, team) in self.sources.keys().filter_map(|name| Some((name, self.for_source(name)?))) {
                    admit_new(&team.board, &self.config, Some(name))?;
                }
            }
        }
        for address in self.board.with(events::waiting_threads)? {
            if let Some(team) = self.for_source(&address.source).filter(|_| self.routing.running().len() < MAX_ROUTING)
            {
                self.routing.start(address.clone(), |_| async move {
                    team.has_succeeded(&format!("{} waits for the router", address.thread), team.route(&address)).await
                });
            }
        }
        for post in self.board.with(outbox::due)? {
            if let Some(team) = self.for_source(&self.source_of(&post)?) {
                self.sending.start(post.id, |_| async move {
                    let sent = async { team.halted().run_until_cancelled(team.send(post)).await.unwrap_or(Ok(())) };
                    team.has_succeeded("a post failed", sent).await
                });
            }
        }
        self.due_tickets()
    }

    pub(crate) fn start_worker(&self, id: i64) {
        let team = self.clone();
        self.working.start(id, |failures| async move {
            team.has_succeeded(&format!("ticket {id} is held up"), team.work(id, failures)).await
        });
    }

    fn due_tickets(&self) -> Result<Vec<Ticket>> {
        let mut wanted = self.board.with(tickets::active)?;
        let (running, asking) = (self.working.running(), self.sessions.inbox.waiting()?);
        let is_asking = |session: &String| asking.iter().any(|approval| approval.session == *session);
        let mut busy =
            wanted.iter().filter(|ticket| running.contains(&ticket.id) && !is_asking(&ticket.session)).count();
        wanted.retain(|ticket| {
            let has_room = busy < self.workers || (ticket.state == TicketState::Working && is_asking(&ticket.session));
            let is_due = has_room && !ticket.work.is_foreign && self.working.is_due(&ticket.id);
            // Of a pool's tickets only one is taken, and most of the others have a worker elsewhere.
            busy += usize::from(is_due && self.board.link().is_none());
            is_due
        });
        Ok(wanted)
    }

    /// The team that may read and answer a source now. In a pool, that takes the source's lease.
    fn for_source(&self, name: &str) -> Option<Self> {
        match self.board.link() {
            None => Some(self.clone()),
            Some(_) => Some(self.under(self.sources.get(name)?.lease.held()?)),
        }
    }

    /// The source through which a post goes.
    fn source_of(&self, post: &Post) -> Result<String> {
        Ok(match (&post.address, post.ticket) {
            (Some(address), _) => address.source.clone(),
            (None, Some(id)) => self.board.ticket(id)?.work.repository.map(|it| it.source).unwrap_or_default(),
            (None, None) => String::new(),
        })
    }

    /// Whether a failure only came of the hub being away or of a lost lease, in work that began at `began`.
    pub(crate) fn was_interrupted(&self, error: &crate::Error, began: Instant) -> bool {
        self.board
            .link()
            .is_some_and(|link| error.is_outage() || !link.is_steady_since(began) || self.halted().is_cancelled())
    }

    /// Runs a job, and warns if it fails. One that was interrupted has not failed, and is started again with no wait.
    async fn has_succeeded(&self, what: &str, job: impl Future<Output = Result<()>>) -> bool {
        let (began, result) = (Instant::now(), job.await);
        if result.as_ref().is_err_and(|error| self.was_interrupted(error, began)) {
            return true;
        }
        let has_succeeded = result.is_ok();
        warn_once(&mut None, what, result);
        self.wake.notify_one();
        has_succeeded
    }
}
