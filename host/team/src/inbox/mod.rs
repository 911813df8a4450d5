//! The questions that wait for a person. They are stored, so they outlast the process that asked.

mod asker;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use asker::Asker;
use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_agent::{Database, Failure, StoreError};
use skillcell_broker::Answer;
use skillcell_policy::{Effect, Scope};
use tokio::sync::watch;

use crate::Error;
use crate::notify::{Notice, Notifier};
use crate::tables::{json, now, rows};

/// How long a late answer is told what became of its approval.
const REMEMBERED_MILLIS: i64 = 7 * 24 * 3600 * 1000;

/// An effect that waits for a yes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Waiting {
    /// What it is answered by.
    pub id: String,
    /// The session that asks.
    pub session: String,
    /// Whose effect it is.
    pub skill: String,
    /// What will happen.
    pub effect: Effect,
    /// The same, in words.
    pub action: String,
    /// Why it is asked about.
    pub reason: String,
    /// The yeses on offer.
    pub scopes: Vec<Scope>,
    /// When it was asked, in RFC 3339.
    pub asked: String,
    /// When no answer becomes a no.
    pub expires: String,
    /// Whether a restart cut its call off for good. The model is then told the answer, and a yes serves its next try.
    #[serde(default)]
    pub is_cut_off: bool,
}

/// All that a person needs in order to answer.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Approval {
    /// What is asked.
    #[serde(flatten)]
    pub waiting: Waiting,
    /// The other paths, the diff, or the request's headers and body, line by line and whole.
    pub details: Vec<String>,
}

/// The approvals. Clones share them.
#[derive(Clone)]
pub struct Inbox {
    database: Database,
    timeout: Duration,
    notifier: Arc<Notifier>,
    answers: watch::Sender<()>,
}

/// An approval as the session that asked knows it.
pub(crate) struct Asked {
    pub(crate) id: String,
    digest: String,
    reason: String,
    pub(crate) can_be_redone: bool,
    pub(crate) has_used_store: bool,
    pub(crate) was_private: bool,
}

impl Asked {
    fn read(row: &Row) -> Result<Self, Failure> {
        Ok(Self {
            id: row.get("id")?,
            digest: row.get("digest")?,
            reason: json::<Waiting>(row, "summary")?.reason,
            can_be_redone: row.get("can_be_redone")?,
            has_used_store: row.get("has_used_store")?,
            was_private: row.get("was_private")?,
        })
    }
}

/// An answer as it is stored.
type Stored = Result<Scope, String>;

impl Inbox {
    pub(crate) fn new(database: Database, timeout: Duration, notifier: Arc<Notifier>) -> Self {
        Self { database, timeout, notifier, answers: watch::Sender::new(()) }
    }

    /// Those that wait, the oldest first.
    pub fn waiting(&self) -> Result<Vec<Waiting>, StoreError> {
        let query =
            "SELECT summary FROM approvals WHERE NOT is_closed AND answer IS NULL AND expires > ? ORDER BY expires";
        self.database.with(|connection| rows(connection, query, [now()], |row| json(row, "summary")))
    }

    /// One that waits. The error says what became of one that does not.
    pub fn get(&self, id: &str) -> Result<Approval, Error> {
        let read = |row: &Row| {
            let gone = |how: &str| Err(Error::Conflict(format!("this approval {how}")));
            Ok(match json::<Option<Stored>>(row, "answer")? {
                Some(Ok(_)) => gone("has already been allowed"),
                Some(Err(_)) => gone("has already been denied"),
                None if row.get::<_, i64>("expires")? <= now() => gone("has expired, which counts as a no"),
                None if row.get("is_closed")? => gone("was withdrawn"),
                None => Ok(Approval { waiting: json(row, "summary")?, details: json(row, "details")? }),
            })
        };
        let found = self
            .database
            .with(|connection| rows(connection, "SELECT * FROM approvals WHERE id = ?", [id], read))?
            .pop();
        found.unwrap_or_else(|| Err(Error::Missing(format!("there is no approval `{id}`"))))
    }

    /// Answers one, unless another answer came first.
    pub fn answer(&self, id: &str, answer: Answer) -> Result<(), Error> {
        let scopes = self.get(id)?.waiting.scopes;
        let stored: Stored = match answer {
            Answer::Allow(scope) if scopes.contains(&scope) => Ok(scope),
            Answer::Allow(_) => {
                return Err(Error::Usage("that scope is not among this approval's `scopes`".to_owned()));
            }
            Answer::Deny(why) => Err(why),
        };
        let update =
            "UPDATE approvals SET answer = ? WHERE id = ? AND answer IS NULL AND NOT is_closed AND expires > ?";
        let changed = self.database.durably(|connection| {
            Ok(connection.execute(update, params![serde_json::to_string(&stored)?, id, now()])?)
        })?;
        self.answers.send_replace(());
        if changed == 1 { Ok(()) } else { self.get(id).map(drop) }
    }

