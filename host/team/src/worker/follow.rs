//! Brings a ticket up to date with its session's log.

use skillcell_agent::{Event, Failure, LogEntry};

use crate::board::{Tables, TicketChange, mail, spending, tickets};
use crate::pool::wait_for;
use crate::{Result, Team, Ticket};

impl Team {
    /// Takes in each event once, and returns the ticket as it then is. What follows the end of a task waits until
    /// that is settled.
    pub(crate) fn follow(&self, id: i64) -> Result<Ticket> {
        let ticket = self.board.ticket(id)?;
        let (mut last, mut entries, mut has_ended) = (None, Vec::new(), ticket.work.ending.is_some());
        self.sessions.setup.store.each_entry(&ticket.session, ticket.work.followed.unsigned_abs(), |entry| {
            if !has_ended {
                (last, has_ended) =
                    (Some(entry.number), entry.agent.is_none() && matches!(entry.event, Event::End { .. }));
                entries.extend((!matches!(entry.event, Event::Text { .. })).then_some(entry));
            }
        })?;
        // The board must never be ahead of the hub's copy of the log, from which another machine would go on.
        self.send_events()?;
        // Streamed text alone is not worth a change that a whole pool must take in.
        let Some(last) = last.filter(|_| !entries.is_empty() || self.copy.is_none()) else {
            return Ok(ticket);
        };
        Ok(self.board.atomically(|tables| {
            entries.iter().try_for_each(|entry| take(tables, &ticket, entry))?;
            TicketChange::Followed(last.try_into()?).apply(tables, id)?;
            tickets::get(tables, id)
        })?)
    }

    /// For a pool's ticket, brings the hub's copy of its session up to date.
    pub(super) fn send_events(&self) -> Result<()> {
        self.copy.iter().try_for_each(|copy| wait_for(async { copy.lock().await.flush().await }))
    }
}

fn take(tables: &Tables, ticket: &Ticket, LogEntry { agent, event, .. }: &LogEntry) -> Result<(), Failure> {
    match event {
        Event::User { mail: Some(mail), .. } => mail::delivered(tables, ticket.id, *mail),
        Event::Reply(skillcell_agent::Reply { usage, .. }) | Event::Compacted { usage, .. } => {
            TicketChange::AddTokens(usage.total().try_into()?).apply(tables, ticket.id)?;
            ticket.rule.iter().try_for_each(|rule| spending::add(tables, rule, 0, usage.total()))
        }
        Event::End { ending, .. } if agent.is_none() => {
            TicketChange::Ending(Some(ending)).apply(tables, ticket.id).map(drop)
        }
        _ => Ok(()),
    }
}
