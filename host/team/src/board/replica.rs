//! A pool's board: `pool.db`, a replica of the rows that the hub keeps.
//!
//! Work is first tried on the replica and rolled back. The rows that it changed then go to the hub, which takes them
//! only if the board has not changed since and the work's lease still holds. So the replica only ever has rows that the
//! hub has too, and a crash at any point loses nothing.

use std::sync::Arc;
use std::time::Duration;

use rusqlite::types::{Value as Cell, ValueRef};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params_from_iter};
use serde_json::Value;
use skillcell_agent::{Database, Failure, StoreError};
use skillcell_relay::{BoardRow, Changes, Commit, Committed, ToHub};

use super::tables::{Board, Tables, now};
use crate::pool::{Lease, LocalTerms, PoolLink, wait_for};
use crate::{Error, Result};

/// The tables that a pool shares. Approvals and a person's tasks stay on their machine.
const SHARED: [&str; 8] = ["events", "places", "tickets", "subscriptions", "mail", "outbox", "spending", "schedules"];
/// How often work is tried again because other machines changed the board first.
const ATTEMPTS: usize = 100;
/// A hub must not be able to fill this machine's memory.
const MAX_PULLED_BYTES: usize = 1 << 30;

pub(super) struct Replica {
    database: Database,
    pub(super) link: Arc<PoolLink>,
    /// A command has none, since it starts no work.
    terms: Option<LocalTerms>,
    /// Held while a change is on its way, so that this machine's changes do not undo one another's attempts.
    committing: tokio::sync::Mutex<()>,
}

/// What some work gave, and what it would change on which version of the board.
struct Trial<T> {
    result: T,
    base: i64,
    rows: Vec<BoardRow>,
}

impl Replica {
    pub(super) fn new(database: Database, link: Arc<PoolLink>, terms: Option<LocalTerms>) -> Result<Self, StoreError> {
        database.with(|connection| {
            connection.execute_batch("CREATE TEMP TABLE changed (name TEXT NOT NULL, id INTEGER NOT NULL)")?;
            for table in SHARED {
                for (change, row) in [("INSERT", "new"), ("UPDATE", "new"), ("DELETE", "old")] {
                    connection.execute_batch(&format!(
                        "CREATE TEMP TRIGGER {change}_{table} AFTER {change} ON {table}
                        BEGIN INSERT INTO changed VALUES ('{table}', {row}.rowid); END"
                    ))?;
                }
            }
            Ok(())
        })?;
        Ok(Self { database, link, terms, committing: Default::default() })
    }

    /// Does all of some work or none of it. It may be tried several times.
    pub(super) fn run<T>(
        &self,
        lease: Option<&Lease>,
        mut work: impl FnMut(&Tables) -> Result<T, Failure>,
    ) -> Result<T> {
        // Work under a lease relies on reading its own changes, and the last of those may be in doubt.
        lease.map(|_| self.link.steady()).transpose()?;
        let mut trial = self.try_out(&mut work)?;
        if trial.rows.is_empty() {
            return Ok(trial.result);
        }
        wait_for(async {
            let _turn = self.committing.lock().await;
            for _ in 0..ATTEMPTS {
                let (Trial { result, base, rows }, pool) = (trial, self.link.steady()?.pool);
                if rows.is_empty() || self.commit(&pool, base, lease, rows).await? {
                    return Ok(result);
                }
                self.pull(&pool).await?;
                trial = self.try_out(&mut work)?;
            }
            Err(Error::Conflict("the pool's board changes too fast; try again".to_owned()))
        })
    }

    /// Takes in the other machines' changes.
    pub(super) async fn catch_up(&self) -> Result<()> {
        if let Ok(steady) = self.link.steady() {
            return self.pull(&steady.pool).await;
        }
        let (_turn, steady) = (self.committing.lock().await, self.link.join().await?);
        if self.database.with(position)?.0 != steady.pool {
            self.reset(&steady.pool)?;
        }
        // A change whose reply was lost may still be on its way. An empty one leaves it no version to land on.
        self.pull(&steady.pool).await?;
        self.commit(&steady.pool, self.database.with(position)?.1, None, Vec::new()).await?;
        self.pull(&steady.pool).await?;
        self.link.set_steady(steady);
        Ok(())
    }

    fn try_out<T>(&self, work: impl FnOnce(&Tables) -> Result<T, Failure>) -> Result<Trial<T>, StoreError> {
        self.database.with(|connection| {
            let _rolled_back = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let result = work(&Tables { connection, is_pooled: true, terms: self.terms.as_ref() })?;
            let mut changed = connection.prepare("SELECT DISTINCT name, id FROM changed")?;
            let rows = changed.query_and_then([], |row| read_row(connection, row.get(0)?, row.get(1)?))?;
            Ok(Trial { result, rows: rows.collect::<Result<_, Failure>>()?, base: position(connection)?.1 })
        })
    }

    /// Returns false if the board has changed since the version `base`.
    async fn commit(&self, pool: &str, base: i64, lease: Option<&Lease>, rows: Vec<BoardRow>) -> Result<bool> {
        let commit = Commit { pool: pool.to_owned(), base, lease: lease.map(|lease| lease.token), rows };
        match (self.link.ask(&ToHub::Commit(commit)).await?, lease) {
            (Committed::Done, _) => self.pull(pool).await.map(|()| true),
            (Committed::Fenced, Some(lease)) => Err(lease.lose()),
            _ => Ok(false),
        }
    }

