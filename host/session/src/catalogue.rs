//! The tools and skills that a session is offered, under the names by which a model calls them.

use std::collections::HashMap;

use serde_json::Value;
use skillcell_broker::{Broker, CallRequest, Result, Session};
use skillcell_format::{SkillName, ToolSpec, sha256};
use skillcell_library::{Record, SHELL, SkillKind};
use skillcell_policy::Risk;

/// What one session is offered of the skills, as they were installed when this was made.
pub struct Catalogue {
    records: Vec<Record>,
    /// Each tool's skill and own name, by its qualified name.
    owners: HashMap<String, (SkillName, String)>,
}

impl Catalogue {
    /// Lists the skills that the session's mandate allows and that are not withheld. It warns of any unreadable one.
    pub fn new(broker: &Broker, session: &Session, is_withheld: impl Fn(&Record) -> bool) -> Result<Self> {
        let (mut records, unreadable) = broker.catalog.skills()?;
        unreadable.iter().for_each(|error| tracing::warn!("{error}"));
        records.retain(|skill| session.mandate().is_none_or(|mandate| mandate.has(&skill.name)) && !is_withheld(skill));
        let mut own = Self { records, owners: HashMap::new() };
        own.owners = own.tools().map(|(name, skill, tool)| (name, (skill.name.clone(), tool.name.clone()))).collect();
        Ok(own)
    }

    /// Each tool, after its qualified name and its skill.
    pub fn tools(&self) -> impl Iterator<Item = (String, &Record, &ToolSpec)> {
        self.records
            .iter()
            .flat_map(|skill| skill.tools.iter().map(move |tool| (qualified_name(skill, tool), skill, tool)))
    }

    /// The skills that a model loads by name.
    pub fn skills(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|skill| is_loaded_by_name(skill))
    }

    /// The skill and the own name of the tool with this qualified name, if there is such a tool.
    pub fn owner(&self, name: &str) -> Option<&(SkillName, String)> {
        self.owners.get(name)
    }

    /// The call of that tool, with a copy of the arguments.
    pub(crate) fn request(&self, name: &str, arguments: &Value) -> Option<CallRequest> {
        self.owner(name).map(|(skill, tool)| CallRequest::new(skill.clone(), tool, arguments.clone()))
    }

    /// The worst that any call of a tool could do, and whether it can reach the network.
    pub fn reach(&self, broker: &Broker, session: &Session, skill: &Record, tool: &ToolSpec) -> (Risk, bool) {
        // The shell can have the grant of any skill that it may name.
        let lends = |other: &&Record| matches!(skill.kind(), SkillKind::Shell) && other.kind().lends_grant_to_shell();
        let lent = self.records.iter().filter(lends).map(|other| broker.reach(session, other, SHELL));
        lent.fold(broker.reach(session, skill, &tool.name), |worst, other| (worst.0.max(other.0), worst.1 || other.1))
    }
}

/// Whether a model must load this skill to have its tools. The tools of the others are always at hand.
pub(crate) fn is_loaded_by_name(skill: &Record) -> bool {
    !skill.is_bundled() || matches!(skill.kind(), SkillKind::Connector(..))
}

/// The name under which models and MCP clients see a tool: `<skill>__<tool>`, or just `shell`.
///
/// Providers accept at most 64 ASCII characters, and some no digit first. A name that does not fit is
/// shortened, and holds a hash that keeps it unique.
fn qualified_name(Record { name: skill, .. }: &Record, ToolSpec { name: tool, .. }: &ToolSpec) -> String {
    let name = if skill.as_str() == SHELL { skill.to_string() } else { format!("{skill}__{tool}") };
    let name = if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name };
    if name.is_ascii() && name.len() <= 64 {
        return name;
    }
    let stem: String = skill.as_str().chars().filter(char::is_ascii).take(20).collect();
    format!("{}_{:.8}__{tool:.33}", stem.trim_matches(|c: char| !c.is_ascii_alphabetic()), sha256(name.as_bytes()))
}
