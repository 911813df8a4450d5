//! What a worker has yet to be told.

use rusqlite::params;
use skillcell_agent::Failure;

use super::Address;
use super::tables::{Tables, json, to_json};

/// Adds mail, which wakes an idle ticket. What the worker then has to say goes to `reply_to`.
pub(crate) fn send(
    tables: &Tables,
    ticket: i64,
    text: &str,
    reply_to: Option<&Address>,
    is_request: bool,
) -> Result<(), Failure> {
    let insert = "INSERT INTO mail (ticket, text, reply_to, is_request) VALUES (?, ?, ?, ?)";
    tables.run(insert, params![ticket, text, to_json(&reply_to)?, is_request])?;
    tables.run("UPDATE tickets SET state = 'queued' WHERE id = ? AND state = 'idle'", [ticket])
}

/// Adds mail from Skillcell itself, which leaves the worker answering whom it would have answered.
pub(crate) fn add_note(tables: &Tables, ticket: i64, text: &str) -> Result<(), Failure> {
    let insert = "INSERT INTO mail (ticket, text, is_request, reply_to) SELECT id, ?2, 0,
        ifnull((SELECT reply_to FROM mail WHERE ticket = ?1 ORDER BY id DESC LIMIT 1), reply_to) FROM tickets WHERE id = ?1";
    tables.run(insert, params![ticket, text])
}

/// The number and the text of each of a ticket's mails, the oldest first.
pub(crate) fn waiting(tables: &Tables, ticket: i64) -> Result<Vec<(i64, String)>, Failure> {
    tables.rows("SELECT id, text FROM mail WHERE ticket = ? ORDER BY id", [ticket], |row| Ok(row.try_into()?))
}

/// Notes that the session's log has the mail with the number `id`.
pub(crate) fn delivered(tables: &Tables, ticket: i64, id: i64) -> Result<(), Failure> {
    tables.run(
        "UPDATE tickets SET reply_to = mail.reply_to, askers = iif(is_request, json_insert(askers, '$[#]', json(mail.reply_to)), askers)
        FROM mail WHERE mail.id = ? AND ticket = ? AND tickets.id = ticket",
        params![id, ticket],
    )?;
    tables.run("DELETE FROM mail WHERE id = ? AND ticket = ?", params![id, ticket])
}

/// Where the requests in a ticket's mail came from. They count as answered from now on.
pub(crate) fn take_askers(tables: &Tables, ticket: i64) -> Result<Vec<Address>, Failure> {
    let update = "UPDATE mail SET is_request = 0 WHERE ticket = ? AND is_request RETURNING reply_to";
    tables.rows(update, [ticket], |row| json(row, "reply_to"))
}
