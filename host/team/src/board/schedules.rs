//! Tasks at set times. Each step is given the time, and reads no clock.

use std::path::PathBuf;

use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::Serialize;
use skillcell_agent::{Failure, StoreError};
use skillcell_policy::Mandate;

use super::tables::{Tables, json, to_json};
use super::tickets::{self, Folder, NewTicket};
use super::{Address, Board, Kind, Message, Standing, TicketState, approvals, events, mail};
use crate::{Error, Result};

/// The source of a schedule's events and tickets.
pub(crate) const SCHEDULE: &str = "schedule";

/// When a task runs.
#[derive(Clone, Debug)]
pub enum When {
    /// At each time that five cron fields give.
    Cron(String),
    /// Once, at a date and time, with or without an offset.
    At(String),
}

/// A schedule to add.
#[derive(Clone, Debug)]
pub struct NewSchedule {
    /// When it runs.
    pub when: When,
    /// An IANA name. The machine's own if there is none.
    pub zone: Option<String>,
    /// What to do.
    pub task: String,
    /// Absolute, with no links.
    pub workspace: PathBuf,
    /// What each run may do.
    pub mandate: Mandate,
}

/// A task at set times.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Schedule {
    /// What it is removed by.
    pub id: i64,
    /// Null if it runs once.
    pub cron: Option<String>,
    /// The time zone that its times are in.
    pub zone: String,
    /// What to do.
    pub task: String,
    /// The folder that it works in.
    pub workspace: PathBuf,
    /// What each run may do.
    pub mandate: Mandate,
    /// When it runs next, in RFC 3339 with its zone's offset. Null if never again.
    pub next: Option<String>,
    /// The ticket of its last run.
    pub last_ticket: Option<i64>,
}

impl Board {
    /// Adds a schedule whose first run is after `now`.
    pub fn add_schedule(
        &self,
        NewSchedule { when, zone, task, workspace, mandate }: NewSchedule,
        now: Timestamp,
    ) -> Result<Schedule> {
        if task.trim().is_empty() {
            return Err(Error::Invalid("the task is empty".to_owned()));
        }
        let (name, zone) = find_zone(zone.as_deref()).map_err(Error::Invalid)?;
        let (next, cron) = match when {
            When::Cron(cron) => (next_time(&cron, &zone, now), Some(cron.trim().to_owned())),
            When::At(text) => (one_time(text.trim(), &zone, now), None),
        };
        let next = next.map_err(Error::Invalid)?.as_millisecond();
        Ok(self.durably(|tables| {
            let insert = "INSERT INTO schedules (cron, zone, task, workspace, mandate, next) VALUES (?, ?, ?, ?, ?, ?) RETURNING *";
            let added = tables.rows(insert, params![cron, name, task, workspace.to_string_lossy(), to_json(&mandate)?, next], read)?.pop();
            Ok(added.ok_or("the schedule was not stored")?)
        })?)
    }

    /// All of them, the oldest first.
    pub fn schedules(&self) -> Result<Vec<Schedule>, StoreError> {
        self.with(|tables| tables.rows("SELECT * FROM schedules ORDER BY id", [], read))
    }

    /// Removes one. A run that has begun goes on.
    pub fn remove_schedule(&self, id: i64) -> Result<()> {
        let was_there = self.durably(|tables| tables.changes("DELETE FROM schedules WHERE id = ?", [id]))?;
        was_there
            .then_some(())
            .ok_or_else(|| Error::Missing(format!("there is no schedule {id}; `skillcell schedule list` shows them")))
    }

    /// Opens a ticket for each schedule that is due at `now`: one, however many of its times have passed.
    pub(crate) fn fire_schedules(&self, now: Timestamp, max_tokens: i64) -> Result<(), StoreError> {
        let due =
            |tables: &Tables| tables.rows("SELECT * FROM schedules WHERE next <= ?", [now.as_millisecond()], read);
        if self.with(due)?.is_empty() {
            return Ok(());
        }
        self.durably(|tables| due(tables)?.into_iter().try_for_each(|schedule| fire(tables, schedule, now, max_tokens)))
    }
}

