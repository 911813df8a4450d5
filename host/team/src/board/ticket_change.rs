//! The changes that a worker makes to its ticket.

use rusqlite::params;
use skillcell_agent::{Ending, Failure};

use super::tables::{Tables, to_json};
use super::tickets::Base;

/// One change to a ticket.
#[derive(Clone, Copy)]
pub(crate) enum TicketChange<'a> {
    /// A worker takes the ticket, if it is queued.
    Begin,
    /// The worker leaves it. It is queued again if it has mail.
    Rest,
    /// The worker leaves it, whatever mail it has.
    GiveUp,
    /// It is closed, if it is idle, has nothing to post, and still has this pull request.
    Close(Option<&'a str>),
    /// It uses up one of its hand-backs, if it has one left.
    HandBack,
    /// Its last task is settled, with this note.
    Settle(&'a str),
    AddTokens(i64),
    /// For a pool's ticket, whether an approval waits on its machine.
    Asking(bool),
    Base(&'a Base),
    Ending(Option<&'a Ending>),
    Followed(i64),
    Machine(&'a str),
    Note(&'a str),
    Pull(&'a str),
    Report(Option<&'a str>),
}

impl TicketChange<'_> {
    /// Makes the change to the ticket `id`, and returns whether its condition held.
    pub(crate) fn apply(self, tables: &Tables, id: i64) -> Result<bool, Failure> {
        let (set, condition, values): (_, _, &[&dyn rusqlite::ToSql]) = match &self {
            Self::Begin => ("state = 'working'", "state = 'queued'", params![id]),
            Self::Rest => (
                "state = CASE WHEN EXISTS (SELECT 1 FROM mail WHERE ticket = ?1) THEN 'queued' ELSE 'idle' END",
                "state = 'working'",
                params![id],
            ),
            Self::GiveUp => ("state = 'idle'", "state = 'working'", params![id]),
            Self::Close(pull) => (
                "state = 'closed'",
                "state = 'idle' AND pull IS ?2 AND NOT EXISTS (SELECT 1 FROM outbox WHERE ticket = ?1)",
                params![id, *pull],
            ),
            Self::HandBack => ("hand_backs_left = hand_backs_left - 1", "hand_backs_left > 0", params![id]),
            Self::Settle(note) => {
                ("ending = NULL, report = NULL, askers = '[]', note = ?2", "TRUE", params![id, *note])
            }
            Self::AddTokens(tokens) => ("tokens = tokens + ?2", "TRUE", params![id, *tokens]),
            Self::Asking(is_asking) => ("is_asking = ?2", "is_asking != ?2", params![id, *is_asking]),
            Self::Base(base) => ("base = ?2", "TRUE", params![id, to_json(base)?]),
            Self::Ending(ending) => ("ending = ?2", "TRUE", params![id, to_json(ending)?]),
            Self::Followed(number) => ("followed = ?2", "TRUE", params![id, *number]),
            Self::Machine(machine) => ("machine = ?2", "TRUE", params![id, *machine]),
            Self::Note(note) => ("note = ?2", "TRUE", params![id, *note]),
            Self::Pull(url) => ("pull = ?2", "TRUE", params![id, *url]),
            Self::Report(text) => ("report = ?2", "TRUE", params![id, *text]),
        };
        tables.changes(&format!("UPDATE tickets SET {set} WHERE id = ?1 AND {condition}"), values)
    }
}
