//! What is to be posted: comments, and each ticket's one pull request.

use rusqlite::params;
use skillcell_agent::Failure;

use super::Address;
use super::tables::{Tables, json, now, to_json};

/// In a comment's text, it stands for the URL of the ticket's pull request, which is not known when that is queued.
pub(crate) const PULL_URL: &str = "\u{fffc}";
/// The services' own limits are from 40,000 up.
const MAX_TEXT_CHARS: usize = 30_000;

#[derive(Clone, Debug)]
pub(crate) struct Post {
    pub(crate) id: i64,
    pub(crate) ticket: Option<i64>,
    /// None for the pull request.
    pub(crate) address: Option<Address>,
    pub(crate) text: String,
    /// What it is known again by.
    pub(crate) marker: String,
    pub(crate) queued: i64,
    pub(crate) attempts: u32,
}

pub(crate) fn add(tables: &Tables, ticket: Option<i64>, address: Option<&Address>, text: &str) -> Result<(), Failure> {
    let values =
        params![ticket, to_json(&address)?, format!("{text:.MAX_TEXT_CHARS$}"), skillcell_ambient::new_id(), now()];
    tables.run("INSERT INTO outbox (ticket, address, text, marker, queued) VALUES (?, ?, ?, ?, ?)", values)
}

/// The posts that may be tried now. Each waits for its ticket's earlier ones in its thread, and for its pull request.
pub(crate) fn due(tables: &Tables) -> Result<Vec<Post>, Failure> {
    let query = "SELECT * FROM outbox WHERE not_before <= ? AND NOT EXISTS (SELECT 1 FROM outbox AS earlier
        WHERE earlier.id < outbox.id AND earlier.ticket = outbox.ticket AND ifnull(earlier.address = outbox.address, earlier.address IS NULL))";
    tables.rows(query, [now()], |row| {
        Ok(Post {
            id: row.get("id")?,
            ticket: row.get("ticket")?,
            address: json(row, "address")?,
            text: row.get("text")?,
            marker: row.get("marker")?,
            queued: row.get("queued")?,
            attempts: row.get("attempts")?,
        })
    })
}

/// Notes an attempt, and that the next must wait. Returns whether the post is still wanted.
pub(crate) fn attempt(tables: &Tables, post: &Post, wait_millis: i64) -> Result<bool, Failure> {
    let update = "UPDATE outbox SET attempts = ?, not_before = ? WHERE id = ? AND marker = ?";
    tables.changes(update, params![post.attempts + 1, now() + wait_millis, post.id, post.marker])
}

pub(crate) fn remove(tables: &Tables, post: &Post) -> Result<(), Failure> {
    tables.run("DELETE FROM outbox WHERE id = ? AND marker = ?", params![post.id, post.marker])
}

pub(crate) fn has_pull_request(tables: &Tables, ticket: i64) -> Result<bool, Failure> {
    tables
        .row("SELECT count(*) > 0 FROM outbox WHERE ticket = ? AND address IS NULL", [ticket])
        .map(|(is_there,)| is_there)
}

/// Whether a pull request may exist to which its ticket does not subscribe yet.
pub(crate) fn is_pull_request_in_doubt(tables: &Tables) -> Result<bool, Failure> {
    tables
        .row("SELECT count(*) > 0 FROM outbox WHERE address IS NULL AND attempts BETWEEN 1 AND 3", [])
        .map(|(is_there,)| is_there)
}
