//! The connection between a machine and its hub.
//!
//! The machine dials a WebSocket. Over that [`Link`], each side asks and the other replies: the hub sends
//! [`ToMachine`], and the machine sends [`ToHub`]. Neither side trusts what the other says.

mod dial;
mod link;
mod to_hub;
mod to_machine;

pub use dial::{Enrolled, Enrolling, Uplink, dial, enrol};
pub use link::{Link, accept_key, reply};
use serde::{Deserialize, Serialize};
pub use to_hub::{
    Append, Attached, BoardRow, Changes, Commit, Committed, KeptSession, Membership, Opened, Taken, ToHub, Wanted,
};
pub use to_machine::{Base64, Piece, Request, Response, Role, ToMachine};

/// The version of these messages, of the routes that they carry, and of a pool's tables. Both sides must have the same.
pub const VERSION: u32 = 1;
/// The header in which a machine sends its [`VERSION`].
pub const VERSION_HEADER: &str = "skillcell-relay";

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a question got no answer.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Error {
    /// The other side, or its database, is away. What was asked may or may not have been done.
    #[error("{0}")]
    Unavailable(String),
    /// The other side will not do it, so asking again does not help.
    #[error("{0}")]
    Refused(String),
}
