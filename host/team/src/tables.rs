//! The format of `team.db`. Times are milliseconds since 1970.

use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, Params, Row};
use serde::de::DeserializeOwned;
use skillcell_agent::{Database, Failure, StoreError};

/// Whether the call that asked had used its skill's store. For an earlier approval that is not known, so it is assumed.
const VERSION_2: &str = "ALTER TABLE approvals ADD COLUMN has_used_store INTEGER NOT NULL DEFAULT 1";

pub(crate) fn open(state: &Path) -> Result<Database, StoreError> {
    Database::open(&state.join("team/team.db"), &[include_str!("tables.sql"), VERSION_2])
}

pub(crate) fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

/// In RFC 3339.
pub(crate) fn time(millis: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX))
}

/// Each row of a query, as `read` takes it.
pub(crate) fn rows<T>(
    connection: &Connection,
    query: &str,
    values: impl Params,
    read: impl Fn(&Row) -> Result<T, Failure>,
) -> Result<Vec<T>, Failure> {
    connection.prepare(query)?.query_and_then(values, read)?.collect()
}

/// A column that holds JSON. SQL's null is JSON's.
pub(crate) fn json<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T, Failure> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str_or_null()?.unwrap_or("null"))?)
}

/// A value for such a column.
pub(crate) fn to_json(value: &impl serde::Serialize) -> Result<Option<String>, Failure> {
    Ok(Some(serde_json::to_string(value)?).filter(|text| text != "null"))
}
