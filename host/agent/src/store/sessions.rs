//! Sessions and their events.

use std::fs::File;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, Params, params};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skillcell_ambient::lock;
use skillcell_policy::{Mandate, Redactor};

use super::{Store, StoreError, failed, now};
use crate::{Ending, Event, LogEntry, Start};

/// A session as it is listed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SessionInfo {
    /// Its name, here and in the audit log.
    pub id: String,
    /// Where it works.
    pub workspace: PathBuf,
    /// The start of its first task.
    pub title: String,
    /// When it began, in RFC 3339.
    pub started: String,
    /// When a task last did something in it.
    pub updated: String,
    /// `running`, `interrupted`, or how its last task ended. A hub says `offline` for `running` while the machine is away.
    pub state: &'static str,
    /// The number of its last event.
    pub events: u64,
}

impl SessionInfo {
    /// Whether its last task began, did not end, and is not running.
    pub fn is_interrupted(&self) -> bool {
        self.state == "interrupted" && self.events > 0
    }
}

/// What holds a ticket's session, whoever goes on with it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bounds {
    /// The ticket's mandate.
    pub mandate: Mandate,
    /// Whether its skills' stores are kept apart from those of other sessions.
    pub has_own_stores: bool,
}

impl Store {
    /// Every session, the latest to be active first.
    pub fn sessions(&self) -> Result<Vec<SessionInfo>, StoreError> {
        self.sessions_starting("")
    }

    fn sessions_starting(&self, prefix: &str) -> Result<Vec<SessionInfo>, StoreError> {
        let mut sessions = self.with(|connection| {
            let mut statement = connection.prepare(
                "SELECT id, workspace, title, started,
                    (SELECT entry FROM events WHERE session = sessions.id AND IFNULL(entry ->> 'event', '') NOT IN ('undone', 'chosen')
                        ORDER BY number DESC LIMIT 1),
                    (SELECT coalesce(max(number), 0) FROM events WHERE session = sessions.id)
                FROM sessions WHERE id >= ?1 AND id < ?1 || '~'",
            )?;
            let (mut rows, mut sessions) = (statement.query([prefix])?, Vec::new());
            while let Some(row) = rows.next()? {
                let (id, started): (String, String) = (row.get(0)?, row.get(3)?);
                let last =
                    row.get::<_, Option<String>>(4)?.map(|last| serde_json::from_str::<LogEntry>(&last)).transpose()?;
                sessions.push(SessionInfo {
                    state: if self.is_running(&id) { "running" } else { state(last.as_ref()) },
                    events: row.get::<_, i64>(5)?.unsigned_abs(),
                    workspace: row.get::<_, String>(1)?.into(),
                    title: row.get(2)?,
                    updated: last.map_or_else(|| started.clone(), |last| last.time),
                    id,
                    started,
                });
            }
            Ok(sessions)
        })?;
        sessions.sort_by(|first, second| second.updated.cmp(&first.updated));
        Ok(sessions)
    }

    /// The session of exactly this name, if there is one.
    pub fn find_session(&self, id: &str) -> Result<Option<SessionInfo>, StoreError> {
        Ok(self.sessions_starting(id)?.into_iter().find(|session| session.id == id))
    }

    /// The one session whose name starts with `id`.
    pub fn session(&self, id: &str) -> Result<SessionInfo, StoreError> {
        let mut found = self.sessions_starting(id)?.into_iter().filter(|_| !id.is_empty());
        match (found.next(), found.next()) {
            (Some(session), None) => Ok(session),
            (None, _) => Err(StoreError(format!("there is no session `{id}`; `skillcell sessions` lists them"))),
            _ => Err(StoreError(format!("several sessions start with `{id}`; give more of the name"))),
        }
    }

    /// Passes on each of a session's events whose number is above `after`, in order.
    pub fn each_entry(&self, session: &str, after: u64, mut take: impl FnMut(LogEntry)) -> Result<(), StoreError> {
        self.with(|connection| {
            let mut statement =
                connection.prepare("SELECT entry FROM events WHERE session = ? AND number > ? ORDER BY number")?;
            let mut rows = statement.query(params![session, i64::try_from(after)?])?;
            while let Some(row) = rows.next()? {
                take(serde_json::from_str(row.get_ref(0)?.as_str()?)?);
            }
            Ok(())
        })
    }

    /// The next events after the number `after`, each as its number and one line of JSON, until they fill `bytes`.
    pub fn page(&self, session: &str, after: u64, bytes: usize) -> Result<Vec<(u64, String)>, StoreError> {
        self.with(|connection| {
            let mut statement =
                connection.prepare("SELECT entry FROM events WHERE session = ? AND number > ? ORDER BY number")?;
            let (mut rows, mut page, mut size) =
                (statement.query(params![session, i64::try_from(after)?])?, Vec::new(), 0);
            while let Some(row) = rows.next()?.filter(|_| size < bytes) {
                let entry: String = row.get(0)?;
                size += entry.len();
                page.push((after + page.len() as u64 + 1, entry));
            }
            Ok(page)
        })
    }

