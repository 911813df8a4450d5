//! The loop of a pool's team: it keeps the replica current, competes for leases, and clears away what has ended.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skillcell_relay::Wanted;
use tokio::task::block_in_place;
use tokio::time::{sleep, timeout};

use super::{Lease, PoolLink, is_pooled};
use crate::board::tickets;
use crate::team::warn_once;
use crate::{Result, Team, Ticket, TicketState};

/// How soon another machine's changes are noticed.
const TICK: Duration = Duration::from_millis(400);
const TIDY_INTERVAL: Duration = Duration::from_secs(600);

/// What the loop remembers of the tickets, by their ids.
#[derive(Default)]
struct Claims {
    /// When each ticket that could get a worker here was first seen to.
    noticed: HashMap<i64, Instant>,
    /// A lease is kept while its ticket's worker runs, or waits to try again.
    held: HashMap<i64, Arc<Lease>>,
}

impl Team {
    pub(crate) async fn keep_pool_going(&self, link: &Arc<PoolLink>) {
        let (mut last_error, mut claims, mut tidied) = (None, Claims::default(), None::<Instant>);
        loop {
            // The connection has its own warnings.
            let caught_up = self.board.catch_up().await;
            if !caught_up.as_ref().is_err_and(crate::Error::is_outage) {
                let was_caught_up = caught_up.is_ok();
                let round = async {
                    caught_up?;
                    self.withdraw_stale_approvals(link)?;
                    self.take_ticket(link, block_in_place(|| self.tick())?, &mut claims).await?;
                    if tidied.is_none_or(|time| time.elapsed() > TIDY_INTERVAL) {
                        tidied = Some(Instant::now());
                        self.tidy_pool(link).await?;
                    }
                    Ok(())
                };
                let (began, done) = (Instant::now(), round.await);
                let is_cut_short =
                    was_caught_up && done.as_ref().is_err_and(|error| self.was_interrupted(error, began));
                warn_once(&mut last_error, "the pool's work is held up", if is_cut_short { Ok(()) } else { done });
            }
            timeout(TICK, self.wake.notified()).await.ok();
        }
    }

    /// Takes one ticket at most, so that the other machines get their share.
    ///
    /// A ticket that another machine held last is left to that machine for the length of a lease, from when this one
    /// noticed it or last reached the hub again. So a follow-up finds its folder, and an outage moves no work.
    async fn take_ticket(
        &self,
        link: &Arc<PoolLink>,
        due: Vec<Ticket>,
        Claims { noticed, held }: &mut Claims,
    ) -> Result<()> {
        let steady = link.steady()?;
        // A ticket that could start again, and has no room here, is left to the other machines.
        let (active, running) = (self.board.with(tickets::active)?, self.working.running());
        let waits_here = |id: &i64| {
            let has_room = due.iter().any(|it| it.id == *id) || !self.working.is_due(id);
            has_room && active.iter().any(|it| it.id == *id && !it.work.is_foreign)
        };
        let has_work = |id: &i64| running.contains(id) || waits_here(id);
        held.retain(|id, lease| has_work(id) && !lease.lost.is_cancelled());
        let (own, due): (Vec<_>, Vec<_>) = due.into_iter().partition(|ticket| held.contains_key(&ticket.id));
        if let Some(ticket) = own.first() {
            self.under(held[&ticket.id].clone()).start_worker(ticket.id);
            return Ok(());
        }
        *noticed = due.iter().map(|it| (it.id, noticed.get(&it.id).copied().unwrap_or_else(Instant::now))).collect();
        let wanted = |ticket: &Ticket| Wanted {
            name: ticket.name(),
            may_take_over: noticed[&ticket.id].max(steady.since).elapsed() > steady.lease,
        };
        if !due.is_empty()
            && let Some(lease) = Lease::take(link, due.iter().map(wanted).collect(), &self.sessions.paused).await?
            && let Some(ticket) = due.iter().find(|ticket| ticket.name() == lease.name)
        {
            self.under(lease.clone()).start_worker(ticket.id);
            held.insert(ticket.id, lease);
        }
        Ok(())
    }

    /// Reads and answers a source whenever this machine holds its lease.
    pub(crate) async fn keep_competing_for(&self, link: &Arc<PoolLink>, source: &str) {
        let mut last_error = None;
        loop {
            let held = self.hold_source(link, source).await;
            let pause = link.steady().map_or(TICK, |steady| steady.lease / 4);
            warn_once(
                &mut last_error,
                &format!("the source {source} is held up"),
                held.or_else(crate::Error::unless_outage),
            );
            sleep(pause).await;
        }
    }

    async fn hold_source(&self, link: &Arc<PoolLink>, source: &str) -> Result<()> {
        let steady = link.steady()?;
        let wanted =
            Wanted { name: format!("the source {source}"), may_take_over: steady.since.elapsed() > steady.lease };
        let Some(lease) = Lease::take(link, vec![wanted], &self.sessions.paused).await? else { return Ok(()) };
        let team = self.under(lease.clone());
        team.board.catch_up().await?;
        team.begin_listening(source)?;
        *self.sources[source].lease.0.lock() = Some(lease.clone());
        tracing::info!("reading the source {source} for the pool");
        lease.lost.run_until_cancelled(team.keep_polling(source)).await;
        Ok(())
    }

    /// A question that the last server left must not be answered once its ticket has moved or ended.
    fn withdraw_stale_approvals(&self, link: &PoolLink) -> Result<()> {
        for approval in self.sessions.inbox.waiting()?.into_iter().filter(|approval| is_pooled(&approval.session)) {
            let ticket = self.board.with(|tables| tickets::of_session(tables, &approval.session))?;
            if !ticket.is_some_and(|ticket| ticket.is_open() && ticket.machine.as_ref() == Some(&link.machine)) {
                self.sessions.inbox.close(&approval.session)?;
            }
        }
        Ok(())
    }

    /// A ticket is closed by whichever machine reads its source, so each machine looks for its own leftovers.
    async fn tidy_pool(&self, link: &PoolLink) -> Result<()> {
        self.board.forget_texts(link.steady()?.keep)?;
        let is_left = |ticket: &Ticket| ticket.state == TicketState::Closed && ticket.folder.exists();
        for ticket in self.board.tickets(1000)?.into_iter().filter(is_left) {
            self.clear_away(&ticket).await?;
        }
        Ok(())
    }
}
