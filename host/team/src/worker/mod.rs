//! A ticket's worker: a session under the ticket's mandate, in the ticket's folder.
//!
//! The session's log is the truth. The board is brought up to date from it, so a crash between the two loses nothing.

mod folder;
mod follow;
mod settle;
mod tools;

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;

use skillcell_agent::{AgentSettings, Ending, Event, Task};
use skillcell_broker::SessionOptions;
use tokio_util::sync::CancellationToken;

use crate::board::{SCHEDULE, mail, spending};
use crate::desk::{Occasion, Seat};
use crate::team::TICK;
use crate::{Error, Team, Ticket, lock};

/// How often in a row a worker may fail to get going, or to push. With the waits between, that is about eight minutes.
const ATTEMPTS: u32 = 9;

impl Team {
    /// Works until the ticket has nothing left to do. After an error it is taken up again where it was.
    pub(crate) async fn work(&self, id: i64, failures: u32) -> Result<(), Error> {
        let begin = "UPDATE tickets SET state = 'working' WHERE id = ? AND state = 'queued'";
        self.board.database.with(|connection| Ok(connection.execute(begin, [id])?))?;
        let (session, result) = (self.board.ticket(id)?.session, self.keep_working(id).await);
        lock(&self.desk.live).remove(&session);
        match result {
            _ if self.desk.paused.is_cancelled() => Ok(()),
            Ok(()) => {
                let rest = "UPDATE tickets SET state = iif(EXISTS (SELECT 1 FROM mail WHERE ticket = ?1), 'queued', 'idle') WHERE id = ?1 AND state = 'working'";
                Ok(self.board.database.with(|connection| Ok(connection.execute(rest, [id]).map(drop)?))?)
            }
            Err(error) if failures + 1 < ATTEMPTS => {
                self.board.note(id, &format!("held up: {error}")).map_err(Error::from).and(Err(error))
            }
            Err(error) => self.give_up(id, &error.to_string()),
        }
    }

    async fn keep_working(&self, id: i64) -> Result<(), Error> {
        let (mut seat, mut has_finished) = (None::<Seat>, false);
        loop {
            let ticket = self.follow(id)?;
            if seat.as_ref().is_some_and(|seat| seat.log.is_frozen()) {
                self.desk.paused.cancelled().await;
            }
            if !ticket.is_open() || self.desk.paused.is_cancelled() {
                return Ok(());
            }
            if let Some(ending) = &ticket.work.ending {
                self.settle(&ticket, ending).await?;
                continue;
            }
            let is_unfinished = match &seat {
                // Mail can come just as a task ends. After a stop or a failure it waits for the next.
                Some(seat) => !seat.log.has_ended() || (has_finished && seat.log.has_unread()),
                None => self
                    .desk
                    .store
                    .find_session(&ticket.session)?
                    .is_some_and(|session| session.state == "interrupted" && session.events > 0),
            };
            if !is_unfinished && self.board.database.with(|connection| mail::waiting(connection, id))?.is_empty() {
                return Ok(());
            }
            let Some(max_tokens) = self.tokens_left(&ticket)? else {
                return self.give_up(id, "its budget of tokens is used");
            };
            self.prepare_folder(&ticket, !is_unfinished).await?;
            let seat = match &mut seat {
                Some(seat) => seat,
                None => seat.insert(self.seat(&ticket)?),
            };
            match self.run_task(&ticket, seat, max_tokens).await? {
                Some(Ending::Failed { error }) if !seat.log.has_ended() => return Err(Error::Outside(error)),
                ending => has_finished = matches!(ending, Some(Ending::Finished { .. })),
            }
        }
    }

    fn seat(&self, ticket: &Ticket) -> Result<Seat, Error> {
        // The desk adds the ticket's mandate.
        let options = SessionOptions { holds_private_data: ticket.source != SCHEDULE, ..SessionOptions::default() };
        let occasion = if self.desk.store.find_session(&ticket.session)?.is_some() {
            Occasion::Restart
        } else {
            Occasion::New(&ticket.title)
        };
        // If the user has removed its session, the new one counts from the start.
        let restart = "UPDATE tickets SET followed = 0 WHERE id = ? AND ?";
        self.board
            .database
            .with(|connection| Ok(connection.execute(restart, (ticket.id, occasion != Occasion::Restart))?))?;
        self.desk.seat(&ticket.session, &ticket.folder, occasion, options)
    }

    fn stores(&self, ticket: &Ticket) -> PathBuf {
        crate::bounds::own_stores(&self.desk.broker.home().state, &ticket.session)
    }

    /// Runs one task, and meanwhile passes on new mail and looks out for a stop.
    async fn run_task(&self, ticket: &Ticket, seat: &Seat, max_tokens: NonZeroU64) -> Result<Option<Ending>, Error> {
        let cancel = self.desk.paused.child_token();
        lock(&self.desk.live).insert(ticket.session.clone(), seat.live(cancel.clone()));
        if self.desk.paused.is_cancelled() {
            seat.log.freeze(true);
        }
        self.attend(ticket.id, seat, &cancel)?;
        let task = Task {
            settings: AgentSettings { max_tokens, ..self.desk.settings.agent.clone() },
            cancel: cancel.clone(),
            ..Task::default()
        };
        let mut running = std::pin::pin!(self.desk.perform(
            seat,
            task,
            Arc::new(tools::for_ticket(self.desk.toolbox(seat)?, ticket))
        ));
        loop {
            match tokio::time::timeout(TICK, &mut running).await {
                Ok(ending) => return ending,
                // If nothing can be stored, the task fails in the same way.
                Err(_) => drop(self.attend(ticket.id, seat, &cancel)),
            }
        }
    }

    fn attend(&self, id: i64, seat: &Seat, cancel: &CancellationToken) -> Result<(), Error> {
        let ticket = self.follow(id)?;
        // Several tickets draw on a rule's budget at once.
        if !ticket.is_open() || (ticket.tokens < ticket.max_tokens && self.tokens_left(&ticket)?.is_none()) {
            cancel.cancel();
        }
        for text in self
            .board
            .database
            .with(|connection| mail::waiting(connection, id))?
            .into_iter()
            .filter(|_| !cancel.is_cancelled() && ticket.work.ending.is_none())
        {
            let briefing = if seat.log.last_number() == 0 { tools::briefing(&ticket) } else { String::new() };
            seat.log.record(Event::User { text: text + &briefing })?;
        }
        self.follow(id).map(drop)
    }

    fn tokens_left(&self, ticket: &Ticket) -> Result<Option<NonZeroU64>, Error> {
        Ok(self.board.database.with(|connection| spending::tokens_left(connection, &self.config, ticket))?)
    }
}
