//! A private SQLite file with a format version, which several processes may have open.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use url::Url;

use super::StoreError;

/// Clones share one connection.
#[derive(Clone)]
pub struct Database {
    connection: Arc<Mutex<Connection>>,
    path: Arc<PathBuf>,
}

/// Whatever went wrong in a piece of work on a database.
pub type Failure = Box<dyn std::error::Error>;

impl Database {
    /// Opens the file, and makes it and its folder if need be. Each of `migrations` leads to the next version,
    /// which is the file's `user_version`. The first starts from nothing.
    pub fn open(path: &Path, migrations: &[&str]) -> Result<Self, StoreError> {
        let connect = || {
            let folder = path.parent().unwrap_or(path);
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            if !path.exists() {
                File::options().create(true).append(true).mode(0o600).open(path)?;
            }
            // Switching to a write-ahead log does not wait for another process, as a write would.
            let lock = File::open(folder)?;
            lock.lock()?;
            let mut connection = Connection::open(path)?;
            connection.busy_timeout(Duration::from_secs(30))?;
            connection.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
            )?;
            migrate(&mut connection, migrations)?;
            Ok(connection)
        };
        let connection =
            connect().or_else(|error| open_to_read(path, migrations).ok_or_else(|| failed(path, error)))?;
        Ok(Self { connection: Arc::new(Mutex::new(connection)), path: Arc::new(path.to_owned()) })
    }

    /// Does some work. What it writes outlasts the process.
    pub fn with<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Failure>) -> Result<T, StoreError> {
        work(&self.connection.lock()).map_err(|error| failed(&self.path, error))
    }

    /// Does all of some work or none of it.
    pub fn atomically<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Failure>) -> Result<T, StoreError> {
        self.with(|connection| transact(connection, work))
    }

    /// Does all of some work or none of it. What it writes outlasts a power cut too.
    pub fn durably<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Failure>) -> Result<T, StoreError> {
        self.with(|connection| {
            connection.pragma_update(None, "synchronous", "FULL")?;
            let result = transact(connection, work);
            connection.pragma_update(None, "synchronous", "NORMAL")?;
            result
        })
    }
}

fn transact<T>(connection: &Connection, work: impl FnOnce(&Connection) -> Result<T, Failure>) -> Result<T, Failure> {
    let transaction = rusqlite::Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    work(connection).and_then(|result| Ok(transaction.commit().map(|()| result)?))
}

fn migrate(connection: &mut Connection, migrations: &[&str]) -> Result<(), Failure> {
    let (version, latest) =
        (connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))?, migrations.len());
    match migrations.get(usize::try_from(version)?..) {
        Some([]) => Ok(()),
        Some(missing) => {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            missing.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
            transaction.pragma_update(None, "user_version", u32::try_from(latest)?)?;
            Ok(transaction.commit()?)
        }
        None => Err(format!(
            "it has format version {version}, and this Skillcell reads version {latest}; upgrade Skillcell"
        )
        .into()),
    }
}

/// A write-ahead log needs to write even for a reader. With no log left over, the file itself is whole.
fn open_to_read(path: &Path, migrations: &[&str]) -> Option<Connection> {
    let has_log = path.with_extension("db-wal").metadata().is_ok_and(|found| found.len() > 0);
    why_unwritable(path).filter(|_| !has_log)?;
    let uri = format!("{}?immutable=1", Url::from_file_path(path).ok()?);
    let mut connection =
        Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI).ok()?;
    migrate(&mut connection, migrations).ok().map(|()| connection)
}

/// SQLite does not pass on the system's own words.
fn why_unwritable(path: &Path) -> Option<std::io::Error> {
    tempfile::tempfile_in(path.parent()?).and_then(|mut file| file.write_all(&[0; 32 << 10])).err()
}

pub(super) fn failed(path: &Path, error: Failure) -> StoreError {
    let cause = error.is::<rusqlite::Error>().then(|| why_unwritable(path)).flatten();
    StoreError(format!("{}: {}", path.display(), cause.map_or_else(|| error.to_string(), |cause| cause.to_string())))
}
