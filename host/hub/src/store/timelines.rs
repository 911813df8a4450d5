//! The copies of sessions and their events.

use serde_json::Value;
use skillcell_format::sha256;
use skillcell_relay::{KeptSession, Opened};
use tokio_postgres::Row;

use super::notices::EVENTS;
use super::{Store, Viewer};
use crate::{Error, Result, Settings};

const MAX_NAME_BYTES: usize = 64;
/// About what PostgreSQL needs for an event besides its text.
const ROW_BYTES: usize = 64;

/// The events after the number `wanted.after` of the session `wanted.key`, until they fill 64 KiB.
const PAGE: &str = "
    SELECT number, entry FROM (
        SELECT number, entry, sum(octet_length(entry)) OVER (ORDER BY number) - octet_length(entry) AS before
        FROM events WHERE session = wanted.key AND number > wanted.after AND number <= wanted.after + 500
    ) AS next WHERE before < 65536";

/// A machine's next events for one session.
pub(crate) struct Appending {
    pub(crate) machine: String,
    pub(crate) key: i64,
    pub(crate) after: u32,
    pub(crate) entries: Vec<String>,
    pub(crate) info: String,
}

/// A client's place in one session.
#[derive(Clone)]
pub(crate) struct Reading {
    pub(crate) key: i64,
    pub(crate) after: u64,
    pub(crate) viewer: Viewer,
}

#[derive(Default)]
pub(crate) struct Page {
    pub(crate) entries: Vec<(u64, String)>,
    /// The number of the session's last event.
    pub(crate) last: u64,
}

/// A session as the hub has it.
pub struct StoredSession {
    /// What its events are read by.
    pub key: i64,
    /// Whether it is a pool's. The hub's copy is then the one that counts.
    pub is_pooled: bool,
    /// The session as its machine last listed it, with the number of events that the hub has.
    pub info: Value,
}

impl Store {
    /// A machine's sessions and those that it last wrote for its pool, the latest to be active first.
    pub async fn sessions(&self, machine: &str, limit: usize) -> Result<Vec<StoredSession>> {
        let query = "SELECT key, pool IS NOT NULL, info, events FROM sessions
            WHERE (machine = $1 OR pool = (SELECT pool FROM machines WHERE id = $1)) AND writer = $1 AND info IS NOT NULL
            ORDER BY updated DESC LIMIT $2";
        Ok(self.rows(query, &[&machine, &(limit as i64)]).await?.iter().map(stored).collect())
    }

    /// One of a machine's sessions, or of its pool's.
    pub async fn session(&self, machine: &str, id: &str) -> Result<Option<StoredSession>> {
        let query = "SELECT key, pool IS NOT NULL, info, events FROM sessions
            WHERE (machine = $1 OR pool = (SELECT pool FROM machines WHERE id = $1)) AND id = $2 AND info IS NOT NULL
            ORDER BY pool IS NOT NULL";
        Ok(self.row(query, &[&machine, &id]).await?.as_ref().map(stored))
    }

    /// Deletes the copies of a machine's sessions. A session is copied again only if it is active again.
    pub async fn delete_history(&self, machine: &str) -> Result<()> {
        let statement = "WITH deleted AS (DELETE FROM sessions WHERE machine = $1) UPDATE machines SET forgotten = now() WHERE id = $1";
        self.run(statement, &[&machine]).await
    }

    pub(super) async fn kept_sessions(&self, machine: &str) -> Result<Vec<KeptSession>> {
        let kept = |row: &Row| {
            let StoredSession { info, .. } = stored(row);
            let state = info["state"].as_str().unwrap_or_default().to_owned();
            KeptSession { id: row.get(4), events: row.get::<_, i64>(3).unsigned_abs(), state }
        };
        let query = "SELECT key, false, info, events, id FROM sessions WHERE machine = $1 AND info IS NOT NULL";
        Ok(self.rows(query, &[&machine]).await?.iter().map(kept).collect())
    }

