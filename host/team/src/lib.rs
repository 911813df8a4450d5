//! Work that goes on with nobody at the terminal.
//!
//! A [`SessionManager`] runs sessions in the background, and goes on with them after a restart. Their questions wait in
//! its [`Inbox`]. A [`Team`] finds it work: an event is stored, admitted by code and routed by a model, and a ticket's
//! worker then runs under its mandate. All of that is on the [`Board`], so each step can be redone after a crash.

mod admission;
mod backoff;
mod board;
mod config;
mod git;
mod hub;
mod inbox;
mod notify;
mod pool;
mod router;
mod sender;
mod sessions;
mod settings;
mod sources;
mod team;
mod tick;
mod worker;

pub use board::approvals::{Approval, Waiting};
pub use board::{Board, Heard, NewSchedule, Schedule, Ticket, TicketState, When};
pub use hub::{Cap, Enrolment, SessionCopy};
pub use inbox::Inbox;
pub use pool::is_pooled;
pub use sessions::{ManagerOptions, NewTask, SessionManager};
pub use settings::{HubSettings, ServeSettings, TerminalSettings};
pub use sources::Delivery;
pub use team::Team;

/// A result whose error is this crate's, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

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
    /// A session could not be opened or run.
    #[error(transparent)]
    Session(#[from] skillcell_session::Error),
    /// The hub is away, or refused.
    #[error("the hub: {0}")]
    Hub(skillcell_relay::Error),
    /// It came through the hub, and this machine's config does not allow it. The text names the setting.
    #[error("{0}")]
    OverCap(String),
    /// The config or the environment is wrong. The text names the setting.
    #[error("{0}")]
    Config(String),
    /// A task, an answer, a schedule or a webhook's event is malformed.
    #[error("{0}")]
    Invalid(String),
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

impl From<skillcell_relay::Error> for Error {
    fn from(error: skillcell_relay::Error) -> Self {
        Self::Hub(error)
    }
}

impl Error {
    /// Whether the hub is only away for now.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Hub(skillcell_relay::Error::Unavailable(_)))
    }

    pub(crate) fn unless_outage(self) -> Result<()> {
        if self.is_outage() { Ok(()) } else { Err(self) }
    }
}
