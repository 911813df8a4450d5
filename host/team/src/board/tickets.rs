//! Tickets, and the threads that they subscribe to.

use std::path::PathBuf;

use rusqlite::{Params, Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_agent::{Bounds, Ending, Failure, StoreError};
use skillcell_policy::Mandate;

use super::tables::{Tables, json, now, time, to_json};
use super::{Address, Board, SCHEDULE, TicketChange, approvals};
use crate::pool::SESSION_PREFIX;
use crate::{Error, Result};

/// How a ticket's note starts if its last task finished, or if the schedule's next run took its place.
pub(crate) const FINISHED: &str = "finished";
pub(crate) const SUPERSEDED: &str = "superseded";
pub(crate) const TASK_STOPPED: &str = "its task was stopped";

/// One piece of work, with its own session and folder.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ticket {
    /// Counted from 1.
    pub id: i64,
    /// Its session, which is there once work has begun.
    pub session: String,
    /// What it is about.
    pub title: String,
    /// Where it stands.
    pub state: TicketState,
    /// The same in a person's words: `state`, or else `needs approval`, or for a schedule's run that has ended,
    /// `finished`, `failed` or `superseded`.
    pub status: String,
    /// The rule that it was opened under. Null for a request or a schedule.
    pub rule: Option<String>,
    /// Where it came from.
    pub source: String,
    /// The conversation that it came from.
    pub thread: String,
    /// What it may do.
    pub mandate: Mandate,
    /// The tokens that it may use in all.
    pub max_tokens: i64,
    /// Those that it has used.
    pub tokens: i64,
    /// The only folder that it can see.
    pub folder: PathBuf,
    /// Its own, if it works on a repository.
    pub branch: Option<String>,
    /// The URL of its pull request.
    pub pull: Option<String>,
    /// When it was opened, in RFC 3339.
    pub opened: String,
    /// How its last task ended, or what holds it up.
    pub note: Option<String>,
    /// For a pool's ticket, the id of the machine that worked on it last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    #[serde(skip)]
    pub(crate) work: Work,
}

/// The fields that only a ticket's worker needs. `tables.sql` explains each.
#[derive(Clone, Debug)]
pub(crate) struct Work {
    pub(crate) repository: Option<Repository>,
    pub(crate) base: Option<Base>,
    pub(crate) hand_backs_left: u8,
    pub(crate) followed: i64,
    pub(crate) reply_to: Option<Address>,
    pub(crate) askers: Vec<Address>,
    pub(crate) report: Option<String>,
    pub(crate) ending: Option<Ending>,
    /// Whether it is a pool's ticket that this machine's config has no terms for.
    pub(crate) is_foreign: bool,
    /// Whether it is a pool's ticket whose worker waits for an approval, on whichever machine.
    pub(crate) is_asking: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Repository {
    pub(crate) source: String,
    /// As `owner/name`.
    pub(crate) name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Base {
    pub(crate) branch: String,
    pub(crate) commit: String,
}

/// Where a ticket stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TicketState {
    /// It waits for a worker.
    Queued,
    /// Its worker is at it, or waits for an approval.
    Working,
    /// It has done what it could, and listens to its threads.
    Idle,
    /// Someone ended it.
    Stopped,
    /// Its pull request or its issue was closed.
    Closed,
}

pub(crate) struct NewTicket<'a> {
    pub(crate) title: &'a str,
    pub(crate) address: &'a Address,
    pub(crate) rule: Option<&'a str>,
    pub(crate) mandate: Mandate,
    pub(crate) max_tokens: i64,
    pub(crate) folder: Folder,
    pub(crate) repository: Option<Repository>,
    pub(crate) hand_backs: u8,
}

pub(crate) enum Folder {
    This(PathBuf),
    /// A new one in this.
    Within(PathBuf),
}

impl Ticket {
    /// Whether it still takes messages.
    pub(crate) fn is_open(&self) -> bool {
        !matches!(self.state, TicketState::Stopped | TicketState::Closed)
    }

    /// The thread of its own pull request.
    pub(crate) fn pull_thread(&self) -> Option<String> {
        Some(format!("{}#{}", self.work.repository.as_ref()?.name, self.pull.as_ref()?.rsplit('/').next()?))
    }

    pub(crate) fn has_pull_at(&self, thread: &str) -> bool {
        self.pull_thread().is_some_and(|own| own == thread)
    }

    pub(crate) fn name(&self) -> String {
        format!("ticket {}", self.id)
    }

