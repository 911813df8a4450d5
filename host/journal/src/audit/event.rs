//! What the audit log records.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use skillcell_format::{Authority, Permissions, SecretName};
use skillcell_library::{Connection, GrantChange};
use skillcell_policy::{Denial, Effect};
use skillcell_scanner::Verdict;

/// One line of the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AuditEntry {
    /// The format's version.
    pub version: u32,
    /// Counted from 1.
    pub number: u64,
    /// RFC 3339, in UTC.
    pub time: String,
    /// The skill concerned.
    pub skill: String,
    /// The session that it happened in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The call that it happened in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub event: AuditEvent,
    /// The hash of the entry before. Empty in the first.
    pub previous: String,
}

impl AuditEntry {
    /// Whether it was written at `earliest` or later.
    pub fn is_since(&self, earliest: std::time::SystemTime) -> bool {
        humantime::parse_rfc3339(&self.time).ok().is_none_or(|time| time >= earliest)
    }
}

/// What happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
#[allow(missing_docs, reason = "the fields are named for what they are")]
#[non_exhaustive]
pub enum AuditEvent {
    /// A skill was stored.
    Install {
        source: String,
        digest: String,
        verdict: Verdict,
        forced: bool,
        accepted: Vec<String>,
        granted: Permissions,
    },
    /// An install was refused by the scanner.
    Blocked { source: String, digest: String, rules: Vec<String> },
    /// A skill was removed.
    Remove,
    /// The user gave a skill more.
    Grant(GrantChange),
    /// The user took something away.
    Revoke(GrantChange),
    /// A secret was bound to these hosts, or, with none, removed.
    Secret { name: SecretName, hosts: Vec<Authority> },
    /// A connector was set up.
    Connect(Connection),
    /// A call's changes to files were taken back.
    Undo { restored: usize, refused: usize, forced: bool },
    /// They were brought back.
    Redo { restored: usize, refused: usize, forced: bool },
    /// A model asked for a skill's instructions, or one of its files.
    Load { file: Option<String> },
    /// Somebody answered an approval of the server's.
    Answer { approval: String, action: String, allowed: bool, by: String },
    /// A call changed or sent something.
    Effect { effect: Effect },
    /// A call was refused something.
    Denial { attempt: String, rule: String },
    /// A call ended. Its effects and denials come before it.
    Call {
        tool: String,
        arguments: String,
        workspace: PathBuf,
        outcome: Outcome,
        error: Option<String>,
        millis: u64,
        unlisted_denials: u64,
    },
}

impl AuditEvent {
    /// Every value of [`AuditEvent::name`].
    pub const NAMES: [&str; 14] = [
        "install", "blocked", "remove", "grant", "revoke", "secret", "connect", "undo", "redo", "load", "answer",
        "effect", "denial", "call",
    ];

    /// The value of `event` in its JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Install { .. } => "install",
            Self::Blocked { .. } => "blocked",
            Self::Remove => "remove",
            Self::Grant(_) => "grant",
            Self::Revoke(_) => "revoke",
            Self::Secret { .. } => "secret",
            Self::Connect(_) => "connect",
            Self::Undo { .. } => "undo",
            Self::Redo { .. } => "redo",
            Self::Load { .. } => "load",
            Self::Answer { .. } => "answer",
            Self::Effect { .. } => "effect",
            Self::Denial { .. } => "denial",
            Self::Call { .. } => "call",
        }
    }
}

impl From<Denial> for AuditEvent {
    fn from(Denial { attempt, rule, .. }: Denial) -> Self {
        Self::Denial { attempt, rule }
    }
}

impl fmt::Display for AuditEvent {
    /// The details, without the name.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Install { source, verdict, forced, .. } => {
                write!(f, "from {source}, verdict {verdict}{}", if *forced { ", forced" } else { "" })
            }
            Self::Blocked { source, rules, .. } => write!(f, "from {source}: {}", rules.join(", ")),
            Self::Remove => Ok(()),
            Self::Grant(change) | Self::Revoke(change) => {
                let always = change.always.iter().map(|target| format!("always {target}"));
                let variables = change.variables.keys().map(|name| format!("variable {name}"));
                let rules: Vec<_> = change.permissions.rules().chain(always).chain(variables).collect();
                f.write_str(&rules.join("; "))
            }
            Self::Secret { name, hosts } if hosts.is_empty() => write!(f, "{name} removed"),
            Self::Secret { name, hosts } => {
                write!(f, "{name} for {}", hosts.iter().map(Authority::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Connect(Connection { base_url, read_only, .. }) => {
                write!(f, "at {base_url}{}", if *read_only { ", read-only" } else { "" })
            }
            Self::Undo { restored, refused, .. } | Self::Redo { restored, refused, .. } => {
                write!(f, "{restored} restored, {refused} refused")
            }
            Self::Load { file } => f.write_str(file.as_deref().unwrap_or("instructions")),
            Self::Answer { action, allowed, by, .. } => {
                write!(f, "{by} {}: {action}", if *allowed { "allowed" } else { "denied" })
            }
            Self::Effect { effect } => effect.fmt(f),
            Self::Denial { attempt, rule } => write!(f, "{attempt} ({rule})"),
            Self::Call { tool, outcome, millis, .. } => write!(f, "{tool}: {outcome} after {millis} ms"),
        }
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It returned a result.
    Ok,
    /// The tool failed.
    Failed,
    /// It could not be made as asked.
    Invalid,
    /// It failed after a denial.
    Denied,
    /// It hit a limit.
    Limit,
    /// It was cancelled.
    Cancelled,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
