//! Work that goes on with nobody at the terminal.
//!
//! A [`Desk`] runs sessions in the background, and goes on with them after a restart. Their questions wait in its
//! [`Inbox`]. A [`Team`] finds it work: an event is stored, admitted by code and routed by a model, and a ticket's worker
//! then runs under its mandate. All of that is on the [`Board`], so each step can be taken up again after a crash.

mod admission;
mod backoff;
mod board;
mod bounds;
mod config;
mod desk;
mod git;
mod inbox;
mod notify;
mod on_record;
mod router;
mod sender;
mod settings;
mod sources;
mod tables;
mod team;
mod toolbox;
mod worker;

pub use board::{Board, Heard, NewSchedule, Schedule, Ticket, TicketState, When};
pub use bounds::within_bounds;
pub use desk::{Desk, DeskOptions, NewTask};
pub use inbox::{Approval, Inbox, Waiting};
pub use on_record::on_record;
pub use settings::ServeSettings;
pub use sources::Delivery;
pub use team::Team;
pub use toolbox::BrokerToolbox;

/// Why something could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// From the broker.
    #[error(transparent)]
    Broker(#[from] skillcell_broker::Error),
    /// From a file in the state.
    #[error(transparent)]
    Library(#[from] skillcell_library::Error),
    /// From a database.
    #[error(transparent)]
    Store(#[from] skillcell_agent::StoreError),
    /// The request makes no sense.
    #[error("{0}")]
    Usage(String),
    /// What it names is not there.
    #[error("{0}")]
    Missing(String),
    /// It cannot be done as things stand.
    #[error("{0}")]
    Conflict(String),
    /// A webhook's signature is missing or wrong, or no source takes one there.
    #[error("the signature in X-Hub-Signature-256 is not that of a source's secret")]
    Unsigned,
    /// A service, git or the model failed.
    #[error("{0}")]
    Outside(String),
    /// A service's reply was more than the sandbox lets a connector hold.
    #[error("a reply was too large: {0}")]
    TooLarge(String),
}

/// Locks state that no panic can leave half-changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
