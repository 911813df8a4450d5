//! What a scan finds.

use std::fmt;

use serde::{Deserialize, Serialize};
use skillcell_format::Manifest;

use crate::Behaviour;

/// The result of scanning one skill.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The worst of the findings that have not been accepted.
    pub verdict: Verdict,
    /// The combinations of behaviours that matter, the worst first.
    pub findings: Vec<Finding>,
    /// All that the skill was seen to do.
    #[serde(skip)]
    pub behaviours: Vec<Behaviour>,
    /// The permissions that it seems to need.
    pub proposal: Manifest,
}

impl Report {
    /// Sets aside the findings whose [`Finding::id`] the user has accepted.
    pub fn accept(&mut self, is_accepted: impl Fn(&str) -> bool) {
        self.findings.iter_mut().for_each(|finding| finding.accepted = is_accepted(&finding.id));
        self.verdict = verdict(&self.findings);
    }
}

/// Whether a skill should be installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Nothing that matters was found. A finding with this verdict is a note.
    Ok,
    /// A person should look first.
    Warn,
    /// It should not be installed.
    Block,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A rule that matched, and the behaviours that made it match.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// A hash of the rule, the place and the whole package, so it changes with any file.
    pub id: String,
    /// The rule's name.
    pub rule: &'static str,
    /// What it means for the skill: the rule's verdict, or a milder one for what is only quoted.
    pub verdict: Verdict,
    /// Why it matters.
    pub reason: &'static str,
    /// From source to sink.
    pub behaviours: Vec<Behaviour>,
    /// Whether the user has accepted it.
    pub accepted: bool,
}

impl Finding {
    /// Whether it counts towards the verdict.
    pub fn matters(&self) -> bool {
        self.verdict != Verdict::Ok && !self.accepted
    }
}

pub(crate) fn verdict(findings: &[Finding]) -> Verdict {
    findings.iter().filter(|finding| !finding.accepted).map(|finding| finding.verdict).max().unwrap_or(Verdict::Ok)
}
