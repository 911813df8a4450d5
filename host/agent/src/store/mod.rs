//! The SQLite database of sessions, their events, and the memory.

mod database;
mod images;
mod import;
mod memory;
mod sessions;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use database::failed;
pub use database::{Database, Failure};
pub use memory::Note;
use rusqlite::Connection;
pub use sessions::{Bounds, SessionInfo};

const TABLES: &str = "
    CREATE TABLE sessions (id TEXT PRIMARY KEY, workspace TEXT NOT NULL, title TEXT NOT NULL, started TEXT NOT NULL);
    CREATE TABLE events (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        number INTEGER NOT NULL,
        entry TEXT NOT NULL,
        PRIMARY KEY (session, number)
    );
    CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace TEXT, text TEXT NOT NULL, time TEXT NOT NULL);
";

/// Version 1 kept a mandate only with its ticket. A ticket's session is known by the briefing in its first event, and is
/// given the narrowest bounds, which hold only if that ticket has been lost.
const ADD_BOUNDS: &str = r#"
    ALTER TABLE sessions ADD COLUMN bounds TEXT;
    UPDATE sessions
    SET bounds = '{"mandate": {"mode": "plan", "skills": [], "hosts": [], "commands": false}, "has_own_stores": true}'
    WHERE EXISTS (
        SELECT 1 FROM events WHERE session = sessions.id AND number = 1 AND (
            instr(entry, '\n\nThis task runs on a schedule, and nobody is watching.')
            OR instr(entry, '\n\nYou work unattended, as ticket ')
        )
    );
"#;

/// Until version 2, the number of a ticket's mail was written at the start of its text.
const NUMBER_MAIL: &str = "
    UPDATE events SET entry = json_set(entry, '$.mail', CAST(substr(entry ->> 'text', 10) AS INTEGER))
    WHERE session IN (SELECT id FROM sessions WHERE bounds IS NOT NULL)
        AND entry ->> 'event' = 'user' AND entry ->> 'text' GLOB '[[]message [0-9]*'
";

const ADD_IMAGES: &str = "
    CREATE TABLE images (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        call TEXT NOT NULL,
        place INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (session, call, place)
    );
";

/// The number of the last event that came from another machine.
const ADD_IMPORTED: &str = "ALTER TABLE sessions ADD COLUMN imported INTEGER NOT NULL DEFAULT 0";

/// The database. Clones share one connection, and other processes may have it open too.
#[derive(Clone)]
pub struct Store {
    database: Database,
    /// Holds a file for each session, which its writer locks.
    running: PathBuf,
}

/// Why a session or a note could not be stored or found.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub String);

impl Store {
    /// Opens the database in `folder`, and makes both if need be.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let (database, running) = (
            Database::open(&folder.join("sessions.db"), &[TABLES, ADD_BOUNDS, NUMBER_MAIL, ADD_IMAGES, ADD_IMPORTED])?,
            folder.join("running"),
        );
        std::fs::create_dir_all(&running).map_err(|error| failed(&running, error.into()))?;
        Ok(Self { database, running })
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Failure>) -> Result<T, StoreError> {
        self.database.with(work)
    }
}

pub(crate) fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}
