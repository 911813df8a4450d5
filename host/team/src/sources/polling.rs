//! Asks each source what is new, and stores that and then how far it has got.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use skillcell_agent::Failure;

use super::{Polled, Window};
use crate::board::{self, Kind, Tables, events, places, tickets};
use crate::config::Run;
use crate::team::warn_once;
use crate::{Result, Team};

const USUAL_INTERVAL: Duration = Duration::from_secs(60);
/// Each poll looks back this many seconds before the latest change that it has seen, since lists are read one by one.
const OVERLAP: i64 = 120;

impl Team {
    /// Notes the time from which a source's events count, the first time that each of its places is watched.
    pub(crate) fn begin_listening(&self, source: &str) -> Result<()> {
        let (watched, now) = (&self.config.sources[source].watch, Timestamp::now().as_second());
        Ok(self.board.durably(|tables| watched.iter().try_for_each(|it| places::watch(tables, source, it, now)))?)
    }

    pub(crate) async fn keep_polling(&self, source: &str) {
        let settings = &self.config.sources[source];
        let mut errors = vec![None; settings.watch.len()];
        for round in 0.. {
            for (place, last) in settings.watch.iter().zip(&mut errors) {
                let (began, polled) = (Instant::now(), self.poll(source, place, round).await);
                // The connection to the hub has warnings of its own.
                let polled =
                    polled.or_else(|error| if self.was_interrupted(&error, began) { Ok(()) } else { Err(error) });
                warn_once(last, &format!("{place} of the source {source} cannot be read in full"), polled);
            }
            let interval = settings.poll.map_or(USUAL_INTERVAL, |span| span.0);
            // However many deliveries come, the service is not asked more than once a second.
            let pause = tokio::time::sleep(interval.min(Duration::from_secs(1)));
            let (_, ()) = tokio::join!(tokio::time::timeout(interval, self.sources[source].nudge.notified()), pause);
        }
    }

    async fn poll(&self, source: &str, place: &str, round: usize) -> Result<()> {
        let began = Timestamp::now().as_second();
        let window = self.board.with(|tables| self.window(tables, source, place, round))?;
        let Polled { messages, closed, trouble, latest } = self.sources[source].service.poll(place, &window).await?;
        // By the service's own times, so that nothing is lost if its clock is behind this machine's.
        let since = latest.map_or(window.since, |latest| latest.min(began) - OVERLAP);
        // In parts, since one change to a pool's board has a limit. An event that is stored twice counts once.
        for part in messages.chunks(100) {
            self.board
                .durably(|tables| part.iter().try_for_each(|message| events::add(tables, source, message).map(drop)))?;
        }
        self.board.durably(|tables| places::advance(tables, source, place, since))?;
        self.wake.notify_one();
        for (thread, ticket) in window.subscribed.iter().filter(|(thread, _)| closed.contains(thread)) {
            self.close(ticket, thread).await?;
        }
        trouble.map_or(Ok(()), Err)
    }

    fn window(&self, tables: &Tables, source: &str, place: &str, round: usize) -> Result<Window, Failure> {
        let (start, since) = places::get(tables, source, place)?;
        let mut subscribed = tickets::subscriptions(tables, source)?;
        subscribed.retain(|(thread, _)| board::place(thread).is_some_and(|own| own.eq_ignore_ascii_case(place)));
        let mut rules = self.config.rules.values();
        let wants_checks =
            rules.any(|rule| rule.source == source && rule.run != Run::Off && rule.on.contains(&Kind::Check));
        Ok(Window { start, since, subscribed, wants_checks, round })
    }
}
