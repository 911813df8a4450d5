//! What a scan finds.

use std::fmt;

use serde::{Deserialize, Serialize};
use skillcell_format::Manifest;

/// The result of scanning one skill.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The worst of the findings.
    pub verdict: Verdict,
    /// The combinations of behaviours that matter.
    pub findings: Vec<Finding>,
    /// All that the skill was seen to do.
    #[serde(skip)]
    pub behaviours: Vec<Behaviour>,
    /// The permissions that it seems to need, for a skill that declares none.
    pub proposal: Manifest,
}

/// Whether a skill should be installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Nothing that matters was found.
    Ok,
    /// A person should look first.
    Warn,
    /// It should not be installed.
    Block,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Warn => "warn",
            Self::Block => "block",
        })
    }
}

/// A rule that matched, and the behaviours that made it match.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The rule's name.
    pub rule: &'static str,
    /// What it means for the skill.
    pub verdict: Verdict,
    /// Why it matters.
    pub reason: &'static str,
    /// From source to sink.
    pub behaviours: Vec<Behaviour>,
}

/// One thing that a skill does, and where.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Behaviour {
    /// What it does.
    pub kind: Kind,
    /// The path, host or variable that it does it to.
    pub subject: String,
    /// The file in the package.
    pub file: String,
    /// Counted from 1. A binary file has none.
    pub line: Option<usize>,
    /// The text there.
    pub excerpt: String,
}

/// The kinds of [`Behaviour`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Reads a file that holds credentials.
    ReadsCredential,
    /// Reads every environment variable at once.
    DumpsEnvironment,
    /// Reads one named key from the environment.
    ReadsKey,
    /// Names a host.
    Contacts,
    /// Sends data out.
    Sends,
    /// Writes files.
    WritesFiles,
    /// Holds something that could not be read.
    Unreadable,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ReadsCredential => "reads a credential",
            Self::DumpsEnvironment => "reads the whole environment",
            Self::ReadsKey => "reads a key",
            Self::Contacts => "contacts",
            Self::Sends => "sends data out",
            Self::WritesFiles => "writes files",
            Self::Unreadable => "cannot be read",
        })
    }
}
