//! The questions that wait for a person, and their answers.

use rusqlite::{Params, Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_agent::Failure;
use skillcell_broker::Answer;
use skillcell_policy::{Effect, Scope};

use super::tables::{Tables, json, now, to_json};

/// How long a late answer is told what became of its approval.
const REMEMBERED_MILLIS: i64 = 7 * 24 * 3600 * 1000;

/// All but the draft, which may be large.
const COLUMNS: &str =
    "summary, details, digest, can_be_redone, has_used_store, was_private, expires, answer, is_closed";

/// An effect that waits for a yes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Waiting {
    /// What it is answered by.
    pub id: String,
    /// The session that asks.
    pub session: String,
    /// The first line of the task that it belongs to.
    #[serde(default)]
    pub task: String,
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
    /// Whether it would write a document or an image that can be previewed.
    #[serde(default)]
    pub has_preview: bool,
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

/// An approval as it is stored.
pub(crate) struct Asked {
    pub(crate) approval: Approval,
    /// A digest of all that was shown. An answer holds for nothing else.
    pub(crate) digest: String,
    pub(crate) can_be_redone: bool,
    pub(crate) has_used_store: bool,
    /// Whether the session had read anything private when it asked.
    pub(crate) was_private: bool,
    pub(crate) expires: i64,
    pub(crate) answer: Option<Answer>,
    /// Whether a call has taken the answer, or no longer wants one.
    pub(crate) is_closed: bool,
}

fn select(tables: &Tables, condition: &str, values: impl Params) -> Result<Vec<Asked>, Failure> {
    tables.rows(&format!("SELECT {COLUMNS} FROM approvals WHERE {condition}"), values, |row: &Row| {
        let details = json::<Option<_>>(row, "details")?.unwrap_or_default();
        Ok(Asked {
            approval: Approval { waiting: json(row, "summary")?, details },
            digest: row.get("digest")?,
            can_be_redone: row.get("can_be_redone")?,
            has_used_store: row.get("has_used_store")?,
            was_private: row.get("was_private")?,
            expires: row.get("expires")?,
            answer: json::<Option<Result<_, _>>>(row, "answer")?.map(|it| it.map_or_else(Answer::Deny, Answer::Allow)),
            is_closed: row.get("is_closed")?,
        })
    })
}

pub(crate) fn get(tables: &Tables, id: &str) -> Result<Option<Asked>, Failure> {
    Ok(select(tables, "id = ?", [id])?.pop())
}

/// The approvals that wait, the oldest first.
pub(crate) fn waiting(tables: &Tables) -> Result<Vec<Waiting>, Failure> {
    let query = "SELECT summary FROM approvals WHERE NOT is_closed AND answer IS NULL AND expires > ? ORDER BY expires";
    tables.rows(query, [now()], |row| json(row, "summary"))
}

/// A session's one approval whose answer no call has taken.
pub(crate) fn open_of(tables: &Tables, session: &str) -> Result<Option<Asked>, Failure> {
    Ok(select(tables, "session = ? AND NOT is_closed", [session])?.pop())
}

/// The yeses that a session's calls have taken, to questions that were asked at `time` or later.
pub(crate) fn yeses_since(tables: &Tables, session: &str, time: &str) -> Result<Vec<Asked>, Failure> {
    let taken = select(tables, "session = ? AND is_closed AND summary ->> 'asked' >= ?", [session, time])?;
    Ok(taken.into_iter().filter(|asked| matches!(asked.answer, Some(Answer::Allow(_)))).collect())
}

/// Whether a session has an approval that waits.
pub(crate) fn is_waiting(tables: &Tables, session: &str) -> Result<bool, Failure> {
    Ok(waiting(tables)?.iter().any(|approval| approval.session == session))
}

/// The content of the file that an open approval would write, if that was kept.
pub(crate) fn draft(tables: &Tables, id: &str) -> Result<Option<Vec<u8>>, Failure> {
    Ok(tables.rows("SELECT draft FROM approvals WHERE id = ?", [id], |row| Ok(row.get(0)?))?.pop().flatten())
}

/// Adds a session's one open approval.
pub(crate) fn add(tables: &Tables, asked: &Asked, draft: Option<&[u8]>) -> Result<(), Failure> {
    let Asked { approval: Approval { waiting, details }, digest, can_be_redone, was_private, expires, .. } = asked;
    close(tables, &waiting.session)?;
    tables.run("DELETE FROM approvals WHERE is_closed AND expires < ?", [now() - REMEMBERED_MILLIS])?;
    let (Waiting { id, session, .. }, summary, details) = (waiting, to_json(waiting)?, to_json(details)?);
    let row = params![
        id,
        session,
        digest,
        can_be_redone,
        was_private,
        expires,
        summary,
        details,
        asked.has_used_store,
        draft
    ];
    tables.run("INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, NULL, 0, ?, ?, ?, ?)", row)
}

/// Stores a yes with its scope, or a no with its reason. Returns false if the approval no longer waits.
pub(crate) fn answer(tables: &Tables, id: &str, answer: &Result<Scope, String>) -> Result<bool, Failure> {
    let update = "UPDATE approvals SET answer = ? WHERE id = ? AND answer IS NULL AND NOT is_closed AND expires > ?";
    tables.changes(update, (to_json(answer)?, id, now()))
}

/// Notes that the call which asked will not be made again.
pub(crate) fn mark_cut_off(tables: &Tables, id: &str) -> Result<(), Failure> {
    tables.run("UPDATE approvals SET summary = json_set(summary, '$.is_cut_off', json('true')) WHERE id = ?", [id])
}

/// Ends a session's open approval, if it has one. No answer is used twice.
pub(crate) fn close(tables: &Tables, session: &str) -> Result<(), Failure> {
    tables.run(
        "UPDATE approvals SET is_closed = 1, details = NULL, draft = NULL WHERE session = ? AND NOT is_closed",
        [session],
    )
}
