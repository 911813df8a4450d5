//! The `shell` tool: a model's command line, run under the grant of the one skill that it names.

use serde::Deserialize;
use skillcell_engine::{Content, Failure};
use skillcell_format::{Language, SkillName};
use skillcell_library::SHELL;
use skillcell_sandbox::Channel;

use crate::attempt::Attempt;
use crate::runner::{Cancelled, Transcript};
use crate::{CallReport, CallRequest, Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    command: String,
    skill: Option<String>,
}

impl CallRequest {
    /// Whether it is a call of the `shell` tool.
    pub fn is_shell(&self) -> bool {
        self.skill.as_str() == SHELL && self.tool == "run"
    }

    /// The skill under whose grant it runs, which for the shell is the one that its arguments name.
    pub fn acting_skill(&self) -> SkillName {
        let named = self.is_shell().then(|| parse(self).ok()?.1).flatten();
        named.unwrap_or_else(|| self.skill.clone())
    }
}

/// A call of the shell as it is granted and recorded: as the tool `shell` of the skill that it names.
pub(crate) fn as_acting_skill(request: &CallRequest) -> CallRequest {
    CallRequest { skill: request.acting_skill(), tool: SHELL.to_owned(), ..request.clone() }
}

/// Runs the command line. What it printed is in the report's `logs`.
pub(crate) async fn call(attempt: &mut Attempt<'_>, stop: Cancelled<'_>) -> Result<CallReport> {
    let ((skill, _lease), (command, _)) = (attempt.skill()?, parse(attempt.request)?);
    if !skill.kind().lends_grant_to_shell() {
        let name = &skill.name;
        return Err(Error::NotOffered(format!(
            "the shell cannot run as {name}, which has tools of its own; call those"
        )));
    }
    let (script, printed) = Transcript::of([Language::Shell.program(), "-c", &command], true);
    attempt.bind_secrets(&skill)?;
    attempt.run(&skill, &script, stop).await.map(|report| CallReport { logs: printed.text(Channel::Output), ..report })
}

/// Makes what was printed the result. This follows the audit log's entry, which must not hold the output.
pub(crate) fn add_output(CallReport { result, logs, .. }: &mut CallReport) {
    match result {
        Ok(contents) => contents.push(Content::Text(std::mem::take(logs))),
        Err(failure @ Failure::Exited(_)) => *failure = Failure::Failed(format!("{failure}\n{}", std::mem::take(logs))),
        Err(_) => {}
    }
}

fn parse(request: &CallRequest) -> Result<(String, Option<SkillName>)> {
    let Arguments { command, skill } = Arguments::deserialize(&request.arguments).map_err(Error::wrong_arguments)?;
    Ok((command, skill.filter(|name| !name.is_empty()).map(|name| name.parse()).transpose()?))
}
