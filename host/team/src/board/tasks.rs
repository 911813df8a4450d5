//! The tasks that a person started, while they run. A server that starts goes on with each.

use std::path::PathBuf;

use skillcell_agent::Failure;
use skillcell_policy::Mode;

use super::tables::{Tables, json, to_json};

/// Each task's session, its mode, and the files that it must write.
pub(crate) fn all(tables: &Tables) -> Result<Vec<(String, Mode, Vec<PathBuf>)>, Failure> {
    tables.rows("SELECT * FROM tasks", [], |row| Ok((row.get("session")?, json(row, "mode")?, json(row, "expect")?)))
}

pub(crate) fn keep(tables: &Tables, session: &str, mode: Mode, expect: &[PathBuf]) -> Result<(), Failure> {
    tables.run("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?)", (session, to_json(&mode)?, to_json(&expect)?))
}

/// Returns whether the session had a task.
pub(crate) fn forget(tables: &Tables, session: &str) -> Result<bool, Failure> {
    tables.changes("DELETE FROM tasks WHERE session = ?", [session])
}
