//! The team's store. All of its SQL is in this module. Its steps take [`Tables`], so several can share a transaction.

pub(crate) mod approvals;
pub(crate) mod events;
pub(crate) mod mail;
pub(crate) mod outbox;
pub(crate) mod places;
mod replica;
mod requests;
mod schedules;
pub(crate) mod spending;
mod tables;
pub(crate) mod tasks;
mod ticket_change;
pub(crate) mod tickets;

pub use events::Heard;
pub(crate) use events::{Kind, Message, Standing};
pub(crate) use schedules::SCHEDULE;
pub use schedules::{NewSchedule, Schedule, When};
use serde::{Deserialize, Serialize};
pub use tables::Board;
pub(crate) use tables::{Tables, now, time};
pub(crate) use ticket_change::TicketChange;
pub(crate) use tickets::Repository;
pub use tickets::{Ticket, TicketState};

/// A conversation: `owner/name#7`, `owner/name@commit`, or `channel/message`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Address {
    pub(crate) source: String,
    pub(crate) thread: String,
}

/// A thread's repository, channel or chat.
pub(crate) fn place(thread: &str) -> Option<&str> {
    thread.rsplit_once(['#', '@', '/']).map(|(place, _)| place)
}
