//! What follows a task: pushing its changes, and saying what there is to say.

use std::collections::HashSet;

use skillcell_agent::{Ending, Failure};

use super::folder::{Pushed, ask_to_resolve};
use crate::board::outbox::{self, PULL_URL};
use crate::board::{Address, Tables, TicketChange, mail, tickets};
use crate::notify::Notice;
use crate::{Result, Team, Ticket};

impl Team {
    /// Each step can be done again: a second push changes nothing, and the posts are queued with the ending cleared.
    pub(super) async fn settle(&self, ticket: &Ticket, ending: &Ending) -> Result<()> {
        // The cause stays on the ticket, since an error can name this machine's paths and servers.
        let (note, failure) = match ending {
            Ending::Finished { answer } => return self.deliver_result(ticket, answer).await,
            Ending::Unverified { problems, .. } => {
                (format!("unverified: {}", problems.join("; ")), Some("my result did not pass its check"))
            }
            Ending::Capped { cap, .. } => (format!("it reached its cap on {cap}"), Some("I reached a limit")),
            Ending::Failed { error } => (format!("failed: {error}"), Some("the model failed")),
            _ if self.tokens_left(ticket)?.is_none() => {
                ("its budget of tokens is used".to_owned(), Some("I reached a limit"))
            }
            _ => (tickets::TASK_STOPPED.to_owned(), None),
        };
        self.fail(ticket, &note, failure)
    }

    fn fail(&self, ticket: &Ticket, note: &str, why: Option<&str>) -> Result<()> {
        self.board.durably(|tables| {
            why.iter().try_for_each(|why| tell_of_failure(tables, ticket, why))?;
            clear(tables, ticket, note)
        })?;
        self.sessions.notifier.send(Notice::TaskEnded);
        Ok(())
    }

    /// Leaves a ticket idle that cannot go on. A new message tries it again.
    pub(super) fn give_up(&self, id: i64, cause: &str) -> Result<()> {
        // Nothing would take the answer to a question that the last server left.
        self.sessions.inbox.close(&self.board.ticket(id)?.session)?;
        self.board.durably(|tables| {
            let mut ticket = tickets::get(tables, id)?;
            ticket.work.askers.extend(mail::take_askers(tables, id)?);
            tell_of_failure(tables, &ticket, "something went wrong on my side")?;
            TicketChange::GiveUp.apply(tables, id)?;
            clear(tables, &ticket, &format!("failed: {cause}"))
        })?;
        self.sessions.notifier.send(Notice::TaskEnded);
        Ok(())
    }

    async fn deliver_result(&self, ticket: &Ticket, answer: &str) -> Result<()> {
        let words = ticket.work.report.as_deref().unwrap_or(answer).replace(PULL_URL, "");
        let has_shown = match self.push(ticket, &format!("{}\n\n{words}", ticket.title)).await? {
            Pushed::Unresolved => {
                return self.fail(ticket, "it left a merge conflict unresolved", Some("a merge conflict is left"));
            }
            Pushed::Conflicts(conflicts) => self.board.durably(|tables| {
                ask_to_resolve(tables, ticket, &conflicts)?;
                TicketChange::Ending(None).apply(tables, ticket.id).map(|_| false)
            })?,
            Pushed::TooLate => self.board.durably(|tables| {
                let why = "the pull request was closed meanwhile, so nothing more was pushed";
                let was_open = tickets::stop(tables, ticket.id, why)?;
                was_open.then(|| tell_of_failure(tables, ticket, why)).transpose()?;
                clear(tables, ticket, &format!("{why}; its changes are in its folder")).map(|()| true)
            })?,
            pushed => {
                self.board.durably(|tables| announce(tables, ticket, &words, matches!(pushed, Pushed::Changes)))?
            }
        };
        if has_shown {
            self.sessions.notifier.send(Notice::TaskEnded);
        }
        Ok(())
    }
}

/// Queues the pull request and the answers. Returns whether there was anything to show.
fn announce(tables: &Tables, ticket: &Ticket, words: &str, has_changes: bool) -> Result<bool, Failure> {
    // Its pull request may have been opened since `ticket` was read.
    let now = tickets::get(tables, ticket.id)?;
    if !now.is_open() {
        return Ok(false);
    }
    let opens_pull = has_changes && now.pull.is_none() && !outbox::has_pull_request(tables, ticket.id)?;
    let repository = ticket.work.repository.as_ref().filter(|own| own.source == ticket.source);
    let issue = repository.and_then(|own| ticket.thread.strip_prefix(&own.name)).filter(|issue| issue.starts_with('#'));
    if opens_pull {
        let body = issue.map(|issue| format!("For {issue}.\n\n")).unwrap_or_default() + words;
        outbox::add(tables, Some(ticket.id), None, &body)?;
    }
    let text = if opens_pull { format!("{PULL_URL}\n\n{words}") } else { words.to_owned() };
    let mut audience = audience(ticket, ticket.work.report.is_some());
    // The issue shows the pull request by itself.
    audience
        .retain(|address| !(text.trim().is_empty() || opens_pull && issue.is_some() && **address == ticket.address()));
    audience.iter().try_for_each(|address| outbox::add(tables, Some(ticket.id), Some(address), &text))?;
    clear(tables, ticket, &format!("{}: {:.300}", tickets::FINISHED, words.trim()))?;
    Ok(has_changes || !audience.is_empty() || ticket.work.reply_to.is_none())
}

/// Each thread in which someone asked, and `with_last` the one that its last message came from.
fn audience(ticket: &Ticket, with_last: bool) -> HashSet<&Address> {
    ticket.work.askers.iter().chain(ticket.work.reply_to.iter().filter(|_| with_last)).collect()
}

/// Work that nobody knows of fails in silence.
fn tell_of_failure(tables: &Tables, ticket: &Ticket, why: &str) -> Result<(), Failure> {
    let text = format!("I could not finish: {why}. Ticket {} has the details.", ticket.id);
    let mut audience = audience(ticket, ticket.pull.is_some()).into_iter().filter(|_| ticket.is_open());
    audience.try_for_each(|address| outbox::add(tables, Some(ticket.id), Some(address), &text))
}

fn clear(tables: &Tables, ticket: &Ticket, note: &str) -> Result<(), Failure> {
    TicketChange::Settle(&format!("{note:.1000}")).apply(tables, ticket.id).map(drop)
}