    /// What a session's last task on this machine ran under.
    pub fn last_start(&self, session: &str) -> Result<Option<Start>, StoreError> {
        self.first(
            "SELECT entry FROM events JOIN sessions ON id = session
            WHERE id = ? AND number > imported AND entry ->> 'event' = 'start' ORDER BY number DESC",
            [session],
        )
    }

    /// How the session's agent last described itself, if another agent works in it.
    pub fn last_connection(&self, session: &str) -> Result<Option<crate::Connection>, StoreError> {
        self.first(
            "SELECT entry -> 'connection' FROM events JOIN sessions ON id = session
            WHERE id = ? AND number > imported AND entry ->> 'event' = 'connected' ORDER BY number DESC",
            [session],
        )
    }

    /// The bounds that are stored with a session, if it has any.
    pub fn bounds(&self, session: &str) -> Result<Option<Bounds>, StoreError> {
        self.first("SELECT bounds FROM sessions WHERE id = ? AND bounds IS NOT NULL", [session])
    }

    /// The JSON in the first row of a query, if it has a row.
    fn first<T: DeserializeOwned>(&self, query: &str, values: impl Params) -> Result<Option<T>, StoreError> {
        self.with(|connection| {
            let json: Option<String> = connection.query_row(query, values, |row| row.get(0)).optional()?;
            Ok(json.as_deref().map(serde_json::from_str).transpose()?)
        })
    }

    /// Stores a session's bounds with it.
    pub fn set_bounds(&self, session: &str, bounds: &Bounds) -> Result<(), StoreError> {
        self.with(|connection| {
            let values = params![serde_json::to_string(bounds)?, session];
            Ok(connection.execute("UPDATE sessions SET bounds = ? WHERE id = ?", values).map(drop)?)
        })
    }

    /// Removes a session that is not running, with all of its events.
    pub fn remove_session(&self, id: &str) -> Result<(), StoreError> {
        let _claim = self.claim(id)?;
        self.with(|connection| {
            connection.execute("DELETE FROM sessions WHERE id = ?", [id])?;
            Ok(std::fs::remove_file(self.claim_path(id))?)
        })
    }

    /// Adds an event to a session that no process has open. It does nothing if there is no such session.
    pub fn add_event(&self, id: &str, event: &Event, redactor: &Redactor) -> Result<(), StoreError> {
        if self.find_session(id)?.is_none() {
            return Ok(());
        }
        let _claim = self.claim(id)?;
        let number = self.session(id)?.events + 1;
        let event = event.redacted(redactor).map_err(|error| StoreError(error.to_string()))?;
        self.append(id, &LogEntry { number, time: now(), agent: None, event }, false)
    }

    pub(crate) fn entry(&self, session: &str, number: u64) -> Result<Option<LogEntry>, StoreError> {
        self.first("SELECT entry FROM events WHERE session = ? AND number = ?", (session, number.cast_signed()))
    }

    pub(crate) fn create_session(&self, id: &str, workspace: &Path, title: &str) -> Result<(), StoreError> {
        let values = params![id, workspace.to_string_lossy(), title, now()];
        let insert = "INSERT INTO sessions (id, workspace, title, started) VALUES (?, ?, ?, ?)";
        self.with(|connection| Ok(connection.execute(insert, values).map(drop)?))
    }

    /// Any entry outlasts the process. A durable one outlasts a power cut too.
    pub(crate) fn append(&self, session: &str, entry: &LogEntry, is_durable: bool) -> Result<(), StoreError> {
        let insert = |connection: &Connection| {
            let values = params![session, i64::try_from(entry.number)?, serde_json::to_string(entry)?];
            Ok(connection.execute("INSERT INTO events VALUES (?, ?, ?)", values).map(drop)?)
        };
        if is_durable { self.database.durably(insert) } else { self.with(insert) }
    }

    /// Makes this process the session's only writer, until the result is dropped or the process dies.
    pub(crate) fn claim(&self, id: &str) -> Result<File, StoreError> {
        let fail = |error: std::io::Error| failed(&self.running, error.into());
        let file = File::create(self.claim_path(id)).map_err(fail)?;
        let owned = lock::claim(&file).map_err(fail)?.then_some(file);
        owned.ok_or_else(|| StoreError(format!("the session {id} is running in another process")))
    }

    fn is_running(&self, id: &str) -> bool {
        File::open(self.claim_path(id)).is_ok_and(|file| lock::is_claimed(&file))
    }

    fn claim_path(&self, id: &str) -> PathBuf {
        self.running.join(id)
    }
}

fn state(last: Option<&LogEntry>) -> &'static str {
    let Some(LogEntry { agent: None, event: Event::End { ending, .. }, .. }) = last else {
        return "interrupted";
    };
    match ending {
        Ending::Finished { .. } => "finished",
        Ending::Unverified { .. } => "unverified",
        Ending::Capped { .. } => "capped",
        Ending::Cancelled => "cancelled",
        Ending::Failed { .. } => "failed",
    }
}
