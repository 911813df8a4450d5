//! How often one caller is served.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A caller may be this far ahead of its rate.
const BURST: Duration = Duration::from_secs(10);
const MAX_CALLERS: usize = 10_000;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Caller {
    Device(String),
    Stranger(IpAddr),
}

/// For each caller, the time at which its requests so far would have been due.
#[derive(Default)]
pub(super) struct Rates(Mutex<HashMap<Caller, Instant>>);

impl Rates {
    pub(super) fn allow(&self, caller: Caller) -> bool {
        let (mut due, now, is_device) = (self.0.lock(), Instant::now(), matches!(caller, Caller::Device(_)));
        if due.len() >= MAX_CALLERS {
            due.retain(|_, due| *due > now);
        }
        let next = due.get(&caller).map_or(now, |due| now.max(*due))
            + Duration::from_secs(1) / if is_device { 200 } else { 20 };
        let is_allowed = next <= now + BURST && (is_device || due.len() < MAX_CALLERS);
        due.extend(is_allowed.then_some((caller, next)));
        is_allowed
    }
}