    /// A session's one approval whose answer no call has taken.
    pub(crate) fn open_of(&self, session: &str) -> Result<Option<Asked>, StoreError> {
        let query = "SELECT * FROM approvals WHERE session = ? AND NOT is_closed";
        Ok(self.database.with(|connection| rows(connection, query, [session], Asked::read))?.pop())
    }

    /// The yeses that a session's calls have taken, to questions that were asked at `time` or later.
    pub(crate) fn yeses_since(&self, session: &str, time: &str) -> Result<Vec<(Effect, Asked, Answer)>, StoreError> {
        let query = "SELECT * FROM approvals WHERE session = ? AND is_closed AND summary ->> 'asked' >= ?";
        let read = |row: &Row| {
            let (effect, asked) = (json::<Waiting>(row, "summary")?.effect, Asked::read(row)?);
            let scope = json::<Option<Stored>>(row, "answer")?.and_then(Result::ok);
            Ok(scope.map(|scope| (effect, asked, Answer::Allow(scope))))
        };
        let found = self.database.with(|connection| rows(connection, query, [session, time], read))?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Notes that the call which asked will not be made again.
    pub(crate) fn mark_cut_off(&self, id: &str) -> Result<(), StoreError> {
        let update = "UPDATE approvals SET summary = json_set(summary, '$.is_cut_off', json('true')) WHERE id = ?";
        self.database.with(|connection| Ok(connection.execute(update, [id]).map(drop)?))
    }

    /// An approval's answer, if it has been given one.
    fn answer_to(&self, id: &str) -> Result<Option<Answer>, StoreError> {
        let (query, read) =
            ("SELECT answer FROM approvals WHERE id = ?", |row: &Row| json::<Option<Stored>>(row, "answer"));
        let found = self.database.with(|connection| rows(connection, query, [id], read))?.pop().flatten();
        Ok(found.map(|answer| answer.map_or_else(Answer::Deny, Answer::Allow)))
    }

    fn add(&self, Approval { waiting, details }: &Approval, open: &Asked, expires: i64) -> Result<(), StoreError> {
        self.close(&waiting.session)?;
        self.database.durably(|connection| {
            connection.execute("DELETE FROM approvals WHERE is_closed AND expires < ?", [now() - REMEMBERED_MILLIS])?;
            let (summary, details) = (serde_json::to_string(waiting)?, serde_json::to_string(details)?);
            let values = params![
                open.id,
                waiting.session,
                open.digest,
                open.can_be_redone,
                open.was_private,
                expires,
                summary,
                details,
                open.has_used_store
            ];
            Ok(connection.execute("INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, NULL, 0, ?, ?, ?)", values)?)
        })?;
        self.notifier.send(Notice::ApprovalWaiting);
        Ok(())
    }

    /// Waits for an approval's answer, or for its time to run out.
    pub(crate) async fn answered(&self, id: &str) -> Result<Answer, StoreError> {
        let mut answers = self.answers.subscribe();
        loop {
            let (answer, left) = self.database.with(|connection| {
                let read =
                    |row: &Row| Ok((json::<Option<Stored>>(row, "answer")?, row.get::<_, i64>("expires")? - now()));
                Ok(rows(connection, "SELECT answer, expires FROM approvals WHERE id = ?", [id], read)?
                    .pop()
                    .unwrap_or_default())
            })?;
            match (answer, u64::try_from(left)) {
                (Some(answer), _) => return Ok(answer.map_or_else(Answer::Deny, Answer::Allow)),
                // A timer stands still while the machine sleeps.
                (None, Ok(left @ 1..)) => {
                    drop(tokio::time::timeout(Duration::from_millis(left.min(60_000)), answers.changed()).await)
                }
                (None, _) => return Ok(Answer::Deny("nobody answered in time, so it expired".to_owned())),
            }
        }
    }

    /// Ends a session's open approval, if it has one. No answer is used twice.
    pub(crate) fn close(&self, session: &str) -> Result<(), StoreError> {
        let update = "UPDATE approvals SET is_closed = 1, details = NULL WHERE session = ? AND NOT is_closed";
        self.database.durably(|connection| Ok(connection.execute(update, [session]).map(drop)?))
    }
}