    /// With a `lease`, the session is its pool's, and the earlier writer can add no event from now on.
    pub(crate) async fn open_session(&self, machine: &str, id: &str, lease: Option<i64>) -> Result<Opened> {
        if id.len() > MAX_NAME_BYTES {
            return Err(Error::Invalid(format!("a session's name is over {MAX_NAME_BYTES} bytes")));
        }
        let own = "INSERT INTO sessions (id, machine, writer) SELECT $2, id, id FROM machines WHERE id = $1
            ON CONFLICT (machine, id) DO UPDATE SET writer = $1 RETURNING key, events";
        let pooled = "
            WITH held AS (
                SELECT pool FROM leases WHERE machine = $1 AND token = $3 AND pool = (SELECT pool FROM machines WHERE id = $1)
                FOR SHARE
            )
            INSERT INTO sessions (id, pool, writer) SELECT $2, pool, $1 FROM held
            ON CONFLICT (pool, id) DO UPDATE SET writer = $1 RETURNING key, events";
        let opened = match lease {
            None => self.row(own, &[&machine, &id]).await?,
            Some(token) => self.row(pooled, &[&machine, &id, &token]).await?,
        };
        let opened =
            opened.ok_or_else(|| Error::Invalid("this machine may no longer write that session".to_owned()))?;
        let (key, events): (i64, i64) = (opened.get(0), opened.get(1));
        let last = self.row("SELECT entry FROM events WHERE session = $1 AND number = $2", &[&key, &events]).await?;
        Ok(Opened {
            key,
            events: events.unsigned_abs(),
            last: last.map(|row| sha256(row.get::<_, &str>(0).as_bytes())),
        })
    }

