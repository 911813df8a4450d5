//! Why the broker could not do what was asked. A call that ran and failed is no error, but a report.

use skillcell_format::SkillName;

/// Why the broker could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// From the library.
    #[error(transparent)]
    Library(#[from] skillcell_library::Error),
    /// A package or a setting is malformed.
    #[error(transparent)]
    Format(#[from] skillcell_format::Error),
    /// The sandbox or a runtime cannot be started.
    #[error(transparent)]
    Sandbox(#[from] skillcell_sandbox::LoadError),
    /// The scanner blocks the skill, with these findings.
    #[error("{0} is blocked, and was not installed\n  to install it anyway, still sandboxed: add --force")]
    Blocked(SkillName, Vec<skillcell_scanner::Finding>),
    /// A component cannot be used.
    #[error("{file} of {skill} cannot be used: {cause}")]
    Component {
        /// Whose it is.
        skill: SkillName,
        /// Its path in the package.
        file: String,
        /// Why not.
        cause: String,
    },
    /// The request makes no sense as it stands. The text says why, and what would.
    #[error("{0}")]
    Usage(String),
}
