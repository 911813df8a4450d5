//! Asks each source what is new, and stores that together with how far it has got.

use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, params};
use skillcell_agent::Failure;

use super::{Polled, Window};
use crate::board::{self, Kind, events, tickets};
use crate::config::Run;
use crate::{Error, Team};

const USUAL_INTERVAL: Duration = Duration::from_secs(60);
/// Each poll looks back this many seconds before the latest change that it has seen, since lists are read one by one.
const OVERLAP: i64 = 120;

impl Team {
    /// Notes the time from which a source's events count, the first time that each of its places is watched.
    pub(crate) fn begin_listening(&self, source: &str) -> Result<(), Error> {
        Ok(self.board.database.durably(|connection| {
            for place in &self.config.sources[source].watch {
                let values = params![source, place.to_lowercase(), Timestamp::now().as_second()];
                connection.execute("INSERT OR IGNORE INTO places VALUES (?1, ?2, ?3, ?3)", values)?;
            }
            Ok(())
        })?)
    }

    pub(crate) async fn keep_polling(&self, source: &str) {
        let settings = &self.config.sources[source];
        let mut errors = vec![None; settings.watch.len()];
        for round in 0.. {
            for (place, last) in settings.watch.iter().zip(&mut errors) {
                self.warn_once(
                    last,
                    &format!("{place} of the source {source} cannot be read in full"),
                    self.poll(source, place, round).await,
                );
            }
            let interval = settings.poll.map_or(USUAL_INTERVAL, |span| span.0);
            // However many deliveries come, the service is not asked more than once a second.
            let pause = tokio::time::sleep(interval.min(Duration::from_secs(1)));
            let (_, ()) = tokio::join!(tokio::time::timeout(interval, self.sources[source].nudge.notified()), pause);
        }
    }

    async fn poll(&self, source: &str, place: &str, round: usize) -> Result<(), Error> {
        let (database, began) = (&self.board.database, Timestamp::now().as_second());
        let window = database.with(|connection| self.window(connection, source, place, round))?;
        let Polled { messages, closed, trouble, latest } = self.sources[source].service.poll(place, &window).await?;
        // By the service's own times, so that nothing is lost if its clock is behind this machine's.
        let since = latest.map_or(window.since, |latest| latest.min(began) - OVERLAP);
        database.durably(|connection| {
            messages.iter().try_for_each(|message| events::add(connection, source, message).map(drop))?;
            let update = "UPDATE places SET since = max(since, ?) WHERE source = ? AND place = ?";
            Ok(connection.execute(update, params![since, source, place.to_lowercase()])?)
        })?;
        self.wake.notify_one();
        for (thread, ticket) in window.subscribed.iter().filter(|(thread, _)| closed.contains(thread)) {
            self.close(ticket, thread).await?;
        }
        trouble.map_or(Ok(()), Err)
    }

    fn window(&self, connection: &Connection, source: &str, place: &str, round: usize) -> Result<Window, Failure> {
        let query = "SELECT start, since FROM places WHERE source = ? AND place = ?";
        let (start, since) =
            connection.query_row(query, [source, &place.to_lowercase()], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut subscribed = tickets::subscriptions(connection, source)?;
        subscribed.retain(|(thread, _)| board::place(thread).is_some_and(|own| own.eq_ignore_ascii_case(place)));
        let wants_checks = self
            .config
            .rules
            .values()
            .any(|rule| rule.source == source && rule.run != Run::Off && rule.on.contains(&Kind::Check));
        Ok(Window { start, since, subscribed, wants_checks, round })
    }
}
