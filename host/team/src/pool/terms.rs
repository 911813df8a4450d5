//! What a pool's ticket may do on this machine.
//!
//! A ticket's row comes from the hub, so its mandate, its folder and its repository are only claims. Each is worked
//! out again from this machine's config whenever the ticket is read.

use std::sync::Arc;

use skillcell_library::Home;
use skillcell_policy::Mandate;

use super::SESSION_PREFIX;
use crate::board::{Address, SCHEDULE};
use crate::config::{Config, Run};
use crate::{Cap, Error, Result, Team, Ticket};

pub(crate) struct LocalTerms {
    /// The pooled sources and their rules, whose modes are within the cap.
    pub(crate) config: Arc<Config>,
    pub(crate) cap: Cap,
    pub(crate) home: Home,
    /// The most tokens of a schedule's run.
    pub(crate) max_tokens: i64,
}

impl Team {
    /// Fails for a thread of a pool's board that this machine does not watch. The hub must not be able to read or post
    /// wherever a connector's token reaches.
    pub(crate) fn check_watched(&self, Address { source, thread }: &Address) -> Result<()> {
        let is_watched =
            self.board.link().is_none() || self.config.sources.get(source).is_some_and(|it| it.watches(thread));
        is_watched.then_some(()).ok_or_else(|| Error::Conflict(format!("this machine does not watch {thread:.200}")))
    }
}

impl LocalTerms {
    /// The ticket under this machine's terms. One that the config has no terms for is marked as foreign.
    pub(crate) fn localise(&self, mut ticket: Ticket) -> Ticket {
        let name = ticket.session.strip_prefix(SESSION_PREFIX).unwrap_or_default();
        let is_named_well = name.len() == 12 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let fitted = match ticket.source.as_str() {
            _ if !is_named_well => None,
            SCHEDULE => self.fit_run(&mut ticket),
            _ => self.fit_request(&mut ticket),
        };
        ticket.work.is_foreign = fitted.is_none();
        ticket
    }

    /// A schedule's run gets no more than a schedule that was added through the hub.
    fn fit_run(&self, ticket: &mut Ticket) -> Option<()> {
        let folder = ticket
            .folder
            .canonicalize()
            .ok()
            .filter(|folder| self.cap.pool_workspaces.iter().any(|own| folder.starts_with(own)))?;
        let Mandate { mode, skills, .. } = ticket.mandate.clone();
        (mode <= self.cap.mode && ticket.work.repository.is_none()).then_some(())?;
        ticket.mandate = Mandate { mode, skills, hosts: Vec::new(), commands: false, agent: None };
        (ticket.folder, ticket.max_tokens) = (folder, ticket.max_tokens.min(self.max_tokens));
        Some(())
    }

    fn fit_request(&self, ticket: &mut Ticket) -> Option<()> {
        let source = self.config.sources.get(&ticket.source).filter(|source| source.watches(&ticket.thread))?;
        let terms = match &ticket.rule {
            Some(name) => {
                &self.config.rules.get(name).filter(|it| it.source == ticket.source && it.run == Run::Auto)?.mandate
            }
            None => &source.mandate,
        };
        (ticket.work.repository == self.config.repository(&ticket.source, &ticket.thread, terms)).then_some(())?;
        // The mode that the ticket was opened in still binds it if this machine's config is wider.
        ticket.mandate = Mandate { mode: ticket.mandate.mode.min(terms.mandate().mode), ..terms.mandate() };
        ticket.folder = terms.parent_folder(&self.home).join(&ticket.session);
        ticket.max_tokens = ticket.max_tokens.min(terms.max_tokens.get().into());
        Some(())
    }
}
