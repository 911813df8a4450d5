//! How often one caller is served.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use http::StatusCode;
use parking_lot::Mutex;

use super::Problem;

/// A caller may be this far ahead of its rate.
const BURST: Duration = Duration::from_secs(10);
const MAX_CALLERS: usize = 10_000;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Caller {
    /// A device or a machine, by its id.
    Device(String),
    Stranger(IpAddr),
    /// At a hub, somebody whose token is missing or wrong.
    Unknown(IpAddr),
}

/// For each caller, the time at which its requests so far would have been due.
#[derive(Default)]
pub(super) struct Rates(Mutex<HashMap<Caller, Instant>>);

impl Rates {
    pub(super) fn check(&self, caller: Caller) -> Result<(), Problem> {
        let (mut due, now, is_device) = (self.0.lock(), Instant::now(), matches!(caller, Caller::Device(_)));
        if due.len() >= MAX_CALLERS {
            due.retain(|_, due| *due > now);
        }
        let next = due.get(&caller).map_or(now, |due| now.max(*due))
            + Duration::from_secs(1) / if is_device { 200 } else { 20 };
        let is_allowed = next <= now + BURST && (is_device || due.len() < MAX_CALLERS);
        due.extend(is_allowed.then_some((caller, next)));
        is_allowed
            .then_some(())
            .ok_or_else(|| Problem::new(StatusCode::TOO_MANY_REQUESTS, "too many requests; wait a second"))
    }
}
