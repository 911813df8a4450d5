//! Takes in a session that was written on another machine.

use std::path::Path;

use rusqlite::params;

use super::{Bounds, Store, StoreError, now};
use crate::LogEntry;

impl Store {
    /// The number of a session's last event that came from another machine, or 0.
    pub(crate) fn last_imported(&self, id: &str) -> Result<u64, StoreError> {
        let query = "SELECT ifnull(max(imported), 0) FROM sessions WHERE id = ?";
        self.with(|connection| Ok(connection.query_row(query, [id], |row| row.get::<_, i64>(0))?.unsigned_abs()))
    }

    /// Puts these events, each one line of JSON, in the place of the session `id`. With none, the session is removed.
    ///
    /// They are not trusted to choose a model's server, a key's variable or an agent: [`Store::last_start`] and
    /// [`Store::last_connection`] pass over them.
    pub fn import(
        &self,
        id: &str,
        workspace: &Path,
        title: &str,
        bounds: &Bounds,
        entries: &[String],
    ) -> Result<(), StoreError> {
        let _claim = self.claim(id)?;
        self.database.durably(|connection| {
            connection.execute("DELETE FROM sessions WHERE id = ?", [id])?;
            let Some(first) = entries.first() else { return Ok(()) };
            let started = serde_json::from_str(first).map_or_else(|_| now(), |first: LogEntry| first.time);
            let (workspace, bounds) = (workspace.to_string_lossy(), serde_json::to_string(bounds)?);
            connection.execute(
                "INSERT INTO sessions (id, workspace, title, started, bounds, imported) VALUES (?, ?, ?, ?, ?, ?)",
                params![id, workspace, title, started, bounds, i64::try_from(entries.len())?],
            )?;
            for (number, entry) in (1_i64..).zip(entries) {
                if serde_json::from_str::<LogEntry>(entry)?.number != number.unsigned_abs()
                    || entry.contains(['\r', '\n'])
                {
                    return Err(format!("event {number} of the session {id} is malformed").into());
                }
                connection.execute("INSERT INTO events VALUES (?, ?, ?)", params![id, number, entry])?;
            }
            Ok(())
        })
    }
}
