//! The hub's PostgreSQL. All of its SQL is in this module, and all times are the database's.

mod database;
mod machines;
mod notices;
mod people;
mod pools;
mod timelines;

use std::error::Error as _;
use std::time::Duration;

pub use database::Database;
use deadpool_postgres::{Manager, PoolError, Runtime};
pub use machines::{Machine, Share, Viewer};
pub(crate) use notices::{Listener, Notice};
pub use people::{CODE_LIFE, Device, Person, Purpose, Visitor};
pub use pools::Pool;
pub use timelines::StoredSession;
pub(crate) use timelines::{Appending, Page, Reading};
use tokio_postgres::Row;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;

use crate::{Error, Result};

/// Each leads to the next version. The first starts from nothing.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];
/// The key of the advisory lock under which one instance at a time migrates.
const MIGRATION_LOCK: i64 = 0x736b_696c_6c68_7562;
const CONNECTIONS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(20);

type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

/// A pool of connections. Clones share it.
#[derive(Clone)]
pub struct Store {
    connections: deadpool_postgres::Pool,
    database: std::sync::Arc<Database>,
}

impl Store {
    /// Connects, and brings the tables up to this version.
    pub async fn open(database: Database) -> Result<Self> {
        let connections = deadpool_postgres::Pool::builder(Manager::new(database.config.clone(), database.tls.clone()))
            .max_size(CONNECTIONS)
            .runtime(Runtime::Tokio1)
            .create_timeout(Some(PATIENCE))
            .build()
            .map_err(|error| Error::Database(error.to_string()))?;
        let store = Self { connections, database: database.into() };
        store.migrate().await.map(|()| store)
    }

    async fn migrate(&self) -> Result<()> {
        let mut connection = self.connections.get().await?;
        let transaction = connection.transaction().await?;
        transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&MIGRATION_LOCK]).await?;
        transaction
            .batch_execute("CREATE TABLE IF NOT EXISTS skillcell_migrations (version bigint PRIMARY KEY)")
            .await?;
        let version: i64 = transaction.query_one("SELECT count(*) FROM skillcell_migrations", &[]).await?.get(0);
        if version > MIGRATIONS.len() as i64 {
            return Err(Error::Invalid(format!(
                "the database has format version {version}, and this Skillcell reads version {}; upgrade Skillcell",
                MIGRATIONS.len()
            )));
        }
        for (number, migration) in (1_i64..).zip(MIGRATIONS).filter(|(number, _)| *number > version) {
            transaction.batch_execute(migration).await?;
            transaction.execute("INSERT INTO skillcell_migrations VALUES ($1)", &[&number]).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub(crate) async fn ping(&self) -> Result<()> {
        self.run("SELECT 1", &[]).await
    }

    /// How many statements wait for a connection.
    pub(crate) fn waiting(&self) -> usize {
        self.connections.status().waiting
    }

    /// Runs one statement, which is a transaction by itself. So an instance that dies or stalls holds no lock.
    async fn rows(&self, statement: &str, values: Values<'_>) -> Result<Vec<Row>> {
        let query = async {
            let connection = self.connections.get().await?;
            Ok(connection.query(&connection.prepare_cached(statement).await?, values).await?)
        };
        tokio::time::timeout(PATIENCE, query)
            .await
            .unwrap_or_else(|_| Err(Error::Database("it is too slow".to_owned())))
    }

    async fn row(&self, statement: &str, values: Values<'_>) -> Result<Option<Row>> {
        Ok(self.rows(statement, values).await?.pop())
    }

    /// Whether the statement returned a row.
    async fn finds(&self, statement: &str, values: Values<'_>) -> Result<bool> {
        Ok(self.row(statement, values).await?.is_some())
    }

    async fn run(&self, statement: &str, values: Values<'_>) -> Result<()> {
        self.rows(statement, values).await.map(drop)
    }
}

/// A name that a person or a machine chose, as one short line.
fn label(name: &str) -> String {
    let line = name.split(char::is_control).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    if line.is_empty() { "unnamed".to_owned() } else { format!("{line:.80}") }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        match (error.code(), error.source()) {
            (Some(&SqlState::CHARACTER_NOT_IN_REPERTOIRE), _) => Self::Invalid("a name holds a NUL".to_owned()),
            (Some(_), Some(cause)) => Self::Database(cause.to_string()),
            (_, cause) => Self::Database(cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))),
        }
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => error.into(),
            error => Self::Database(error.to_string()),
        }
    }
}
