//! Installs and removes skills, and changes what they are granted. The rule for the user's consent is in `consent`.
//!
//! It sits above the broker, since an install runs a skill's code, with nothing granted, to learn its tools.

mod candidate;
mod consent;
mod difference;
mod dropped;
mod grants;
mod index;
mod install;
mod native;
mod options;
mod packages;
mod plan;
mod provision;
mod rehearsal;
mod secrets;
mod servers;

pub use candidate::{Candidate, Inspected};
pub use consent::{Presenter, Rules, Terms};
pub use difference::{Changes, Difference};
pub use dropped::Dropped;
pub use index::{Index, Listing};
pub use native::NativeRequest;
pub use options::{InstallOptions, Place};
pub use rehearsal::Rehearsal;
use skillcell_broker::Broker;
use skillcell_format::{SecretName, SkillName};

/// Installs, packs and removes skills.
#[derive(Clone, Copy)]
pub struct Installer<'a>(pub &'a Broker);

/// Makes the user's own changes to what an installed skill may do, and to its secrets.
#[derive(Clone, Copy)]
pub struct GrantEditor<'a>(pub &'a Broker);

/// A result whose error is this crate's, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a skill or its grant was not changed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The skill's code could not be run.
    #[error(transparent)]
    Broker(#[from] skillcell_broker::Error),
    /// A source could not be fetched, or the state could not be read or written.
    #[error(transparent)]
    Library(#[from] skillcell_library::Error),
    /// The package is malformed.
    #[error(transparent)]
    Format(#[from] skillcell_format::Error),
    /// The scanner blocks the skill, with these findings.
    #[error("{0} is blocked, and was not installed\n  to install it anyway, still sandboxed: add --force")]
    Blocked(SkillName, Vec<skillcell_scanner::Finding>),
    /// The user said no. The text is `installed` or `updated`.
    #[error("{0} was not {1}")]
    Declined(SkillName, &'static str),
    /// The user's yes is needed, and they cannot be asked.
    #[error("{0} was not {1}, since there is no terminal to ask at\n  to accept what is shown: add --yes")]
    NobodyToAsk(SkillName, &'static str),
    /// The skill has a name that Skillcell keeps for itself.
    #[error("the name `{0}` is reserved for a part of Skillcell; change `name` in the skill's SKILL.md")]
    Reserved(SkillName),
    /// The user has added a connector under the skill's name.
    #[error(
        "a connector is named `{0}`\n  to free the name: skillcell connector remove {0}, and add it again with --as NAME"
    )]
    NamesConnector(SkillName),
    /// The user holds the skill at the version that it has.
    #[error("{0} is pinned, so it was left as it is\n  to let it change: skillcell unpin {0}")]
    Pinned(SkillName),
    /// A project wants other files than are installed under that name for use elsewhere.
    #[error(
        "another version of {0} is installed for use outside this project\n  to have both: install this one with --as NAME; to change that one: skillcell update {0}"
    )]
    OtherVersion(SkillName),
    /// An MCP server's interpreter is not granted, so its tools cannot be read.
    #[error(
        "{0} was not installed, since an MCP server runs on the machine's own {1}, confined\n  to accept that: add --allow-native"
    )]
    NeedsInterpreter(SkillName, skillcell_format::ProgramName),
    /// A remote server's credentials could not be stored.
    #[error(transparent)]
    Connector(#[from] skillcell_connectors::Error),
    /// A bundled skill cannot be removed.
    #[error("{0} is part of Skillcell\n  to take its grant away: skillcell revoke {0} --all")]
    Bundled(SkillName),
    /// The skill does not hold a rule that was to be revoked.
    #[error("{0} holds no such rule, so nothing was revoked\n  to see its rules: skillcell show {0}")]
    NoSuchRule(SkillName),
    /// A package was to be added to a bundled skill, or removed from one that does not have it. The text says which.
    #[error("{0}")]
    Packages(String),
    /// The skill's own list of hosts for a secret cannot be used, for this reason.
    #[error("{0}; name each host that may see it with --host")]
    NoHosts(String),
    /// No skill has a secret of this name.
    #[error("there is no such secret {0}; `skillcell secret list` shows them")]
    NoSuchSecret(SecretName),
    /// More than one skill has a secret of this name.
    #[error("several skills have a secret {0}; choose one with --skill")]
    SeveralSecrets(SecretName),
}