    pub(crate) fn bounds(&self) -> Bounds {
        // A shared store could carry one thread's words to another thread's worker.
        Bounds { has_own_stores: self.source != SCHEDULE, mandate: self.mandate.clone() }
    }

    pub(crate) fn address(&self) -> Address {
        Address { source: self.source.clone(), thread: self.thread.clone() }
    }
}

impl Board {
    /// The newest tickets, the newest first.
    pub fn tickets(&self, limit: usize) -> Result<Vec<Ticket>, StoreError> {
        self.with(|tables| {
            let mut tickets = select(tables, "ORDER BY id DESC LIMIT ?", [i64::try_from(limit)?])?;
            let asking: Vec<_> = approvals::waiting(tables)?.into_iter().map(|approval| approval.session).collect();
            for ticket in tickets
                .iter_mut()
                .filter(|ticket| ticket.work.is_asking || (ticket.is_open() && asking.contains(&ticket.session)))
            {
                ticket.status = "needs approval".to_owned();
            }
            let is_untaken = |ticket: &Ticket| ticket.source == SCHEDULE && ticket.state == TicketState::Queued;
            for Ticket { note, folder, mandate, .. } in
                tickets.iter_mut().filter(|it| tables.is_pooled && is_untaken(it))
            {
                let (folder, mode) = (folder.display(), mandate.mode);
                *note =
                    Some(format!("it waits for a machine that has {folder} in `pool_workspaces` and allows `{mode}`"));
            }
            Ok(tickets)
        })
    }

    /// Stops a ticket for good. Its worker notices within a second, and its folder stays.
    pub fn stop(&self, id: i64) -> Result<()> {
        let was_open = self.durably(|tables| stop(tables, id, "stopped by the user"))?;
        was_open
            .then_some(())
            .ok_or_else(|| Error::Missing(format!("there is no open ticket {id}; `skillcell tickets` lists them")))
    }

    pub(crate) fn ticket(&self, id: i64) -> Result<Ticket, StoreError> {
        self.with(|tables| get(tables, id))
    }

    /// Makes one change to a ticket, and returns whether its condition held.
    pub(crate) fn change(&self, id: i64, change: TicketChange) -> Result<bool, StoreError> {
        self.with(|tables| change.apply(tables, id))
    }

    /// The bounds of a session, if it is a ticket's. The ticket has them before its session begins.
    pub fn bounds_of(&self, session: &str) -> Result<Option<Bounds>, StoreError> {
        Ok(self.with(|tables| of_session(tables, session))?.map(|ticket| ticket.bounds()))
    }
}

fn select(tables: &Tables, rest: &str, values: impl Params) -> Result<Vec<Ticket>, Failure> {
    tables.rows(&format!("SELECT * FROM tickets {rest}"), values, |row| read(tables, row))
}

pub(crate) fn get(tables: &Tables, id: i64) -> Result<Ticket, Failure> {
    Ok(select(tables, "WHERE id = ?", [id])?.pop().ok_or("a ticket is missing")?)
}

/// The ticket whose session this is.
pub(crate) fn of_session(tables: &Tables, session: &str) -> Result<Option<Ticket>, Failure> {
    Ok(select(tables, "WHERE session = ?", [session])?.pop())
}

/// The tickets that wait for a worker or have one, the oldest first.
pub(crate) fn active(tables: &Tables) -> Result<Vec<Ticket>, Failure> {
    select(tables, "WHERE state IN ('queued', 'working') ORDER BY id", [])
}

/// A source's newest open tickets under one rule, or under none.
pub(crate) fn open_under(tables: &Tables, source: &str, rule: Option<&str>) -> Result<Vec<Ticket>, Failure> {
    let rest = "WHERE source = ? AND rule IS ? AND state NOT IN ('stopped', 'closed') ORDER BY id DESC LIMIT 100";
    select(tables, rest, (source, rule))
}

