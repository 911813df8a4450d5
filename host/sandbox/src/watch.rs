//! What a call's capabilities share: its grant, its hook, its clock and its meters.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use skillcell_egress::{Egress, Sender};
use skillcell_policy::{Effect, Grant, Limit};
use tokio::sync::Notify;

use crate::{Clock, Failure, Hook, Pending};

/// An amount that a call uses up.
#[derive(Clone, Copy)]
pub(crate) enum Meter {
    Memory,
    Printed,
    Written,
    Files,
    Handles,
}

pub(crate) struct Watch {
    pub(crate) grant: Arc<Grant>,
    pub(crate) hook: Arc<dyn Hook>,
    pub(crate) clock: Clock,
    pub(crate) egress: Arc<Egress>,
    used: [AtomicU64; 5],
    hit: OnceLock<Failure>,
    on_hit: Notify,
}

impl Watch {
    pub(crate) fn new(grant: Arc<Grant>, hook: Arc<dyn Hook>, sender: &Arc<Sender>) -> Self {
        let clock = Clock::start(grant.limits().timeout.0);
        let egress = Egress::new(grant.clone(), sender.clone());
        Self { grant, hook, clock, egress, used: Default::default(), hit: OnceLock::new(), on_hit: Notify::new() }
    }

    /// An effect as the hook is shown it, less what only some effects have.
    pub(crate) fn pending<'a>(&'a self, effect: &'a Effect) -> Pending<'a> {
        Pending {
            effect,
            runs_later: &[],
            along: &[],
            draft: None,
            keeps_content: false,
            headers: &[],
            body: &[],
            clock: &self.clock,
        }
    }

    /// Adds to a meter. Going over its limit ends the call.
    pub(crate) fn spend(&self, meter: Meter, amount: u64) -> Result<(), Limit> {
        let limits = self.grant.limits();
        let (most, limit) = match meter {
            Meter::Memory => (limits.memory.0, Limit::Memory(limits.memory)),
            Meter::Printed => (limits.output.0, Limit::Output(limits.output)),
            Meter::Written => (limits.written.0, Limit::Written(limits.written)),
            Meter::Files => (limits.files, Limit::Files(limits.files)),
            Meter::Handles => (limits.handles, Limit::Handles(limits.handles)),
        };
        let add = |used: u64| used.checked_add(amount).filter(|&total| total <= most);
        match self.used[meter as usize].fetch_update(Ordering::Relaxed, Ordering::Relaxed, add) {
            Ok(_) => Ok(()),
            Err(_) => Err(self.stop(limit)),
        }
    }

    pub(crate) fn used(&self, meter: Meter) -> u64 {
        self.used[meter as usize].load(Ordering::Relaxed)
    }

    pub(crate) fn refund(&self, meter: Meter, amount: u64) {
        self.used[meter as usize].fetch_sub(amount, Ordering::Relaxed);
    }

    /// Ends the call with `limit`, whatever the guest makes of the error that it gets.
    pub(crate) fn stop(&self, limit: Limit) -> Limit {
        self.halt(Failure::Limit(limit));
        limit
    }

    /// Ends the call with `failure`, unless it has been ended already.
    pub(crate) fn halt(&self, failure: Failure) -> Failure {
        let first = self.hit.get_or_init(|| failure).clone();
        self.on_hit.notify_one();
        first
    }

    pub(crate) fn halted(&self) -> Option<Failure> {
        self.hit.get().cloned()
    }

    /// Waits until the call must end.
    pub(crate) async fn stopped(&self) -> Failure {
        let timeout = Failure::Limit(Limit::Timeout(self.grant.limits().timeout));
        tokio::select! {
            () = self.clock.expired() => timeout,
            () = self.on_hit.notified() => self.halted().unwrap_or(timeout),
        }
    }
}
