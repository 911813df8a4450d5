//! Sends the hub the events of the sessions that it may see, and after an outage all that it has missed.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use skillcell_agent::SessionInfo;
use skillcell_relay::{Attached, ToHub, Uplink};
use skillcell_team::{Error, SessionCopy, is_pooled};
use tokio::task::block_in_place;
use tokio::time::{sleep, timeout};

use crate::api::Api;

/// How soon the sessions that other processes write, or remove, are noticed.
const SCAN_INTERVAL: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(250);
/// Events that follow one another within this are sent together.
const GATHER: Duration = Duration::from_millis(10);
/// How many sessions that are not running are sent before the running ones have their turn again.
const BACKLOG_EACH_ROUND: usize = 8;

struct Mirror<'a> {
    api: &'a Api,
    uplink: &'a Uplink,
    /// The hub wants no session that was last active before this.
    since: String,
    /// The number of events and the state that the hub has of each session.
    sent: HashMap<String, (u64, String)>,
    /// The copies of the sessions that are running.
    running: HashMap<String, SessionCopy>,
    /// When to look through all sessions again.
    next_scan: Instant,
    /// The number of waiting approvals that the hub was last told.
    waiting: Option<u32>,
}

impl Api {
    pub(super) async fn keep_mirroring(&self, uplink: &Uplink, Attached { since, sessions }: Attached) -> ! {
        let sent = sessions.into_iter().map(|kept| (kept.id, (kept.events, kept.state))).collect();
        let mut mirror = Mirror {
            api: self,
            uplink,
            since,
            sent,
            running: HashMap::new(),
            next_scan: Instant::now(),
            waiting: None,
        };
        let mut changes = self.sessions.changes();
        loop {
            changes.mark_unchanged();
            if let Err(error) = mirror.round().await {
                tracing::debug!("events wait for the hub: {error}");
                sleep(LOOK_AGAIN).await;
            }
            let _ = tokio::join!(timeout(LOOK_AGAIN, changes.changed()), sleep(GATHER));
        }
    }
}

impl Mirror<'_> {
    async fn round(&mut self) -> Result<(), Error> {
        let ids: HashSet<_> =
            self.api.sessions.live_sessions().into_iter().chain(self.running.keys().cloned()).collect();
        for id in ids {
            let found = block_in_place(|| self.api.store.find_session(&id))?;
            match found.filter(|session| self.is_shared(session)) {
                Some(session) => self.send(session).await?,
                None => drop(self.running.remove(&id)),
            }
        }
        if self.next_scan <= Instant::now() {
            self.scan().await?;
        }
        let waiting = block_in_place(|| self.api.waiting()).map_or(0, |all| all.len().try_into().unwrap_or(u32::MAX));
        if self.waiting != Some(waiting) {
            self.uplink.ask::<()>(&ToHub::Waiting(waiting)).await?;
            self.waiting = Some(waiting);
        }
        Ok(())
    }

    /// Finds the sessions that the hub is behind on, and has it delete those that are gone or that the cap now hides.
    async fn scan(&mut self) -> Result<(), Error> {
        let all = block_in_place(|| self.api.store.sessions())?.into_iter().filter(|session| self.is_shared(session));
        let all: Vec<_> = all.collect();
        let present: HashSet<_> = all.iter().map(|session| &session.id).collect();
        let gone: Vec<_> = self.sent.keys().filter(|id| !present.contains(id)).cloned().collect();
        if !gone.is_empty() {
            self.uplink.ask::<()>(&ToHub::Forget(gone)).await?;
            self.sent.retain(|id, _| present.contains(id));
        }
        let behind: Vec<_> = all.into_iter().filter(|session| self.is_behind(session)).collect();
        let pause = if behind.len() > BACKLOG_EACH_ROUND { Duration::ZERO } else { SCAN_INTERVAL };
        for session in behind.into_iter().take(BACKLOG_EACH_ROUND) {
            self.send(session).await?;
        }
        self.next_scan = Instant::now() + pause;
        Ok(())
    }

    /// A pool's sessions are sent by their workers, under their leases.
    fn is_shared(&self, session: &SessionInfo) -> bool {
        !is_pooled(&session.id) && self.api.sees(session)
    }

    fn is_behind(&self, session: &SessionInfo) -> bool {
        match self.sent.get(&session.id) {
            Some((events, state)) => (*events, state.as_str()) != (session.events, session.state),
            None => session.updated >= self.since,
        }
    }

    async fn send(&mut self, session: SessionInfo) -> Result<(), Error> {
        if !self.is_behind(&session) {
            return Ok(());
        }
        let (open, SessionInfo { id, events, state, .. }) = (self.running.remove(&session.id), session);
        let flushed = async {
            let mut copy = match open {
                Some(copy) => copy,
                None => SessionCopy::of_own(self.uplink, &self.api.store, &id).await?,
            };
            copy.flush().await.map(|()| copy)
        };
        match flushed.await {
            Ok(copy) => self.running.extend((state == "running").then(|| (id.clone(), copy))),
            Err(error) if error.is_outage() => return Err(error),
            // One session that cannot be sent must not hold up the others.
            Err(error) => tracing::warn!("the hub has not got all of the session {id}: {error}"),
        }
        self.sent.insert(id, (events, state.to_owned()));
        Ok(())
    }
}
