//! Sets a connector up, and keeps its token alive. The host does this itself, so no guest sees what renews a token.

mod discovery;
mod redirect;
mod set_up;
mod sign_in;
mod token_server;
mod tokens;

pub use discovery::SignInServer;
pub use sign_in::Flow;
use skillcell_format::SkillName;
use skillcell_journal::AuditLog;
use skillcell_library::{Catalog, Vault};
use skillcell_policy::Gates;
pub use tokens::{Staleness, command_to_renew};
use url::Url;

/// Adds, signs in and removes the user's connectors.
#[derive(Clone, Copy)]
pub struct Connectors<'a> {
    /// Where a connector's definition and settings are.
    pub catalog: &'a Catalog,
    /// Where its credentials are.
    pub vault: &'a Vault,
    /// Where each change is recorded.
    pub audit: &'a AuditLog,
    /// The gates, which hold for a sign-in's requests too.
    pub gates: &'a Gates,
}

/// A result whose error is this crate's, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a connector could not be set up, or has no live token.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The library or the vault failed.
    #[error(transparent)]
    Library(#[from] skillcell_library::Error),
    /// The skill of this name is of another kind.
    #[error("{0} is not a connector")]
    NotAConnector(SkillName),
    /// The name or the settings that the user gave do not fit the connector. The text says what would.
    #[error("{0}")]
    Settings(String),
    /// The connector needs a token, and none is stored.
    #[error("{0} has no token\n  to give it one: skillcell connector add {0}")]
    NoToken(SkillName),
    /// A request to the service's token endpoint got no reply.
    #[error("{0} cannot be reached: {1}")]
    Unreachable(Box<Url>, Box<skillcell_egress::Error>),
    /// The service, or the person who signs in, refused. The text has their words, without any secret.
    #[error("{0}")]
    Refused(String),
    /// The person did not finish signing in.
    #[error("nobody signed in in time")]
    TimedOut,
    /// Signing this connector in failed, for the inner reason.
    #[error("{0} was not signed in: {1}")]
    NotSignedIn(SkillName, Box<Error>),
    /// A token could not be renewed, for the inner reason. The text is the command that signs in again.
    #[error("token expired, and {0}\n  to sign in again: {1}")]
    Expired(Box<Error>, String),
}
