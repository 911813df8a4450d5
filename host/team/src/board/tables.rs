//! The format of `team.db` and `pool.db`, and how statements are run on them. Times are milliseconds since 1970.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use rusqlite::{Connection, Params, Row};
use serde::de::DeserializeOwned;
use skillcell_agent::{Database, Failure, StoreError};

use super::replica::Replica;
use crate::pool::{Lease, LocalTerms, PoolLink, wait_for};
use crate::team::TICK;

/// Whether the call that asked had used its skill's store. For an earlier approval that is not known, so it is assumed.
const VERSION_2: &str = "ALTER TABLE approvals ADD COLUMN has_used_store INTEGER NOT NULL DEFAULT 1";

/// The file that an approval would write, for its preview, and the requests that a client may repeat.
const VERSION_3: &str = "
    ALTER TABLE approvals ADD COLUMN draft BLOB;
    CREATE TABLE requests (digest TEXT PRIMARY KEY, outcome TEXT NOT NULL, time INTEGER NOT NULL);
";

/// For a pool's board: the machine that last worked on each ticket and whether an approval waits there, and which pool's
/// rows these are, up to which version.
const VERSION_4: &str = "
    ALTER TABLE tickets ADD COLUMN machine TEXT;
    ALTER TABLE tickets ADD COLUMN is_asking INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE replica (pool TEXT NOT NULL, version INTEGER NOT NULL);
";

const MIGRATIONS: [&str; 4] = [include_str!("tables.sql"), VERSION_2, VERSION_3, VERSION_4];

/// The store of events, tickets, schedules and approvals. A command can open it whether or not a server is running.
#[derive(Clone)]
pub struct Board(Kind);

#[derive(Clone)]
enum Kind {
    Own(Database),
    /// A pool's, with the lease under which each change is made, if it needs one.
    Pooled(Arc<Replica>, Option<Arc<Lease>>),
}

/// The tables during one piece of work. Only the modules of `board` can run a statement on them.
pub(crate) struct Tables<'a> {
    pub(super) connection: &'a Connection,
    pub(super) is_pooled: bool,
    /// What each of a pool's tickets is held to as it is read.
    pub(super) terms: Option<&'a LocalTerms>,
}

impl Board {
    /// The board of the state in this folder.
    pub fn open(state: &Path) -> Result<Self, StoreError> {
        Ok(Self(Kind::Own(Database::open(&state.join("team/team.db"), &MIGRATIONS)?)))
    }

    pub(crate) fn open_replica(
        state: &Path,
        link: Arc<PoolLink>,
        terms: Option<LocalTerms>,
    ) -> Result<Self, StoreError> {
        let database = Database::open(&state.join("team/pool.db"), &MIGRATIONS)?;
        Ok(Self(Kind::Pooled(Replica::new(database, link, terms)?.into(), None)))
    }

    /// The same board, which takes no change once `lease` is lost.
    pub(crate) fn under(&self, lease: Arc<Lease>) -> Self {
        match &self.0 {
            Kind::Pooled(replica, _) => Self(Kind::Pooled(replica.clone(), Some(lease))),
            Kind::Own(_) => self.clone(),
        }
    }

    pub(crate) fn lease(&self) -> Option<&Arc<Lease>> {
        if let Kind::Pooled(_, lease) = &self.0 { lease.as_ref() } else { None }
    }

    /// The way to its pool, if it is a pool's.
    pub(crate) fn link(&self) -> Option<&Arc<PoolLink>> {
        if let Kind::Pooled(replica, _) = &self.0 { Some(&replica.link) } else { None }
    }

    /// Takes in what the other machines of its pool have changed.
    pub async fn catch_up(&self) -> crate::Result<()> {
        if let Kind::Pooled(replica, _) = &self.0 { replica.catch_up().await } else { Ok(()) }
    }

    /// Does some work. What it writes outlasts the process. On a pool's board, work may be tried several times.
    pub(crate) fn with<T>(&self, mut work: impl FnMut(&Tables) -> Result<T, Failure>) -> Result<T, StoreError> {
        match &self.0 {
            Kind::Own(database) => database.with(|connection| work(&Tables::own(connection))),
            Kind::Pooled(replica, lease) => {
                replica.run(lease.as_deref(), work).map_err(|it| StoreError(it.to_string()))
            }
        }
    }

    /// Does all of some work or none of it.
    pub(crate) fn atomically<T>(&self, mut work: impl FnMut(&Tables) -> Result<T, Failure>) -> Result<T, StoreError> {
        match &self.0 {
            Kind::Own(database) => database.atomically(|connection| work(&Tables::own(connection))),
            Kind::Pooled(..) => self.with(work),
        }
    }

    /// Does all of some work or none of it. What it writes outlasts a power cut too.
    pub(crate) fn durably<T>(&self, mut work: impl FnMut(&Tables) -> Result<T, Failure>) -> Result<T, StoreError> {
        match &self.0 {
            Kind::Own(database) => database.durably(|connection| work(&Tables::own(connection))),
            Kind::Pooled(..) => self.with(work),
        }
    }

    /// Does work that is safe to do twice, and waits out an outage of the hub for it.
    pub(crate) fn patiently<T>(&self, mut work: impl FnMut(&Tables) -> Result<T, Failure>) -> Result<T, StoreError> {
        loop {
            let (began, result) = (Instant::now(), self.atomically(&mut work));
            match self.link().zip(self.lease()) {
                Some((link, lease))
                    if result.is_err() && !link.is_steady_since(began) && !lease.lost.is_cancelled() =>
                {
                    wait_for(tokio::time::sleep(TICK));
                }
                _ => return result,
            }
        }
    }
}

impl<'a> Tables<'a> {
    fn own(connection: &'a Connection) -> Self {
        Self { connection, is_pooled: false, terms: None }
    }

    pub(super) fn run(&self, statement: &str, values: impl Params) -> Result<(), Failure> {
        self.changes(statement, values).map(drop)
    }

    /// Runs a statement, and returns whether it changed any row.
    pub(super) fn changes(&self, statement: &str, values: impl Params) -> Result<bool, Failure> {
        Ok(self.connection.execute(statement, values)? > 0)
    }

    /// Each row of a query, as `read` takes it.
    pub(super) fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl Fn(&Row) -> Result<T, Failure>,
    ) -> Result<Vec<T>, Failure> {
        self.connection.prepare(query)?.query_and_then(values, read)?.collect()
    }

    /// The columns of a query's first row, as a tuple.
    pub(super) fn row<T: for<'r> TryFrom<&'r Row<'r>, Error = rusqlite::Error>>(
        &self,
        query: &str,
        values: impl Params,
    ) -> Result<T, Failure> {
        Ok(self.connection.query_row(query, values, |row| row.try_into())?)
    }
}

pub(crate) fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

/// In RFC 3339.
pub(crate) fn time(millis: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX))
}

/// A column that holds JSON. SQL's null is JSON's.
pub(super) fn json<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T, Failure> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str_or_null()?.unwrap_or("null"))?)
}

/// A value for such a column.
pub(super) fn to_json(value: &impl serde::Serialize) -> Result<Option<String>, Failure> {
    Ok(Some(serde_json::to_string(value)?).filter(|text| text != "null"))
}
