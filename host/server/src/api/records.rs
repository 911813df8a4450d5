//! The routes that show what is on record: the skills and the audit log.

use std::collections::{HashSet, VecDeque};

use axum::Json;
use axum::extract::{Query, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_library::Record;

use super::{Problem, Shared, blocking};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Newest {
    /// How many; 100 if left out, and 1,000 at most.
    pub(super) limit: Option<usize>,
}

impl Newest {
    pub(super) fn limit(&self) -> usize {
        self.limit.unwrap_or(100).min(1000)
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Skills {
    skills: Vec<Skill>,
    /// An error for each that cannot be read.
    unreadable: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Skill {
    name: String,
    description: String,
    source: String,
    /// The scanner's: `ok`, `warn` or `block`.
    verdict: String,
    /// Whether it was installed past a block.
    forced: bool,
    bundled: bool,
    /// Each rule of its grant.
    granted: Vec<String>,
    /// The targets that are no longer asked about.
    always: Vec<String>,
    tools: Vec<Tool>,
}

#[derive(Serialize, JsonSchema)]
struct Tool {
    name: String,
    /// The worst that it could do: `read`, `egress`, `write` or `external`.
    risk: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AuditFilter {
    /// Only this session's entries.
    session: Option<String>,
    /// Only entries with a lower number.
    before: Option<u64>,
    /// How many; 100 if left out, and 1,000 at most.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct AuditPage {
    /// The newest first.
    entries: Vec<AuditEntry>,
    /// The first line of the whole log that was changed or follows a gap, if any.
    broken_at: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct AuditEntry {
    number: u64,
    time: String,
    skill: String,
    session: Option<String>,
    /// Its kind, such as `effect`, `denial` or `call`.
    event: &'static str,
    /// What happened, in words.
    text: String,
}

pub(super) async fn skills(State(api): Shared) -> Result<Json<Skills>, Problem> {
    let broker = &api.sessions.setup.broker;
    let skill = |record: &Record| Skill {
        name: record.name.to_string(),
        description: record.description.clone(),
        source: record.origin.to_string(),
        verdict: record.verdict.to_string(),
        forced: record.is_forced(),
        bundled: record.is_bundled(),
        granted: record.consent.granted().rules().collect(),
        always: record.consent.always.iter().map(ToString::to_string).collect(),
        tools: record
            .tools
            .iter()
            .map(|tool| Tool { name: tool.name.clone(), risk: broker.risk(record, &tool.name).to_string() })
            .collect(),
    };
    blocking(|| {
        let (records, errors) = broker.catalog.skills()?;
        Ok(Json(Skills {
            skills: records.iter().map(skill).collect(),
            unreadable: errors.iter().map(ToString::to_string).collect(),
        }))
    })
}

pub(super) async fn audit(
    State(api): Shared,
    Query(AuditFilter { session, before, limit }): Query<AuditFilter>,
) -> Result<Json<AuditPage>, Problem> {
    let (mut newest, limit) = (VecDeque::new(), Newest { limit }.limit());
    let chain = blocking(|| {
        let visible = api.cap.as_ref().map(|_| api.visible_sessions()).transpose()?;
        let visible: Option<HashSet<_>> = visible.map(|all| all.into_iter().map(|session| Some(session.id)).collect());
        Ok(api.sessions.setup.broker.audit.read(|entry| {
            let is_visible = visible.as_ref().is_none_or(|visible| visible.contains(&entry.session));
            if is_visible
                && (session.is_none() || session == entry.session)
                && before.is_none_or(|before| entry.number < before)
            {
                newest.push_front(entry);
                newest.truncate(limit);
            }
        })?)
    })?;
    let entry = |skillcell_journal::AuditEntry { number, time, skill, session, event, .. }| AuditEntry {
        number,
        time,
        skill,
        session,
        event: event.name(),
        text: event.to_string(),
    };
    Ok(Json(AuditPage { entries: newest.into_iter().map(entry).collect(), broken_at: chain.broken_at }))
}