    /// When this returns, the replica has every change that the hub had taken when it was called.
    async fn pull(&self, pool: &str) -> Result<()> {
        loop {
            let base = self.database.with(position)?.1;
            let (mut all, mut bytes) = (Changes { rows: Vec::new(), version: base, has_more: true }, 0);
            while all.has_more {
                let page: Changes =
                    self.link.ask(&ToHub::Changes { pool: pool.to_owned(), after: all.version }).await?;
                let size = |row: &BoardRow| {
                    size_of::<BoardRow>() + row.table.len() + row.content.as_ref().map_or(0, String::len)
                };
                bytes += page.rows.iter().map(size).sum::<usize>();
                if bytes > MAX_PULLED_BYTES {
                    return Err(Error::Outside("the pool's board is over 1 GiB".to_owned()));
                }
                all.rows.extend(page.rows);
                (all.version, all.has_more) = (page.version, page.has_more);
            }
            if all.version < base {
                // The hub's database has been restored from a backup.
                self.reset(pool)?;
            } else if all.version == base || self.database.atomically(|connection| apply(connection, base, &all))? {
                return Ok(());
            }
        }
    }

    fn reset(&self, pool: &str) -> Result<(), StoreError> {
        self.database.atomically(|connection| {
            let tables = SHARED.iter().chain(&["sqlite_sequence", "changed", "replica"]);
            connection.pragma_update(None, "defer_foreign_keys", true)?;
            connection.execute_batch(&String::from_iter(tables.map(|table| format!("DELETE FROM {table};"))))?;
            Ok(connection.execute("INSERT INTO replica VALUES (?, 0)", [pool]).map(drop)?)
        })
    }
}

impl Board {
    /// Blanks what people wrote in the events and the ended tickets that are older than `keep`. The rows stay, so that
    /// no old event is taken for a new one.
    pub(crate) fn forget_texts(&self, keep: Duration) -> Result<(), StoreError> {
        let before = now().saturating_sub(keep.as_millis().try_into().unwrap_or(i64::MAX));
        let events = "UPDATE events SET message = json_set(message, '$.text', '') WHERE id IN (SELECT id FROM events
            WHERE time < ? AND (standing = 'ignored' OR decision IS NOT NULL) AND message ->> 'text' != '' LIMIT 500)";
        let tickets = "UPDATE tickets SET title = '', note = NULL, report = NULL, ending = NULL WHERE id IN (SELECT id FROM tickets
            WHERE opened < ? AND state IN ('stopped', 'closed') AND title != '' LIMIT 500)";
        while self.durably(|tables| Ok(tables.changes(events, [before])? | tables.changes(tickets, [before])?))? {}
        Ok(())
    }
}

/// The pool that the replica is of, and the version that it has.
fn position(connection: &Connection) -> Result<(String, i64), Failure> {
    Ok(connection
        .query_row("SELECT pool, version FROM replica", [], |row| row.try_into())
        .optional()?
        .unwrap_or_default())
}

fn read_row(connection: &Connection, table: String, id: i64) -> Result<BoardRow, Failure> {
    let cell = |value: ValueRef| match value {
        ValueRef::Integer(number) => Value::from(number),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        _ => Value::Null,
    };
    let mut statement = connection.prepare(&format!("SELECT * FROM {table} WHERE rowid = ?"))?;
    let columns = statement.column_count();
    let cells =
        statement.query_row([id], |row| (0..columns).map(|at| row.get_ref(at).map(cell)).collect::<Result<Value, _>>());
    Ok(BoardRow { content: cells.optional()?.map(|cells| cells.to_string()), table, id })
}

/// Writes the changes that follow the version `base`. Returns false if the replica has moved on from that meanwhile.
fn apply(connection: &Connection, base: i64, Changes { rows, version, .. }: &Changes) -> Result<bool, Failure> {
    if connection.execute("UPDATE replica SET version = ? WHERE version = ?", [version, &base])? == 0 {
        return Ok(false);
    }
    connection.pragma_update(None, "defer_foreign_keys", true)?;
    for BoardRow { table, id, content } in rows {
        let table = SHARED.iter().find(|own| *own == table).ok_or("the hub sent a row of an unknown table")?;
        match content {
            Some(content) => write_row(connection, table, *id, serde_json::from_str(content)?)?,
            None => delete_row(connection, table, *id)?,
        }
    }
    Ok(connection.execute("DELETE FROM changed", []).map(|_| true)?)
}

fn write_row(connection: &Connection, table: &str, id: i64, values: Vec<Value>) -> Result<(), Failure> {
    let cell = |value: Value| match value {
        Value::String(text) => Cell::Text(text),
        value => value.as_i64().into(),
    };
    let columns = connection.prepare(&format!("SELECT * FROM {table}"))?.column_names().collect::<Vec<_>>().join(", ");
    let insert = format!("INSERT OR REPLACE INTO {table} (rowid, {columns}) VALUES (?{})", ", ?".repeat(values.len()));
    Ok(connection
        .execute(&insert, params_from_iter([id.into()].into_iter().chain(values.into_iter().map(cell))))
        .map(drop)?)
}

/// The row may have come and gone unseen, and its number must still not be given out again.
fn delete_row(connection: &Connection, table: &str, id: i64) -> Result<(), Failure> {
    connection.execute(&format!("DELETE FROM {table} WHERE rowid = ?"), [id])?;
    if connection.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (id, table))? == 0 {
        connection.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, id))?;
    }
    Ok(())
}
