//! Notes that outlast a session: the user's, and each workspace's.

use std::path::{Path, PathBuf};

use rusqlite::params;
use serde::Serialize;

use super::{Store, StoreError, now};

const MAX_NOTE_CHARS: usize = 2000;

/// Something remembered.
#[derive(Clone, Debug, Serialize)]
pub struct Note {
    /// What it is forgotten by. No later note has the same.
    pub id: i64,
    /// The one workspace that it is for. Without one it is for all of the user's.
    pub workspace: Option<PathBuf>,
    /// The note.
    pub text: String,
    /// When it was kept, in RFC 3339.
    pub time: String,
}

impl Note {
    pub(crate) fn check(text: &str) -> Result<(), StoreError> {
        let is_fit = !text.trim().is_empty() && text.chars().count() <= MAX_NOTE_CHARS;
        is_fit.then_some(()).ok_or_else(|| StoreError(format!("a note has 1 to {MAX_NOTE_CHARS} characters")))
    }
}

impl Store {
    /// The notes that hold in `workspace`, or else all, the newest first.
    pub fn notes(&self, workspace: Option<&Path>) -> Result<Vec<Note>, StoreError> {
        self.with(|connection| {
            let mut statement = connection.prepare(
                "SELECT id, workspace, text, time FROM notes
                WHERE ?1 IS NULL OR workspace IS NULL OR workspace = ?1 ORDER BY id DESC",
            )?;
            let notes = statement.query_map([workspace.map(Path::to_string_lossy)], |row| {
                let workspace = row.get::<_, Option<String>>(1)?.map(PathBuf::from);
                Ok(Note { id: row.get(0)?, workspace, text: row.get(2)?, time: row.get(3)? })
            })?;
            Ok(notes.collect::<Result<_, _>>()?)
        })
    }

    /// Keeps a note for one workspace, or else for all, and returns its id.
    pub fn remember(&self, workspace: Option<&Path>, text: &str) -> Result<i64, StoreError> {
        Note::check(text)?;
        self.with(|connection| {
            let values = params![workspace.map(Path::to_string_lossy), text.trim(), now()];
            connection.execute("INSERT INTO notes (workspace, text, time) VALUES (?, ?, ?)", values)?;
            Ok(connection.last_insert_rowid())
        })
    }

    /// Removes a note.
    pub fn forget(&self, id: i64) -> Result<(), StoreError> {
        let removed = self.with(|connection| Ok(connection.execute("DELETE FROM notes WHERE id = ?", [id])?))?;
        (removed > 0).then_some(()).ok_or_else(|| StoreError(format!("there is no note {id}")))
    }
}
