//! `team.db`: its format, and how statements are run on it. Times are milliseconds since 1970.

use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, Params, Row};
use serde::de::DeserializeOwned;
use skillcell_agent::{Database, Failure, StoreError};

/// Whether the call that asked had used its skill's store. For an earlier approval that is not known, so it is assumed.
const VERSION_2: &str = "ALTER TABLE approvals ADD COLUMN has_used_store INTEGER NOT NULL DEFAULT 1";

/// The file that an approval would write, for its preview, and the requests that a client may repeat.
const VERSION_3: &str = "
    ALTER TABLE approvals ADD COLUMN draft BLOB;
    CREATE TABLE requests (digest TEXT PRIMARY KEY, outcome TEXT NOT NULL, time INTEGER NOT NULL);
";

/// The store of events, tickets, schedules and approvals. A command can open it whether or not a server is running.
#[derive(Clone)]
pub struct Board(Database);

/// The tables during one piece of work. Only the modules of `board` can run a statement on them.
pub(crate) struct Tables<'a>(&'a Connection);

impl Board {
    /// The board of the state in this folder.
    pub fn open(state: &Path) -> Result<Self, StoreError> {
        Database::open(&state.join("team/team.db"), &[include_str!("tables.sql"), VERSION_2, VERSION_3]).map(Self)
    }

    /// Does some work. What it writes outlasts the process.
    pub(crate) fn with<T>(&self, work: impl FnOnce(&Tables) -> Result<T, Failure>) -> Result<T, StoreError> {
        self.0.with(|connection| work(&Tables(connection)))
    }

    /// Does all of some work or none of it.
    pub(crate) fn atomically<T>(&self, work: impl FnOnce(&Tables) -> Result<T, Failure>) -> Result<T, StoreError> {
        self.0.atomically(|connection| work(&Tables(connection)))
    }

    /// Does all of some work or none of it. What it writes outlasts a power cut too.
    pub(crate) fn durably<T>(&self, work: impl FnOnce(&Tables) -> Result<T, Failure>) -> Result<T, StoreError> {
        self.0.durably(|connection| work(&Tables(connection)))
    }
}

impl Tables<'_> {
    pub(super) fn run(&self, statement: &str, values: impl Params) -> Result<(), Failure> {
        self.changes(statement, values).map(drop)
    }

    /// Runs a statement, and returns whether it changed any row.
    pub(super) fn changes(&self, statement: &str, values: impl Params) -> Result<bool, Failure> {
        Ok(self.0.execute(statement, values)? > 0)
    }

    /// Each row of a query, as `read` takes it.
    pub(super) fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl Fn(&Row) -> Result<T, Failure>,
    ) -> Result<Vec<T>, Failure> {
        self.0.prepare(query)?.query_and_then(values, read)?.collect()
    }

    /// The columns of a query's first row, as a tuple.
    pub(super) fn row<T: for<'r> TryFrom<&'r Row<'r>, Error = rusqlite::Error>>(
        &self,
        query: &str,
        values: impl Params,
    ) -> Result<T, Failure> {
        Ok(self.0.query_row(query, values, |row| row.try_into())?)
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