fn fire(tables: &Tables, schedule: Schedule, now: Timestamp, max_tokens: i64) -> Result<(), Failure> {
    let Schedule { id, cron, zone, task, workspace, mandate, next: due, mut last_ticket } = schedule;
    let (address, due) = (Address { source: SCHEDULE.to_owned(), thread: id.to_string() }, due.unwrap_or_default());
    let message = Message {
        key: format!("{id} {due}"),
        thread: id.to_string(),
        sender: SCHEDULE.to_owned(),
        kind: Kind::Schedule,
        text: task.clone(),
        ..Message::default()
    };
    let last = last_ticket.map(|last| tickets::get(tables, last)).transpose()?;
    let last = last.filter(|last| matches!(last.state, TicketState::Queued | TicketState::Working));
    let is_asking = last
        .as_ref()
        .map_or(Ok(false), |last| approvals::is_waiting(tables, &last.session).map(|it| it || last.work.is_asking))?;
    match (events::add(tables, SCHEDULE, &message)?, last) {
        (None, _) => {}
        (Some(event), Some(last)) if !is_asking => {
            let why = format!("it was due at {due}, but ticket {} has not ended", last.id);
            events::admit(tables, event, Standing::Ignored, None, &why)?;
        }
        (Some(event), waiting) => {
            let folder = Folder::This(workspace);
            let new = NewTicket {
                title: &task,
                address: &address,
                rule: None,
                mandate,
                max_tokens,
                folder,
                repository: None,
                hand_backs: 0,
            };
            let ticket = *last_ticket.insert(tickets::open(tables, new)?);
            mail::send(tables, ticket, &task, None, false)?;
            events::admit(tables, event, Standing::Request, None, &format!("it was due at {due}"))?;
            let mut decision = format!("opened ticket {ticket}");
            if let Some(waiting) = waiting {
                let why = format!("{} by ticket {ticket}, while it waited for an approval", tickets::SUPERSEDED);
                tickets::stop(tables, waiting.id, &why)?;
                decision += &format!(" in place of ticket {}, which waited for an approval", waiting.id);
            }
            events::decide(tables, event, &decision)?;
        }
    }
    let next = cron.and_then(|cron| next_time(&cron, &zone_or_utc(&zone), now).ok()).map(Timestamp::as_millisecond);
    tables.run("UPDATE schedules SET next = ?, last_ticket = ? WHERE id = ?", params![next, last_ticket, id])
}

fn read(row: &Row) -> Result<Schedule, Failure> {
    let zone: String = row.get("zone")?;
    let next = row.get::<_, Option<i64>>("next")?.map(Timestamp::from_millisecond).transpose()?;
    Ok(Schedule {
        id: row.get("id")?,
        cron: row.get("cron")?,
        task: row.get("task")?,
        workspace: row.get::<_, String>("workspace")?.into(),
        mandate: json(row, "mandate")?,
        next: next.map(|next| next.display_with_offset(zone_or_utc(&zone).to_offset(next)).to_string()),
        last_ticket: row.get("last_ticket")?,
        zone,
    })
}

/// A zone that has gone from the machine must not hold up the other schedules.
fn zone_or_utc(name: &str) -> TimeZone {
    TimeZone::get(name).unwrap_or(TimeZone::UTC)
}

fn find_zone(name: Option<&str>) -> Result<(String, TimeZone), String> {
    let zone = match name {
        Some(name) => TimeZone::get(name)
            .map_err(|_| format!("`{name}` is no time zone on this machine; give one such as Europe/Berlin or UTC"))?,
        None => TimeZone::try_system().unwrap_or(TimeZone::UTC),
    };
    let name = zone.iana_name().ok_or("this machine's time zone has no name; give one with --tz")?;
    Ok((name.to_owned(), zone))
}

fn next_time(cron: &str, zone: &TimeZone, after: Timestamp) -> Result<Timestamp, String> {
    // As in Vixie cron: a time of day runs once on the day that the clocks change, and `*/15` goes on as the time passes.
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .build();
    let parsed = parser
        .parse(cron)
        .map_err(|error| format!("`{cron}` is not five cron fields, such as '0 9 * * MON-FRI': {error}"))?;
    let next = parsed.find_next_occurrence(&after.to_zoned_datetime(zone.clone()), false);
    next.map(|next| next.timestamp()).map_err(|_| format!("`{cron}` never comes"))
}

fn one_time(text: &str, zone: &TimeZone, now: Timestamp) -> Result<Timestamp, String> {
    let time = text.parse().or_else(|_| zone.to_timestamp(text.parse::<civil::DateTime>()?));
    let time = time.map_err(|_| format!("`{text}` is not a date and a time, such as '2030-01-31 09:00'"))?;
    (time > now).then_some(time).ok_or_else(|| format!("{text} has passed"))
}

#[cfg(test)]
mod tests;
