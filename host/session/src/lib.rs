//! A model's session, whoever started it: the terminal, an MCP client, the HTTP API or a ticket.
//!
//! The [`Catalogue`] says which tools and skills a session has. A [`SessionRunner`] holds it to its mandate, restores
//! what it has read, and runs its tasks.

mod acp;
mod catalogue;
pub mod invocation;
mod past;
mod questions;
mod runner;
mod toolbox;
mod worker;

pub use catalogue::{Catalogue, MendedCall};
pub use questions::{answer_event, on_record};
pub use runner::{SessionRunner, SessionSetup, own_stores};
pub use toolbox::TicketTools;
pub use worker::Worker;

/// A result whose error is this crate's, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a session could not be opened, or its task not started.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The workspace was refused, or the skills could not be listed.
    #[error(transparent)]
    Broker(#[from] skillcell_broker::Error),
    /// The session could not be read or stored.
    #[error(transparent)]
    Store(#[from] skillcell_agent::StoreError),
}
