//! A tool call, from its request to its report.

use std::time::{Duration, Instant};

use serde_json::Value;
use skillcell_format::{Permissions, SkillName, Span, ToolSpec};
use skillcell_journal::Outcome;
use skillcell_library::{Record, SkillKind};

use crate::attempt::Attempt;
use crate::functions::FunctionCall;
use crate::runner::{Cancelled, ComponentCall, Runner};
use crate::{Broker, CallReport, Error, Result, Session, Stop, connector, own_name, servers, shell};

/// How often a call is made while others keep changing its file first.
const MAX_TRIES: u64 = 100;

/// A call to make.
#[derive(Clone, Debug)]
pub struct CallRequest {
    /// Whose tool.
    pub skill: SkillName,
    /// Which tool.
    pub tool: String,
    /// A JSON object.
    pub arguments: Value,
    /// Rules that the user typed for this one call. A model never supplies these.
    pub extra: Permissions,
    /// A time-out in place of the skill's own.
    pub timeout: Option<Span>,
}

impl CallRequest {
    /// A call under the skill's own grant and limits.
    pub fn new(skill: SkillName, tool: impl Into<String>, arguments: Value) -> Self {
        Self { skill, tool: tool.into(), arguments, extra: Permissions::default(), timeout: None }
    }

    /// The tool of `skill` that this names, if the arguments could be for a tool.
    pub(crate) fn tool_of<'a>(&self, skill: &'a Record) -> Result<&'a ToolSpec> {
        let tool = skill.tools.iter().find(|tool| tool.name == self.tool).ok_or_else(|| self.not_offered_by(skill))?;
        let advice = "the arguments must be one JSON object, such as {\"path\": \"notes.txt\"}";
        self.arguments.is_object().then_some(tool).ok_or_else(|| Error::Arguments(advice.to_owned()))
    }

    fn not_offered_by(&self, Record { name, tools, .. }: &Record) -> Error {
        let tools: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
        Error::NotOffered(match tools.is_empty() {
            true => format!(
                "{name} has no tools; an agent loads its instructions in `skillcell run`, and `skillcell exec` runs any scripts"
            ),
            false => format!("{name} has no tool `{}`; it has {}", self.tool, tools.join(", ")),
        })
    }
}

impl Broker {
    /// Makes a call and records it. When `stop` finishes, the guest is stopped at once. A call that ran into
    /// another's change to a file is made again, if it left no trace.
    pub async fn call(&self, session: &Session, request: &CallRequest, stop: impl Stop) -> Result<CallReport> {
        let (started, mut stop, mut tries) = (Instant::now(), std::pin::pin!(stop), 0);
        let as_script = request.is_shell().then(|| shell::as_acting_skill(request));
        loop {
            let mut attempt = Attempt::begin(self, session, as_script.as_ref().unwrap_or(request))?;
            // Unboxed, these large futures would be part of every caller's, and a deep caller would run out of stack.
            let ran = match as_script {
                Some(_) => Box::pin(shell::call(&mut attempt, &mut stop)).await,
                None => Box::pin(call_tool(&mut attempt, &mut stop)).await,
            };
            let mut report = attempt.conclude(ran)?;
            if as_script.is_some() {
                shell::add_output(&mut report);
            }
            tries += 1;
            let patience = request.timeout.unwrap_or(self.limits.timeout).0;
            if !report.can_be_repeated || tries == MAX_TRIES || started.elapsed() > patience {
                return Ok(report);
            }
            // Calls that ran into each other should not start again together.
            tokio::time::sleep(Duration::from_millis(rand::random_range(0..=2 * tries))).await;
        }
    }

    /// Records that a model called a tool that does not exist.
    pub fn record_unknown_tool(&self, session: &Session, name: &str, arguments: &Value) -> Result<()> {
        let (skill, tool) = name.split_once("__").unwrap_or(("", name));
        let request = CallRequest::new(skill.parse().unwrap_or_else(|_| own_name()), tool, arguments.clone());
        Attempt::begin(self, session, &request)?.record_end(Outcome::Invalid, Some("there is no such tool".to_owned()))
    }
}

/// Chooses the runner by the skill's kind.
async fn call_tool(attempt: &mut Attempt<'_>, stop: Cancelled<'_>) -> Result<CallReport> {
    let ((skill, _lease), request) = (attempt.skill()?, attempt.request);
    let runner: &dyn Runner = match skill.kind() {
        SkillKind::Instructions | SkillKind::Shell => return Err(request.not_offered_by(&skill)),
        SkillKind::Component(source) => {
            &ComponentCall { source, tool: &request.tool_of(&skill)?.name, arguments: &request.arguments }
        }
        SkillKind::Functions(file) => {
            &FunctionCall { file, tool: request.tool_of(&skill)?, arguments: &request.arguments }
        }
        SkillKind::Connector(..) => return Box::pin(connector::call(attempt, Record::clone(&skill), None, stop)).await,
        SkillKind::Server(..) | SkillKind::RemoteServer(_) => {
            return Box::pin(servers::call(attempt, &skill, stop)).await;
        }
    };
    attempt.bind_secrets(&skill)?;
    attempt.run(&skill, runner, stop).await
}