    /// The next events of a session that `machine` writes.
    pub(crate) async fn read_own(&self, machine: &str, key: i64, after: u64) -> Result<Vec<String>> {
        let query = format!(
            "SELECT entry FROM (SELECT key, $3::bigint AS after FROM sessions WHERE key = $2 AND writer = $1
                AND (pool IS NULL OR pool = (SELECT pool FROM machines WHERE id = $1))) AS wanted,
            LATERAL ({PAGE}) AS page ORDER BY number"
        );
        Ok(self.rows(&query, &[&machine, &key, &bounded(after)]).await?.iter().map(|row| row.get(0)).collect())
    }

    pub(crate) async fn forget_sessions(&self, machine: &str, ids: &[String]) -> Result<()> {
        self.run("DELETE FROM sessions WHERE machine = $1 AND id = ANY ($2)", &[&machine, &ids]).await
    }

    /// Adds the events of each item whose machine is its session's writer, if they follow that session's last event.
    pub(crate) async fn append_all(self, batch: Vec<Appending>) -> Result<Vec<bool>> {
        let statement = "
            WITH moved AS (
                UPDATE sessions SET events = batch.after + batch.count, bytes = sessions.bytes + batch.bytes,
                    info = batch.info, updated = now()
                FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[])
                    WITH ORDINALITY AS batch (key, writer, after, count, bytes, info, place)
                WHERE sessions.key = batch.key AND sessions.writer = batch.writer AND events = batch.after
                    AND (pool IS NULL OR pool = (SELECT pool FROM machines WHERE id = batch.writer))
                RETURNING sessions.key, place
            ), added AS (
                INSERT INTO events SELECT key, number, entry
                FROM unnest($7::bigint[], $8::bigint[], $9::text[]) AS new (place, number, entry) JOIN moved USING (place)
            )
            SELECT array_agg(place), pg_notify($10, string_agg(key::text, ',')) FROM moved";
        let numbers = |of: fn(&Appending) -> i64| Vec::from_iter(batch.iter().map(of));
        let (keys, afters) = (numbers(|it| it.key), numbers(|it| it.after.into()));
        let counts = numbers(|it| it.entries.len() as i64);
        let bytes = numbers(|it| it.entries.iter().map(|entry| entry.len() + ROW_BYTES).sum::<usize>() as i64);
        let (writers, infos): (Vec<_>, Vec<_>) = batch.iter().map(|it| (&it.machine, &it.info)).unzip();
        let (places, numbers, entries): (Vec<i64>, Vec<i64>, Vec<&String>) = (1..)
            .zip(&batch)
            .flat_map(|(place, it)| {
                (1..).zip(&it.entries).map(move |(at, entry)| (place, i64::from(it.after) + at, entry))
            })
            .collect();
        let moved = self
            .rows(statement, &[&keys, &writers, &afters, &counts, &bytes, &infos, &places, &numbers, &entries, &EVENTS])
            .await?;
        let moved: Vec<i64> = moved[0].get::<_, Option<_>>(0).unwrap_or_default();
        Ok((1..=batch.len() as i64).map(|place| moved.contains(&place)).collect())
    }

    /// The next page for each item, unless its session is gone or its viewer may no longer see it.
    pub(crate) async fn read_all(self, batch: Vec<Reading>) -> Result<Vec<Option<Page>>> {
        let query = format!(
            "SELECT place, seen.events, number, entry
            FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::text[]) WITH ORDINALITY AS wanted (key, after, device, machine, place)
            CROSS JOIN LATERAL (
                SELECT events FROM sessions, machines, devices
                WHERE sessions.key = wanted.key AND machines.id = wanted.machine AND devices.id = wanted.device
                    AND (sessions.machine = machines.id OR sessions.pool = machines.pool) AND expires > now()
                    AND (owner = person OR (SELECT true FROM shares WHERE machine = machines.id AND person = devices.person))
                LIMIT 1
            ) AS seen
            LEFT JOIN LATERAL ({PAGE}) AS page ON true ORDER BY place, number"
        );
        let (keys, afters, devices, machines): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            batch.iter().map(|it| (it.key, bounded(it.after), &it.viewer.device, &it.viewer.machine)).collect();
        let mut pages = Vec::from_iter(batch.iter().map(|_| None));
        for row in self.rows(&query, &[&keys, &afters, &devices, &machines]).await? {
            let page: &mut Page = pages[row.get::<_, i64>(0) as usize - 1].get_or_insert_default();
            page.last = row.get::<_, i64>(1).unsigned_abs();
            page.entries.extend(row.get::<_, Option<i64>>(2).map(|number| (number.unsigned_abs(), row.get(3))));
        }
        Ok(pages)
    }

    /// Deletes what has run out, and the sessions that are past the settings' limits. Instances may do it at once.
    pub(crate) async fn sweep(&self, settings: &Settings) -> Result<()> {
        let expired = "
            WITH old_codes AS (DELETE FROM codes WHERE expires < now()), old_devices AS (DELETE FROM devices WHERE expires < now()),
                old_leases AS (DELETE FROM leases WHERE expires < now() - make_interval(secs => $1) - interval '1 day')
            DELETE FROM instances WHERE expires < now() - interval '1 day'";
        self.run(expired, &[&settings.keep.as_secs_f64()]).await?;
        // A session's own row counts too, so that empty sessions cannot fill the disk.
        let sessions = "
            DELETE FROM sessions WHERE key IN (
                SELECT key FROM sessions WHERE key IN (
                    SELECT key FROM (
                        SELECT key, updated, sum(bytes + 1024) OVER (PARTITION BY machine, pool ORDER BY updated DESC) AS so_far
                        FROM sessions
                    ) AS aged WHERE updated < now() - make_interval(secs => $1) OR so_far > $2::bigint
                ) LIMIT 200 FOR UPDATE SKIP LOCKED
            ) RETURNING 1";
        let (keep, bytes) = (settings.keep.as_secs_f64(), i64::try_from(settings.keep_bytes).unwrap_or(i64::MAX));
        while self.finds(sessions, &[&keep, &bytes]).await? {}
        Ok(())
    }
}

/// An event's number as PostgreSQL can add to it. No session has more events than this allows.
fn bounded(number: u64) -> i64 {
    u32::try_from(number).unwrap_or(u32::MAX).into()
}

fn stored(row: &Row) -> StoredSession {
    let mut info: serde_json::Map<_, _> = serde_json::from_str(row.get(2)).unwrap_or_default();
    info.insert("events".to_owned(), row.get::<_, i64>(3).into());
    StoredSession { key: row.get(0), is_pooled: row.get(1), info: info.into() }
}
