//! The audit entry that ends each call.

use std::time::Instant;

use serde_json::Value;
use skillcell_format::SkillName;
use skillcell_policy::Secrets;
use skillcell_sandbox::Failure;

use crate::audit::Event;
use crate::{Broker, CallReport, Error, Outcome, Session, new_id};

/// How much of a call's arguments and error the audit log keeps.
const AUDITED_CHARS: usize = 1000;

/// The name under which Skillcell's own tools ask and are recorded. No skill may take it.
pub fn own_name() -> SkillName {
    "skillcell".parse().unwrap_or_else(|_| unreachable!("it is a name"))
}

/// What the audit log is told of a call, however far it gets.
pub(crate) struct Attempt<'a> {
    pub(crate) id: String,
    started: Instant,
    pub(crate) session: &'a Session,
    skill: &'a SkillName,
    tool: &'a str,
    arguments: String,
    pub(crate) secrets: Secrets,
    pub(crate) unlisted_denials: u64,
}

impl<'a> Attempt<'a> {
    pub(crate) fn new(session: &'a Session, skill: &'a SkillName, tool: &'a str, arguments: &Value) -> Self {
        let arguments = arguments.to_string();
        Self {
            id: new_id(),
            started: Instant::now(),
            session,
            skill,
            tool,
            arguments,
            secrets: Secrets::default(),
            unlisted_denials: 0,
        }
    }
}

impl Broker {
    /// Records how a call ended, and passes that on.
    pub(crate) fn conclude(&self, attempt: Attempt, ran: Result<CallReport, Error>) -> Result<CallReport, Error> {
        match &ran {
            Ok(report) => self.record(attempt, report.outcome(), report.result.as_ref().err().map(Failure::to_string)),
            Err(error) => self.record(attempt, Outcome::Invalid, Some(error.to_string())),
        }?;
        ran
    }

    /// Records that a model called a tool that does not exist.
    pub fn record_unknown_tool(&self, session: &Session, name: &str, arguments: &Value) -> Result<(), Error> {
        let (skill, tool) = name.split_once("__").unwrap_or(("", name));
        let skill = skill.parse().unwrap_or_else(|_| own_name());
        self.record(
            Attempt::new(session, &skill, tool, arguments),
            Outcome::Invalid,
            Some("there is no such tool".to_owned()),
        )
    }

    fn record(&self, attempt: Attempt, outcome: Outcome, error: Option<String>) -> Result<(), Error> {
        let excerpt = |text: String| {
            attempt
                .session
                .state
                .redactor
                .text(attempt.secrets.redactor().text(text))
                .chars()
                .take(AUDITED_CHARS)
                .collect::<String>()
        };
        let event = Event::Call {
            tool: excerpt(attempt.tool.to_owned()),
            arguments: excerpt(attempt.arguments),
            workspace: attempt.session.workspace().to_owned(),
            outcome,
            error: error.map(excerpt),
            millis: attempt.started.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            unlisted_denials: attempt.unlisted_denials,
        };
        self.audit.append(attempt.skill, Some(attempt.session.id()), Some(&attempt.id), event)
    }
}
