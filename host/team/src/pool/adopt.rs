//! Gets a pool's ticket ready on this machine, which may not be the one that worked on it last.

use std::sync::Arc;

use skillcell_agent::{Ending, Event};

use crate::board::{TicketChange, mail};
use crate::{Result, SessionCopy, Team, Ticket, TicketState};

const MOVED: &str =
    "This ticket has moved to another machine, and the workspace there has none of the files that you wrote";

impl Team {
    /// Returns the team that works on the ticket and sends its events to the hub, unless no work is left.
    pub(crate) async fn adopt(&self, id: i64) -> Result<Option<Self>> {
        let Some((link, lease)) = self.board.link().zip(self.board.lease()) else { return Ok(Some(self.clone())) };
        self.board.catch_up().await?;
        let ticket = self.board.ticket(id)?;
        if ticket.work.is_foreign || !matches!(ticket.state, TicketState::Queued | TicketState::Working) {
            return Ok(None);
        }
        let store = &self.sessions.setup.store;
        let copy = SessionCopy::open(&link.uplink, store, &ticket.session, Some(lease.token)).await?;
        let has_moved = ticket.machine.as_ref().is_some_and(|last| *last != link.machine);
        if has_moved || !copy.is_of_local_log()? {
            self.sessions.inbox.close(&ticket.session)?;
            store.import(&ticket.session, &ticket.folder, &ticket.title, &ticket.bounds(), &copy.download().await?)?;
        }
        let team = Self { copy: Some(Arc::new(copy.into())), ..self.clone() };
        match ticket.machine {
            _ if has_moved => team.take_over(&ticket, &link.machine).await?,
            None => drop(team.board.change(id, TicketChange::Machine(&link.machine))?),
            Some(_) => {}
        }
        Ok(Some(team))
    }

    /// Each step can be done again, since the ticket only names this machine after the last.
    async fn take_over(&self, ticket: &Ticket, machine: &str) -> Result<()> {
        tracing::info!("taking {} over", ticket.name());
        self.restore_worktree(ticket).await?;
        let ticket = self.follow(ticket.id)?;
        // A result that may not have been pushed is checked again. Any other ending only needs to be announced.
        let is_redone = ticket.branch.is_some() && matches!(ticket.work.ending, Some(Ending::Finished { .. }));
        let news = self.news_of_move(&ticket)?.filter(|_| is_redone || ticket.work.ending.is_none());
        Ok(self.board.durably(|tables| {
            is_redone.then(|| TicketChange::Ending(None).apply(tables, ticket.id)).transpose()?;
            news.iter().try_for_each(|news| mail::add_note(tables, ticket.id, news))?;
            TicketChange::Machine(machine).apply(tables, ticket.id).map(drop)
        })?)
    }

    /// What the worker is told, unless it has not begun.
    fn news_of_move(&self, ticket: &Ticket) -> Result<Option<String>> {
        let mut said = Vec::new();
        self.sessions.setup.store.each_entry(&ticket.session, 0, |entry| match entry.event {
            Event::User { text, .. } if entry.agent.is_none() => said.push(text),
            _ => {}
        })?;
        let exception = if ticket.branch.is_some() { " since your last push" } else { "" };
        let mut news = format!("{MOVED}{exception}. Look at what is there, and make again whatever is missing.");
        // Another agent keeps its conversation on the machine that it ran on.
        if ticket.mandate.agent.is_some() {
            said.retain(|text| !text.starts_with(MOVED));
            news += &format!("\n\nThe ticket's messages so far:\n\n{}", said.join("\n\n"));
        }
        if said.is_empty() {
            let Ticket { title, thread, .. } = ticket;
            news += &format!(" Your earlier conversation has expired. The ticket is {title:?}, from {thread}.");
        }
        Ok((!said.is_empty() || ticket.work.followed > 0).then_some(news))
    }
}
