//! The SQLite database of sessions, their events, and the memory.

mod memory;
mod sessions;

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

pub use memory::Note;
use rusqlite::{Connection, TransactionBehavior};
pub use sessions::SessionInfo;

use crate::lock;

/// The format's version, which is the database's `user_version`.
const VERSION: u32 = 1;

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

/// The database. Clones share one connection, and other processes may have it open too.
#[derive(Clone)]
pub struct Store {
    connection: Arc<Mutex<Connection>>,
    folder: PathBuf,
}

/// Why a session or a note could not be stored or found.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub(crate) String);

type Failure = Box<dyn std::error::Error>;

impl Store {
    /// Opens the database in `folder`, and makes both if need be.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let connect = || {
            DirBuilder::new().recursive(true).mode(0o700).create(folder.join("running"))?;
            let path = folder.join("sessions.db");
            if !path.exists() {
                File::options().create(true).append(true).mode(0o600).open(&path)?;
            }
            // Switching to a write-ahead log does not wait for another process, as a write would.
            let turn = File::open(folder)?;
            turn.lock()?;
            let mut connection = Connection::open(path)?;
            connection.busy_timeout(Duration::from_secs(30))?;
            connection.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
            )?;
            migrate(&mut connection)?;
            Ok(connection)
        };
        let connection = connect().map_err(|error| failed(folder, error))?;
        Ok(Self { connection: Arc::new(Mutex::new(connection)), folder: folder.to_owned() })
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Failure>) -> Result<T, StoreError> {
        work(&lock(&self.connection)).map_err(|error| failed(&self.folder, error))
    }
}

fn migrate(connection: &mut Connection) -> Result<(), Failure> {
    match connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? {
        VERSION => Ok(()),
        0 => {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            transaction.execute_batch(TABLES)?;
            transaction.pragma_update(None, "user_version", VERSION)?;
            Ok(transaction.commit()?)
        }
        later => {
            Err(format!("it has format version {later}, and this Skillcell reads version {VERSION}; upgrade Skillcell")
                .into())
        }
    }
}

fn failed(folder: &Path, error: Failure) -> StoreError {
    StoreError(format!("{}: {error}", folder.join("sessions.db").display()))
}

pub(crate) fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}