fn read(tables: &Tables, row: &Row) -> Result<Ticket, Failure> {
    let (session, repository): (String, Option<_>) = (row.get("session")?, json(row, "repository")?);
    let ticket = Ticket {
        id: row.get("id")?,
        title: row.get("title")?,
        state: serde_json::from_value(row.get::<_, String>("state")?.into())?,
        status: status(row.get("state")?, &row.get::<_, String>("source")?, row.get("note")?),
        rule: row.get("rule")?,
        source: row.get("source")?,
        thread: row.get("thread")?,
        mandate: json(row, "mandate")?,
        max_tokens: row.get("max_tokens")?,
        tokens: row.get("tokens")?,
        folder: row.get::<_, String>("folder")?.into(),
        branch: repository.as_ref().map(|_| format!("skillcell-{session}")),
        pull: row.get("pull")?,
        opened: time(row.get("opened")?),
        note: row.get("note")?,
        work: Work {
            base: json(row, "base")?,
            hand_backs_left: row.get("hand_backs_left")?,
            followed: row.get("followed")?,
            reply_to: json(row, "reply_to")?,
            askers: json(row, "askers")?,
            report: row.get("report")?,
            ending: json(row, "ending")?,
            is_foreign: false,
            is_asking: row.get::<_, bool>("is_asking")? && row.get::<_, String>("state")? == "working",
            repository,
        },
        machine: row.get("machine")?,
        session,
    };
    Ok(match tables.terms {
        Some(terms) => terms.localise(ticket),
        None => ticket,
    })
}

/// A schedule's run has no thread to listen to, so to call it idle would hide that it has ended.
fn status(state: String, source: &str, note: Option<String>) -> String {
    let note = note.unwrap_or_default();
    match &*state {
        _ if source != SCHEDULE => state,
        "idle" | "stopped" if note.starts_with(FINISHED) => FINISHED.to_owned(),
        "stopped" if note.starts_with(SUPERSEDED) => SUPERSEDED.to_owned(),
        "idle" if note == TASK_STOPPED => "stopped".to_owned(),
        "idle" => "failed".to_owned(),
        _ => state,
    }
}

/// Opens a ticket that subscribes to its thread, and returns its id.
pub(crate) fn open(tables: &Tables, new: NewTicket) -> Result<i64, Failure> {
    let NewTicket { title, address, rule, mandate, max_tokens, folder, repository, hand_backs } = new;
    let session = format!("{}{}", if tables.is_pooled { SESSION_PREFIX } else { "" }, skillcell_ambient::new_id());
    let folder = match folder {
        Folder::This(folder) => folder,
        Folder::Within(parent) => parent.join(&session),
    };
    let title =
        format!("{:.100}", title.split(char::is_control).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "));
    let (id,) = tables.row(
        "INSERT INTO tickets (session, title, opened, source, thread, rule, mandate, max_tokens, folder, repository, hand_backs_left)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        params![session, title, now(), address.source, address.thread, rule, to_json(&mandate)?, max_tokens, folder.to_string_lossy(), to_json(&repository)?, hand_backs],
    )?;
    subscribe(tables, id, address).map(|()| id)
}

/// Returns whether it was open. An idle ticket keeps its note, which is its result.
pub(crate) fn stop(tables: &Tables, id: i64, note: &str) -> Result<bool, Failure> {
    let update = "UPDATE tickets SET state = 'stopped', note = coalesce(iif(state = 'idle', note, NULL), ?)
        WHERE id = ? AND state NOT IN ('stopped', 'closed')";
    let was_open = tables.changes(update, params![note, id])?;
    tables.run(
        "UPDATE approvals SET is_closed = 1, details = NULL, draft = NULL
        WHERE session = (SELECT session FROM tickets WHERE id = ?)",
        [id],
    )?;
    tables.run("DELETE FROM mail WHERE ticket = ?", [id])?;
    tables.run("DELETE FROM outbox WHERE ticket = ?", [id])?;
    Ok(was_open)
}

pub(crate) fn subscribe(tables: &Tables, id: i64, Address { source, thread }: &Address) -> Result<(), Failure> {
    tables.run("INSERT OR IGNORE INTO subscriptions VALUES (?, ?, ?)", params![source, thread, id])
}

/// The open tickets that subscribe to a thread.
pub(crate) fn subscribers(tables: &Tables, Address { source, thread }: &Address) -> Result<Vec<Ticket>, Failure> {
    let rest = "WHERE state NOT IN ('stopped', 'closed') AND id IN (SELECT ticket FROM subscriptions WHERE source = ? AND thread = ?)";
    select(tables, rest, [source, thread])
}

/// Each of a source's threads to which an open ticket subscribes, with that ticket.
pub(crate) fn subscriptions(tables: &Tables, source: &str) -> Result<Vec<(String, Ticket)>, Failure> {
    let query = "SELECT tickets.*, subscriptions.thread AS subscribed FROM subscriptions JOIN tickets ON ticket = id
        WHERE subscriptions.source = ? AND state NOT IN ('stopped', 'closed') ORDER BY id DESC";
    tables.rows(query, [source], |row| Ok((row.get("subscribed")?, read(tables, row)?)))
}
