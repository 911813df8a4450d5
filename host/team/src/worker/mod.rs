//! A ticket's worker: a session under the ticket's mandate, in the ticket's folder.
//!
//! The session's log is the truth. The board is brought up to date from it, so a crash between the two loses nothing.

mod folder;
mod follow;
mod settle;
mod tools;

use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Instant;

use skillcell_agent::{AgentSettings, Ending, Event, OpenReason, Task};
use skillcell_broker::{Fence, SessionOptions};
use tokio_util::sync::CancellationToken;

use crate::board::{SCHEDULE, TicketChange, approvals, mail, spending};
use crate::pool::WorkerFence;
use crate::sessions::BackgroundSession;
use crate::team::TICK;
use crate::{Error, Result, Team, Ticket};

/// How often in a row a worker may fail to get going, or to push. With the waits between, that is about eight minutes.
const ATTEMPTS: u32 = 9;

impl Team {
    /// Works until the ticket has nothing left to do. After an error it is taken up again where it was.
    #[tracing::instrument(name = "ticket", skip(self))]
    pub(crate) async fn work(&self, id: i64, failures: u32) -> Result<()> {
        let began = Instant::now();
        self.board.change(id, TicketChange::Begin)?;
        let session = self.board.ticket(id)?.session;
        let result = async {
            let Some(team) = self.adopt(id).await? else { return Ok(()) };
            let result = team.keep_working(id).await;
            self.sessions.live.lock().remove(&session);
            result.and(team.send_events())
        };
        match result.await {
            _ if self.halted().is_cancelled() => Ok(()),
            Err(error) if self.was_interrupted(&error, began) => Err(error),
            Ok(()) => Ok(self.board.change(id, TicketChange::Rest).map(drop)?),
            Err(error) if failures + 1 < ATTEMPTS => {
                self.board.change(id, TicketChange::Note(&format!("held up: {error}")))?;
                Err(error)
            }
            Err(error) => self.give_up(id, &error.to_string()),
        }
    }

    async fn keep_working(&self, id: i64) -> Result<()> {
        let (mut open, mut has_finished) = (None::<BackgroundSession>, false);
        loop {
            let ticket = self.follow(id)?;
            if open.as_ref().is_some_and(|open| open.log.is_frozen()) {
                self.halted().cancelled().await;
            }
            if !ticket.is_open() || ticket.work.is_foreign || self.halted().is_cancelled() {
                return Ok(());
            }
            if let Some(ending) = &ticket.work.ending {
                self.settle(&ticket, ending).await?;
                continue;
            }
            let is_unfinished = match &open {
                // Mail can come just as a task ends. After a stop or a failure it waits for the next.
                Some(open) => !open.log.has_ended() || (has_finished && open.log.has_unread()),
                None => self.sessions.setup.store.find_session(&ticket.session)?.is_some_and(|it| it.is_interrupted()),
            };
            if !is_unfinished && self.board.with(|tables| mail::waiting(tables, id))?.is_empty() {
                return Ok(());
            }
            let Some(max_tokens) = self.tokens_left(&ticket)? else {
                return self.give_up(id, "its budget of tokens is used");
            };
            self.prepare_folder(&ticket, !is_unfinished).await?;
            let open = match &mut open {
                Some(open) => open,
                None => open.insert(self.open_session(&ticket)?),
            };
            match self.run_task(&ticket, open, max_tokens).await? {
                Some(Ending::Failed { error }) if !open.log.has_ended() => return Err(Error::Outside(error)),
                ending => has_finished = matches!(ending, Some(Ending::Finished { .. })),
            }
        }
    }

    fn open_session(&self, ticket: &Ticket) -> Result<BackgroundSession> {
        let fence = self.board.lease().cloned().zip(self.copy.clone());
        let fence = fence.map(|(lease, copy)| Arc::new(WorkerFence { lease, copy }) as Arc<dyn Fence>);
        // The runner adds the ticket's mandate.
        let options =
            SessionOptions { holds_private_data: ticket.source != SCHEDULE, fence, ..SessionOptions::default() };
        let is_new = self.sessions.setup.store.find_session(&ticket.session)?.is_none();
        if is_new {
            // The user may have removed an earlier session, and the new one counts its events from the start.
            self.board.change(ticket.id, TicketChange::Followed(0))?;
        }
        let reason = is_new.then_some(OpenReason::New(&ticket.title));
        self.sessions.open_session(
            &ticket.session,
            &ticket.folder,
            reason,
            options,
            ticket.mandate.agent.as_ref(),
            Some(ticket.bounds()),
        )
    }

    /// Runs one task, and meanwhile passes on new mail and looks out for a stop.
    async fn run_task(
        &self,
        ticket: &Ticket,
        open: &BackgroundSession,
        max_tokens: NonZeroU64,
    ) -> Result<Option<Ending>> {
        let cancel = self.sessions.paused.child_token();
        self.sessions.live.lock().insert(ticket.session.clone(), open.live(cancel.clone()));
        if self.halted().is_cancelled() {
            open.log.freeze(true);
        }
        self.attend(ticket.id, open, &cancel)?;
        let settings = AgentSettings { max_tokens, ..self.sessions.setup.settings.agent.clone() };
        let task = Task { settings, cancel: cancel.clone(), ..Task::default() };
        let (board, redactor) = (self.board.clone(), open.runner.session.redactor().clone());
        let tools = Arc::new(tools::WorkerTools { board, ticket: ticket.clone(), redactor });
        let mut running = std::pin::pin!(open.run(task, Some(tools)));
        loop {
            match tokio::time::timeout(TICK, &mut running).await {
                Ok(ending) => return ending,
                // Its next worker goes on from the hub's copy, so the log must not say that it was cancelled.
                Err(_) if self.halted().is_cancelled() => {
                    open.log.freeze(true);
                    cancel.cancel();
                }
                // If nothing can be stored, the task fails in the same way. If only the hub is away, it goes on.
                Err(_) => drop(self.attend(ticket.id, open, &cancel)),
            }
        }
    }

    fn attend(&self, id: i64, open: &BackgroundSession, cancel: &CancellationToken) -> Result<()> {
        // A stop must count even if the log cannot be followed.
        if !self.board.ticket(id)?.is_open() {
            cancel.cancel();
        }
        let ticket = self.follow(id)?;
        // Several tickets draw on a rule's budget at once.
        if !ticket.is_open() || (ticket.tokens < ticket.max_tokens && self.tokens_left(&ticket)?.is_none()) {
            cancel.cancel();
        }
        if self.copy.is_some() {
            let is_asking = self.sessions.board.with(|tables| approvals::is_waiting(tables, &ticket.session))?;
            self.board.change(id, TicketChange::Asking(is_asking))?;
        }
        let waiting = self.board.with(|tables| mail::waiting(tables, id))?;
        for (mail, text) in waiting.into_iter().filter(|_| !cancel.is_cancelled() && ticket.work.ending.is_none()) {
            let briefing = if open.log.last_number() == 0 { tools::briefing(&ticket) } else { String::new() };
            open.log.record(Event::User { text: text + &briefing, mail: Some(mail) })?;
        }
        self.follow(id).map(drop)
    }

    fn tokens_left(&self, ticket: &Ticket) -> Result<Option<NonZeroU64>> {
        Ok(self.board.with(|tables| spending::tokens_left(tables, &self.config, ticket))?)
    }
}
