//! A ticket's folder: making it, pushing what is in it, and clearing it away.

use skillcell_agent::Failure;
use skillcell_library::durable;

use super::tools::REPORT;
use crate::board::tickets::Base;
use crate::board::{Repository, SCHEDULE, Tables, TicketChange, mail};
use crate::git::{Conflicts, Worktree};
use crate::pool::wait_for;
use crate::{Error, Result, Team, Ticket};

/// What came of pushing a ticket's work.
pub(super) enum Pushed {
    /// Its branch holds no change.
    Nothing,
    Changes,
    /// Someone else's commits conflict with it in these files.
    Conflicts(Conflicts),
    /// It was told of such, and has left markers in them.
    Unresolved,
    /// Its pull request has been closed.
    TooLate,
}

pub(super) fn ask_to_resolve(tables: &Tables, ticket: &Ticket, conflicts: &Conflicts) -> Result<(), Failure> {
    if conflicts.is_empty() {
        return Ok(());
    }
    let (Conflicts { marked, replaced }, mut text) = (conflicts, "Someone else has pushed to your branch.".to_owned());
    if !marked.is_empty() {
        text += &format!(" Resolve the conflict markers in {marked:?}.");
    }
    if !replaced.is_empty() {
        text += &format!(
            " Their changes to {replaced:?} cannot be merged with yours, so those files are now as they left them, or gone if \
            they deleted them. Keep their work. Make your change again on top of it if you can, and else `{REPORT}` that it is missing."
        );
    }
    mail::send(tables, ticket.id, &text, ticket.work.reply_to.as_ref(), false)
}

impl Team {
    /// Makes the folder if need be. Before a new task, a worktree also takes in what others have pushed to its branch.
    pub(super) async fn prepare_folder(&self, ticket: &Ticket, is_new_task: bool) -> Result<()> {
        match (&ticket.work.repository, &ticket.work.base) {
            (None, _) if ticket.source == SCHEDULE => {}
            (None, _) => durable::create_private_folder(&ticket.folder)?,
            (Some(_), Some(_)) if is_new_task => {
                let conflicts = self.with_worktree(ticket, Worktree::catch_up).await?;
                self.board.durably(|tables| ask_to_resolve(tables, ticket, &conflicts))?;
            }
            (Some(_), Some(_)) => {}
            (Some(repository), None) => self.create_worktree(ticket, repository).await?,
        }
        Ok(())
    }

    /// Makes the worktree of a ticket that comes from another machine: from its pushed branch, or else afresh.
    pub(crate) async fn restore_worktree(&self, ticket: &Ticket) -> Result<()> {
        let Some(repository) = ticket.work.repository.as_ref().filter(|_| ticket.work.base.is_some()) else {
            return Ok(());
        };
        match self.with_worktree(ticket, Worktree::restore).await? {
            true => Ok(()),
            false => self.create_worktree(ticket, repository).await,
        }
    }

    async fn create_worktree(&self, ticket: &Ticket, repository: &Repository) -> Result<()> {
        let branch = self.forge(repository)?.default_branch(&repository.name).await?;
        let base =
            self.with_worktree(ticket, |worktree| Ok(Base { commit: worktree.create(&branch)?, branch })).await?;
        Ok(self.board.durably(|tables| TicketChange::Base(&base).apply(tables, ticket.id).map(drop))?)
    }

    /// Commits and pushes.
    pub(super) async fn push(&self, ticket: &Ticket, message: &str) -> Result<Pushed> {
        let (Some(repository), Some(base)) = (&ticket.work.repository, ticket.work.base.clone()) else {
            return Ok(Pushed::Nothing);
        };
        let (forge, message) = (self.forge(repository)?, message.to_owned());
        let (may_write, lease) = (forge.may_write()?, self.board.lease().cloned());
        if let Some(thread) = ticket.pull_thread()
            && forge.is_closed(&thread).await?
        {
            return Ok(Pushed::TooLate);
        }
        let push = move |worktree: &Worktree| {
            match worktree.conflicts()? {
                conflicts if !conflicts.replaced.is_empty() => return Ok(Pushed::Conflicts(conflicts)),
                conflicts if !conflicts.marked.is_empty() => return Ok(Pushed::Unresolved),
                _ => {}
            }
            match (worktree.commit(&message)? == base.commit, may_write) {
                (true, _) => return Ok(Pushed::Nothing),
                (_, false) => {
                    return Err(Error::Conflict("its connector is read-only, so nothing is pushed".to_owned()));
                }
                _ => {}
            }
            match worktree.catch_up()? {
                conflicts if conflicts.is_empty() => {
                    worktree.commit(&message)?;
                    lease.iter().try_for_each(|lease| wait_for(lease.confirm()))?;
                    worktree.push().map(|()| Pushed::Changes)
                }
                conflicts => Ok(Pushed::Conflicts(conflicts)),
            }
        };
        self.with_worktree(ticket, push).await
    }

    /// Closes an idle ticket if `thread`, which is closed, is its pull request, or its issue and it has none.
    pub(crate) async fn close(&self, ticket: &Ticket, thread: &str) -> Result<()> {
        let is_over = ticket.has_pull_at(thread) || (ticket.pull.is_none() && ticket.thread == thread);
        if is_over
            && self.board.durably(|tables| TicketChange::Close(ticket.pull.as_deref()).apply(tables, ticket.id))?
        {
            self.clear_away(ticket).await?;
        }
        Ok(())
    }

    /// Removes what this machine has of a closed ticket: its skills' stores, and its worktree if all of that was committed.
    pub(crate) async fn clear_away(&self, ticket: &Ticket) -> Result<()> {
        if !ticket.work.is_foreign {
            durable::remove(&skillcell_session::own_stores(&self.sessions.setup.broker, &ticket.session))?;
            if ticket.work.base.is_some() && ticket.folder.exists() {
                self.with_worktree(ticket, Worktree::tidy).await?;
            }
        }
        Ok(())
    }

    async fn with_worktree<T: Send + 'static>(
        &self,
        ticket: &Ticket,
        work: impl FnOnce(&Worktree) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let found = ticket.work.repository.as_ref().zip(ticket.branch.clone());
        let (repository, branch) = found.ok_or_else(|| Error::Conflict("it has no repository".to_owned()))?;
        let remote = self.forge(repository)?.remote(&repository.name).await?;
        let (clones, folder) = (self.sessions.setup.broker.home.state.join("team/clones"), ticket.folder.clone());
        let done = tokio::task::spawn_blocking(move || work(&Worktree::lock(&clones, remote, &folder, &branch)?)).await;
        done.map_err(|error| Error::Outside(error.to_string()))?
    }
}
