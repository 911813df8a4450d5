//! The events that the sources gave, and what became of each.

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_agent::{Failure, StoreError};

use super::tables::{Tables, json, now, time, to_json};
use super::{Address, Board};

const MAX_TEXT_CHARS: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Issue,
    Comment,
    Review,
    /// One that failed.
    Check,
    #[default]
    Message,
    /// What a worker found to be out of its scope.
    HandBack,
    Schedule,
}

/// What someone said or did, in the same shape for every source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Message {
    /// The same for the same event, however it arrives.
    pub(crate) key: String,
    pub(crate) thread: String,
    pub(crate) sender: String,
    pub(crate) kind: Kind,
    pub(crate) text: String,
    pub(crate) labels: Vec<String>,
    pub(crate) addresses_agent: bool,
    /// Whether it comes from the agent's own account.
    pub(crate) is_own: bool,
}

/// What admission made of an event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Standing {
    Ignored,
    /// A listed sender addressed the agent.
    Request,
    /// A rule matches it.
    Rule,
    /// It can reach a ticket, and open none.
    FollowUp,
}

#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub(crate) id: i64,
    pub(crate) address: Address,
    pub(crate) message: Message,
    pub(crate) standing: Option<Standing>,
    pub(crate) rule: Option<String>,
}

/// An event, with what became of it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Heard {
    /// Counted from 1.
    pub id: i64,
    /// When it was stored, in RFC 3339.
    pub time: String,
    /// Its source's name in the config, or `schedule`.
    pub source: String,
    /// The conversation that it is part of.
    pub thread: String,
    /// Who sent it.
    pub sender: String,
    /// `issue`, `comment`, `review`, `check`, `message`, `hand_back` or `schedule`.
    pub kind: String,
    /// Its first 500 characters.
    pub text: String,
    /// Null until admission has seen it.
    pub admitted: Option<bool>,
    /// Why it was admitted or ignored.
    pub why: Option<String>,
    /// What was then done.
    pub decision: Option<String>,
}

impl Board {
    /// The newest events, the newest first.
    pub fn events(&self, limit: usize) -> Result<Vec<Heard>, StoreError> {
        let read = |row: &Row| {
            let Stored { id, address: Address { source, thread }, message, standing, .. } = stored(row)?;
            Ok(Heard {
                time: time(row.get("time")?),
                kind: serde_json::to_value(message.kind)?.as_str().unwrap_or_default().to_owned(),
                text: format!("{:.500}", message.text),
                sender: message.sender,
                admitted: standing.map(|standing| standing != Standing::Ignored),
                why: row.get("why")?,
                decision: row.get("decision")?,
                id,
                source,
                thread,
            })
        };
        self.with(|tables| tables.rows("SELECT * FROM events ORDER BY id DESC LIMIT ?", [i64::try_from(limit)?], read))
    }
}

fn stored(row: &Row) -> Result<Stored, Failure> {
    Ok(Stored {
        id: row.get("id")?,
        address: Address { source: row.get("source")?, thread: row.get("thread")? },
        message: json(row, "message")?,
        standing: serde_json::from_value(row.get::<_, Option<String>>("standing")?.into())?,
        rule: row.get("rule")?,
    })
}

/// Stores an event and returns its id, unless it is a duplicate. An ignored issue that has been labelled since goes
/// through admission again.
pub(crate) fn add(tables: &Tables, source: &str, message: &Message) -> Result<Option<i64>, Failure> {
    let mut text = format!("{:.MAX_TEXT_CHARS$}", message.text);
    if text.len() < message.text.len() {
        text += &format!("\n[cut after {MAX_TEXT_CHARS} of its {} characters]", message.text.chars().count());
    }
    let message = Message { text, ..message.clone() };
    let insert = "INSERT INTO events (source, key, thread, time, message) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET message = excluded.message, standing = NULL
        WHERE standing = 'ignored' AND message -> 'labels' != excluded.message -> 'labels' RETURNING id";
    Ok(tables
        .rows(insert, params![source, message.key, message.thread, now(), to_json(&message)?], |row| Ok(row.get(0)?))?
        .pop())
}

/// Those that admission has not seen, of one source or else of all, the oldest first.
pub(crate) fn new(tables: &Tables, source: Option<&str>) -> Result<Vec<Stored>, Failure> {
    tables.rows(
        "SELECT * FROM events WHERE standing IS NULL AND source = ifnull(?, source) ORDER BY id LIMIT 100",
        [source],
        stored,
    )
}

pub(crate) fn admit(
    tables: &Tables,
    id: i64,
    standing: Standing,
    rule: Option<&str>,
    why: &str,
) -> Result<(), Failure> {
    let standing = serde_json::to_value(standing)?;
    tables.run("UPDATE events SET standing = ?, rule = ?, why = ? WHERE id = ?", (standing.as_str(), rule, why, id))?;
    // A stranger does not get to fill the disk.
    let shorten = "UPDATE events SET message = json_set(message, '$.text', substr(message ->> 'text', 1, 500)) WHERE id = ? AND standing = 'ignored'";
    tables.run(shorten, [id])
}

/// The threads with events that wait for the router, the oldest first.
pub(crate) fn waiting_threads(tables: &Tables) -> Result<Vec<Address>, Failure> {
    let query = "SELECT source, thread FROM events WHERE standing != 'ignored' AND decision IS NULL GROUP BY 1, 2 ORDER BY min(id)";
    tables.rows(query, [], |row| Ok(Address { source: row.get(0)?, thread: row.get(1)? }))
}

/// One thread's events that wait for the router, the oldest first.
pub(crate) fn backlog(tables: &Tables, Address { source, thread }: &Address) -> Result<Vec<Stored>, Failure> {
    let query = "SELECT * FROM events WHERE source = ? AND thread = ? AND standing != 'ignored' AND decision IS NULL ORDER BY id LIMIT 50";
    tables.rows(query, [source, thread], stored)
}

/// One thread's last events that the router has had, the oldest first.
pub(crate) fn earlier(tables: &Tables, Address { source, thread }: &Address) -> Result<Vec<Message>, Failure> {
    let query = "SELECT * FROM (SELECT * FROM events WHERE source = ? AND thread = ? AND decision IS NOT NULL ORDER BY id DESC LIMIT 50) ORDER BY id";
    tables.rows(query, [source, thread], |row| json(row, "message"))
}

pub(crate) fn decide(tables: &Tables, id: i64, decision: &str) -> Result<(), Failure> {
    tables.run("UPDATE events SET decision = ? WHERE id = ?", params![decision, id])
}
