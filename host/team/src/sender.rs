//! Sends what is in the outbox, each post once.

use crate::board::outbox::{self, PULL_URL, Post};
use crate::board::{Address, TicketChange, tickets};
use crate::sources::Pull;
use crate::{Error, Result, Team};

/// The least wait before a second attempt, so that the first has landed by the time that it is looked for.
const SETTLE_MILLIS: i64 = 10_000;
/// With the wait doubled each time, that is about six hours.
const ATTEMPTS: u32 = 12;

impl Team {
    pub(crate) async fn send(&self, post: Post) -> Result<()> {
        let wait = SETTLE_MILLIS << post.attempts.min(ATTEMPTS);
        if !self.board.durably(|tables| outbox::attempt(tables, &post, wait))? {
            return Ok(());
        }
        let sent = match &post.address {
            Some(address) => self.comment(address, &post).await.map(|()| None),
            None => self.pull_request(&post).await.map(Some),
        };
        self.board.durably(|tables| {
            match &sent {
                Ok(Some((address, url))) => {
                    let ticket = post.ticket.unwrap_or_default();
                    TicketChange::Pull(url).apply(tables, ticket)?;
                    tickets::subscribe(tables, ticket, address)?;
                }
                Ok(None) => {}
                Err(_) if post.attempts + 1 < ATTEMPTS => return outbox::attempt(tables, &post, wait).map(drop),
                Err(_) => {}
            }
            outbox::remove(tables, &post)
        })?;
        if let (Err(error), Some(ticket)) = (&sent, post.ticket) {
            let outlook = if post.attempts + 1 < ATTEMPTS { "will be tried again" } else { "was given up" };
            self.board.change(ticket, TicketChange::Note(&format!("a post failed, and {outlook}: {error}")))?;
        }
        sent.map(drop)
    }

    async fn comment(&self, address: &Address, post: &Post) -> Result<()> {
        self.check_watched(address)?;
        let pull =
            post.ticket.map(|id| self.board.ticket(id)).transpose()?.and_then(|ticket| ticket.pull).unwrap_or_default();
        let (service, post) =
            (&self.source(&address.source)?.service, Post { text: post.text.replace(PULL_URL, &pull), ..post.clone() });
        if post.attempts > 0 && service.has_said(&address.thread, &post).await? {
            return Ok(());
        }
        service.say(&address.thread, &post).await
    }

    async fn pull_request(&self, post: &Post) -> Result<(Address, String)> {
        let ticket = self.board.ticket(post.ticket.unwrap_or_default())?;
        let (Some(repository), Some(head), Some(base)) = (&ticket.work.repository, &ticket.branch, &ticket.work.base)
        else {
            return Err(Error::Conflict("it has no branch".to_owned()));
        };
        if ticket.work.is_foreign {
            return Err(Error::Conflict("this machine's config has no terms for its ticket".to_owned()));
        }
        let forge = self.forge(repository)?;
        let found = if post.attempts > 0 { forge.find_pull(&repository.name, head).await? } else { None };
        let Pull { thread, url } = match found {
            Some(pull) => pull,
            None => forge.open_pull(&repository.name, head, &base.branch, &ticket.title, &post.text).await?,
        };
        Ok((Address { source: repository.source.clone(), thread }, url))
    }
}
