//! Runs cases through the broker, each in a workspace of its own.

use std::sync::Arc;

use skillcell_broker::{Broker, CallReport, CallRequest, Content, ExecRequest, Session, SessionOptions, Stop};
use skillcell_format::{Package, Permissions};
use skillcell_journal::Outcome;
use skillcell_library::Record;
use tempfile::TempDir;

use super::file::{Action, Case};
use super::judge::Seen;
use super::recording::Recording;
use super::usage;
use crate::{Error, write};

/// Runs the cases of a skill that is installed in a rehearsal.
pub struct Runner<'a> {
    broker: &'a Broker,
    skill: &'a Record,
    package: &'a Package,
    unused: Permissions,
}

/// How one case went.
#[derive(Debug)]
pub struct Report {
    /// Empty if it passed.
    pub problems: Vec<String>,
    /// What the skill logged.
    pub logs: String,
}

impl<'a> Runner<'a> {
    /// The cases' files come from `package`.
    pub fn new(broker: &'a Broker, skill: &'a Record, package: &'a Package) -> Self {
        Self { broker, skill, package, unused: skill.manifest.permissions.clone() }
    }

    /// What the skill asks for, and no case so far has used.
    pub fn unused(&self) -> &Permissions {
        &self.unused
    }

    /// Runs a case, until it ends or `cancelled` finishes.
    pub async fn run(&mut self, case: &Case, cancelled: impl Stop) -> Result<Report, Error> {
        let folder =
            TempDir::with_prefix("skillcell-case-").map_err(|error| Error::at(&std::env::temp_dir(), error))?;
        for (path, content) in &case.files {
            write(&folder.path().join(path), content.bytes(self.package))?;
        }
        let recording = Arc::new(Recording::of(&case.http, self.package));
        let options = SessionOptions { stand_in: Some(recording.clone()), ..SessionOptions::default() };
        let session = self.broker.session(folder.path(), options)?;
        let problem = |cause: String| Ok(Report { problems: vec![cause], logs: String::new() });
        let action = match case.action() {
            Ok(action) => action,
            Err(cause) => return problem(cause.to_owned()),
        };
        let seen = match self.act(action, &session, &recording, cancelled).await {
            // Not even a case that expects wrong arguments passes by naming a tool that is not there.
            Err(error) if error.is_in_request() || matches!(error, skillcell_broker::Error::Runtime(_)) => {
                return problem(error.to_string());
            }
            seen => seen?,
        };
        let noted = recording.noted();
        usage::strike(&mut self.unused, session.workspace(), &noted.looked_at, &seen.effects);
        let problems = noted.problems().chain(case.expect.problems(&seen, session.workspace(), self.package)).collect();
        Ok(Report { problems, logs: seen.logs })
    }

    async fn act(
        &self,
        action: Action<'_>,
        session: &Session,
        recording: &Arc<Recording>,
        cancelled: impl Stop,
    ) -> Result<Seen, skillcell_broker::Error> {
        let (broker, skill) = (self.broker, self.skill.name.clone());
        Ok(match action {
            Action::Tool(tool, arguments) => {
                seen_in(broker.call(session, &CallRequest::new(skill, tool, arguments), cancelled).await?)
            }
            Action::Script(script, arguments) => {
                let (script, environment, extra) = (script.to_owned(), Vec::new(), Permissions::default());
                let request = ExecRequest { skill, script, arguments, environment, extra, timeout: None };
                let report = broker.exec(session, &request, recording.clone(), cancelled).await?;
                let printed = recording.noted().printed.clone();
                let [output, logs] = printed.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                Seen { output, logs, ..seen_in(report) }
            }
            Action::Load(file) => Seen {
                outcome: Outcome::Ok,
                output: broker.read_skill(session, &skill, Some(file).filter(|&file| file != "SKILL.md"))?,
                failure: String::new(),
                effects: Vec::new(),
                denials: Vec::new(),
                logs: String::new(),
            },
        })
    }
}

fn seen_in(report: CallReport) -> Seen {
    let outcome = report.outcome();
    let CallReport { result, effects, denials, logs, .. } = report;
    let text = |content: Content| match content {
        Content::Text(text) | Content::Json(text) => text,
        Content::Blob { media_type, data } => format!("{} bytes of {media_type}", data.len()),
    };
    let failure = result.as_ref().err().map(ToString::to_string).unwrap_or_default();
    let output = result.unwrap_or_default().into_iter().map(text).collect::<Vec<_>>().join("\n");
    Seen { outcome, output, failure, effects, denials, logs }
}
