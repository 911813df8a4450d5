//! What a ticket may do, whatever its skills were granted and whatever it is told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_format::{NetRule, SkillName};

use crate::Mode;

/// It narrows each grant in a session, and holds every path to that session's folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mandate {
    /// Its mode.
    pub mode: Mode,
    /// The skills and connectors that it may use. Null for all.
    #[schemars(with = "Option<Vec<String>>")]
    pub skills: Option<Vec<SkillName>>,
    /// The requests that it may send, besides those of its connectors.
    #[schemars(with = "Vec<String>")]
    pub hosts: Vec<NetRule>,
    /// Whether it may start native programs. A `host_command` never gets the network.
    pub commands: bool,
    /// Another agent that does the work, in place of the server's model. It may start any of the system's programs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub agent: Option<SkillName>,
}

impl Mandate {
    /// The rule of each denial that a mandate causes.
    pub const RULE: &str = "that is outside this ticket's mandate, which nothing can widen";

    /// Whether it may use this skill.
    pub fn has(&self, skill: &SkillName) -> bool {
        self.skills.as_ref().is_none_or(|skills| skills.contains(skill))
    }
}
