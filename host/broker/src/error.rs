//! Why the broker could not do what was asked. A call that ran and failed is no error, but a report.

use std::path::PathBuf;

use skillcell_format::SkillName;
use skillcell_library::Record;

/// A result whose error is this crate's, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the broker could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A skill, a secret or the journal could not be read or written.
    #[error(transparent)]
    Library(#[from] skillcell_library::Error),
    /// A package or a setting is malformed.
    #[error(transparent)]
    Format(#[from] skillcell_format::Error),
    /// The sandbox or a runtime cannot be started.
    #[error(transparent)]
    Sandbox(#[from] skillcell_sandbox::LoadError),
    /// No native program can be confined on this machine, for this reason.
    #[error("no native command runs here, since it cannot be confined: {0}")]
    Unconfined(String),
    /// A native program that was to stay could not be started.
    #[error("{0}: {1}")]
    Native(SkillName, skillcell_native::Error),
    /// An MCP server did not list its tools, for this reason.
    #[error("{0} did not list its tools: {1}")]
    Unlisted(SkillName, String),
    /// A connector has no live token.
    #[error(transparent)]
    Connector(#[from] skillcell_connectors::Error),
    /// The skill's file at this path cannot be run, for this reason.
    #[error("{1} of {0} cannot be used: {2}")]
    Unusable(SkillName, String, String),
    /// A language's runtime is missing or has failed. The text says how to get it.
    #[error("{0}")]
    Runtime(String),
    /// A change to a file could not be recorded for undo.
    #[error("the undo journal cannot be written: {0}")]
    Unrecorded(std::io::Error),
    /// The skill asks for a higher limit than the config at this path allows.
    #[error("{0} cannot run: {1}\n  to allow it: raise that under [limits] in {config}", config = .2.display())]
    OverLimit(SkillName, String, PathBuf),
    /// No session can work in this folder, for this reason.
    #[error("{folder} cannot be the workspace: {1}", folder = .0.display())]
    Workspace(PathBuf, String),
    /// The ticket's mandate leaves this skill out.
    #[error("{0} may not be used: {rule}", rule = skillcell_policy::Mandate::RULE)]
    OutsideMandate(SkillName),
    /// The skill does not offer the tool, the script or the file that was named. The text says what it does offer.
    #[error("{0}")]
    NotOffered(String),
    /// The arguments do not fit the tool. The text says what would.
    #[error("{0}")]
    Arguments(String),
}

impl Error {
    /// Whether the request was at fault, and not the machine.
    pub fn is_in_request(&self) -> bool {
        use Error::{Arguments, NotOffered, OutsideMandate, OverLimit, Workspace};
        matches!(self, OverLimit(..) | Workspace(..) | OutsideMandate(_) | NotOffered(_) | Arguments(_))
    }

    pub(crate) fn unusable(skill: &Record, cause: impl ToString) -> Self {
        Self::Unusable(skill.name.clone(), skill.manifest.tool_file().unwrap_or_default().to_owned(), cause.to_string())
    }

    pub(crate) fn wrong_arguments(cause: impl std::fmt::Display) -> Self {
        Self::Arguments(format!("wrong arguments: {cause}"))
    }
}
