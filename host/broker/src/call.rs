//! A tool call, from its request to its report.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillcell_format::{Permissions, SkillName, Span, ToolPermissions};
use skillcell_library::Record;
use skillcell_policy::{Denial, Effect, Grant, GrantInputs, Limits, Mode, Risk};
use skillcell_sandbox::{Call, Content, Failure, Finished, Folders};

use crate::audit::Event;
use crate::observer::Observer;
use crate::{Broker, Error, Session, lock, new_id};

/// How much of a call's arguments and error the audit log keeps.
const AUDITED_CHARS: usize = 1000;

/// A call to make.
#[derive(Clone, Debug)]
pub struct CallRequest {
    /// Whose tool.
    pub skill: SkillName,
    /// Which tool.
    pub tool: String,
    /// A JSON object.
    pub arguments: Value,
    /// Rules that the user typed for this one call. Never a model's.
    pub extra: Permissions,
    /// In place of the skill's own.
    pub timeout: Option<Span>,
}

impl CallRequest {
    /// A call under the skill's own grant and limits.
    pub fn new(skill: SkillName, tool: impl Into<String>, arguments: Value) -> Self {
        Self { skill, tool: tool.into(), arguments, extra: Permissions::default(), timeout: None }
    }
}

/// All that is known of a call that ran.
#[derive(Debug)]
pub struct CallReport {
    /// Its name in the audit log.
    pub id: String,
    /// What the tool returned.
    pub result: Result<Vec<Content>, Failure>,
    /// What it changed or sent, in order, as the host saw it.
    pub effects: Vec<Effect>,
    /// What it was refused.
    pub denials: Vec<Denial>,
    /// Its log messages, standard output and standard error.
    pub logs: String,
}

impl CallReport {
    /// How it ended.
    pub fn outcome(&self) -> Outcome {
        match &self.result {
            Ok(_) => Outcome::Ok,
            Err(Failure::Limit(_)) => Outcome::Limit,
            Err(Failure::Cancelled) => Outcome::Cancelled,
            Err(_) if !self.denials.is_empty() => Outcome::Denied,
            Err(Failure::InvalidArguments(_)) => Outcome::Invalid,
            Err(_) => Outcome::Failed,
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

impl Broker {
    /// Makes a call and records it. When `cancelled` finishes, the guest is stopped at once.
    pub async fn call(
        &self,
        session: &Session,
        request: &CallRequest,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        self.audit.check_writable()?;
        let (id, started) = (new_id(), Instant::now());
        let arguments = request.arguments.to_string();
        let ran = self.run(session, &id, request, &arguments, cancelled).await;

        let excerpt = |text: &str| text.chars().take(AUDITED_CHARS).collect::<String>();
        let (outcome, error, unlisted_denials) = match &ran {
            Ok((report, unlisted)) => {
                (report.outcome(), report.result.as_ref().err().map(Failure::to_string), *unlisted)
            }
            Err(error) => (Outcome::Invalid, Some(error.to_string()), 0),
        };
        let event = Event::Call {
            tool: excerpt(&request.tool),
            arguments: excerpt(&arguments),
            workspace: session.workspace().to_owned(),
            outcome,
            error: error.as_deref().map(excerpt),
            millis: started.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            unlisted_denials,
        };
        self.audit.append(&request.skill, Some(session.id()), Some(&id), event)?;
        Ok(ran?.0)
    }

    async fn run(
        &self,
        session: &Session,
        id: &str,
        request: &CallRequest,
        arguments: &str,
        cancelled: impl Future<Output = ()>,
    ) -> Result<(CallReport, u64), Error> {
        let skill = self.skill(&request.skill)?;
        check_request(&skill, request)?;
        let grant = Arc::new(self.grant_for(session, &skill, request)?);
        let bundled = self.bundled(&skill.name);
        let package = bundled.is_none().then(|| self.library.package_folder(&skill));
        let folders = Folders {
            package: package.clone(),
            store: Some(self.library.store_folder(&skill)),
            scratch: Some(self.home.cache.clone()),
        };
        let read = |file: &str| match package {
            Some(package) => std::fs::read(package.join(file)),
            None => Ok(bundled.map(|bundled| bundled.component.to_vec()).unwrap_or_default()),
        };
        let observer = Arc::new(Observer {
            id: id.to_owned(),
            session: session.clone(),
            skill,
            library: self.library.clone(),
            audit: self.audit.clone(),
            seen: Default::default(),
        });

        let mut cancelled = std::pin::pin!(cancelled);
        let loaded = tokio::select! {
            loaded = self.load(&observer.skill, read) => Some(loaded?),
            () = &mut cancelled => None,
        };
        let Finished { result, logs } = match loaded {
            Some((sandbox, program)) => {
                sandbox
                    .call(
                        &program,
                        Call { grant, hook: observer.clone(), folders },
                        &request.tool,
                        arguments,
                        cancelled,
                    )
                    .await
            }
            None => Finished { result: Err(Failure::Cancelled), logs: String::new() },
        };
        let seen = std::mem::take(&mut *lock(&observer.seen));
        match seen.unrecorded {
            Some(error) => Err(error),
            None => Ok((
                CallReport { id: id.to_owned(), result, effects: seen.effects, denials: seen.denials, logs },
                seen.unlisted_denials,
            )),
        }
    }

    fn grant_for(&self, session: &Session, skill: &Record, request: &CallRequest) -> Result<Grant, Error> {
        let limits = self.limits(skill)?;
        Ok(Grant::compute(GrantInputs {
            added: &skill.consent.added.with(&self.without_links(&request.extra)?),
            mode: session.0.options.mode.unwrap_or(Mode::Full),
            named: &session.0.options.named,
            workspace: session.workspace(),
            limits: Limits { timeout: request.timeout.unwrap_or(limits.timeout), ..limits },
            ..self.grant_inputs(skill, &request.tool)
        }))
    }

    /// The worst that a tool could do under its skill's grant.
    pub fn risk(&self, skill: &Record, tool: &str) -> Risk {
        Grant::compute(self.grant_inputs(skill, tool)).risk()
    }

    /// What a grant is made of, before a session adds its part.
    pub(crate) fn grant_inputs<'a>(&'a self, skill: &'a Record, tool: &str) -> GrantInputs<'a> {
        static WHOLE_SKILL: ToolPermissions = ToolPermissions { read: None, write: None, net: None };
        GrantInputs {
            skill: &skill.name,
            third_party: !skill.is_bundled(),
            declared: &skill.manifest.permissions,
            approved: &skill.consent.approved,
            added: &skill.consent.added,
            tool: skill.manifest.tools.get(tool).unwrap_or(&WHOLE_SKILL),
            mode: Mode::Full,
            named: &[],
            workspace: "/".as_ref(),
            user_home: &self.home.user,
            gates: self.gates.clone(),
            limits: self.config.limits,
        }
    }
}

fn check_request(skill: &Record, request: &CallRequest) -> Result<(), Error> {
    let (name, tool) = (&skill.name, &request.tool);
    let tools: Vec<&str> = skill.tools.iter().map(|tool| tool.name.as_str()).collect();
    if tools.is_empty() {
        return Err(Error::Usage(format!(
            "{name} has no tools; it is instructions, which an agent loads in `skillcell run`"
        )));
    }
    if !tools.contains(&tool.as_str()) {
        return Err(Error::Usage(format!("{name} has no tool `{tool}`; it has {}", tools.join(", "))));
    }
    if !request.arguments.is_object() {
        return Err(Error::Usage(
            "the arguments must be one JSON object, such as {\"path\": \"notes.txt\"}".to_owned(),
        ));
    }
    Ok(())
}
