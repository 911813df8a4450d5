//! A tool call, from its request to its report.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use skillcell_format::{Permissions, SkillName, Span};
use skillcell_library::{Credentials, Record};
use skillcell_policy::Effect;
use skillcell_sandbox::{Call, Failure, Finished, Folders, Script};

use crate::attempt::Attempt;
use crate::connectors::with_internal_tools;
use crate::observer::Observer;
use crate::rehearsal::made_up_secrets;
use crate::turn::Turn;
use crate::undo::{Ending, UndoRecorder};
use crate::{Broker, CallReport, Error, Session, lock, transfer};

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

/// What a call runs.
pub(crate) enum Work<'a> {
    /// The tool of the skill that the request names.
    Tool,
    /// The same, of a connector that is set up in this way and not yet stored.
    Trial(&'a Record, &'a Credentials),
    /// The same export of the `transfer` component, with these arguments.
    Transfer(&'a Value),
    /// A command line, or why there is none to run.
    Script(&'a (dyn Fn(&Record) -> Result<Script, Error> + Sync)),
}

/// What is given to the sandbox.
pub(crate) enum Code<'a> {
    Component { export: &'a str, arguments: &'a Value },
    Transfer(&'a Value),
    Script(Script),
    Function,
}

impl Broker {
    /// Makes a call and records it. When `cancelled` finishes, the guest is stopped at once. A call that ran into
    /// another's change to a file is made again, if it left no trace.
    pub async fn call(
        &self,
        session: &Session,
        request: &CallRequest,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        let (started, mut cancelled, mut tries) = (Instant::now(), std::pin::pin!(cancelled), 0);
        loop {
            let report = match request.is_shell() {
                true => self.shell(session, request, &mut cancelled).await?,
                false => self.attempt(session, request, Work::Tool, &mut cancelled).await?,
            };
            tries += 1;
            let patience = request.timeout.unwrap_or(self.config.limits.timeout).0;
            if !report.can_be_repeated || tries == MAX_TRIES || started.elapsed() > patience {
                return Ok(report);
            }
            // Calls that ran into each other should not start again together.
            tokio::time::sleep(Duration::from_millis(rand::random_range(0..=2 * tries))).await;
        }
    }

    pub(crate) async fn attempt(
        &self,
        session: &Session,
        request: &CallRequest,
        work: Work<'_>,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        self.audit.check_room()?;
        let mut attempt = Attempt::new(session, &request.skill, &request.tool, &request.arguments);
        // Unboxed, this large future would be part of every caller's, and a deep caller would run out of stack.
        let ran = Box::pin(self.prepare_and_run(&mut attempt, request, work, cancelled)).await;
        self.conclude(attempt, ran)
    }

    async fn prepare_and_run(
        &self,
        attempt: &mut Attempt<'_>,
        request: &CallRequest,
        work: Work<'_>,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        let (skill, _lease) = match work {
            Work::Trial(skill, _) => self.check_record(skill).map(|()| (skill.clone(), None))?,
            _ => self.leased_skill(&request.skill).map(|(skill, lease)| (skill, Some(lease)))?,
        };
        let is_users_own = matches!(work, Work::Tool) && attempt.session.mode.is_none();
        let skill = if is_users_own { with_internal_tools(skill) } else { skill };
        attempt.session.check_mandate(&skill.name)?;
        let script = match work {
            Work::Script(script) => Some(script(&skill)?),
            Work::Trial(_, credentials) => {
                return self.call_connector(attempt, skill, request, Some(credentials), cancelled).await;
            }
            Work::Transfer(arguments) => {
                return self.run(attempt, skill, request, Code::Transfer(arguments), cancelled).await;
            }
            Work::Tool if skill.connector.is_some() => {
                return self.call_connector(attempt, skill, request, None, cancelled).await;
            }
            Work::Tool => check_request(&skill, request).map(|()| None)?,
        };
        attempt.secrets = match attempt.session.state.stand_in.get() {
            Some(_) => made_up_secrets(&skill),
            None => self.vault.secrets(&skill)?,
        };
        let code = match script {
            Some(script) => Code::Script(script),
            None if skill.manifest.functions.is_some() => Code::Function,
            None => Code::Component { export: &request.tool, arguments: &request.arguments },
        };
        self.run(attempt, skill, request, code, cancelled).await
    }

    /// Runs code under the grant of the request's tool, with the attempt's secrets.
    pub(crate) async fn run(
        &self,
        attempt: &mut Attempt<'_>,
        skill: Record,
        request: &CallRequest,
        code: Code<'_>,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        let (session, id) = (attempt.session, attempt.id.clone());
        let grant = Arc::new(self.grant_for(session, &skill, request, attempt.secrets.clone())?);
        // Whatever a third party's code returns or prints is that party's text.
        lock(&session.state.history).loaded.extend((!skill.is_bundled()).then(|| skill.name.clone()));
        let bundled = self.bundled(&skill.name);
        let package = (!skill.is_bundled()).then(|| self.library.package_folder(&skill));
        let folders = Folders {
            package: package.clone(),
            python: self.library.python_folder(&skill),
            store: Some(
                session
                    .state
                    .stores
                    .as_ref()
                    .map_or_else(|| self.library.store_folder(&skill), |own| own.join(skill.owner())),
            ),
            scratch: Some(self.scratch()),
        };
        let read = |file: &str| match package {
            Some(package) => std::fs::read(package.join(file)),
            None => Ok(bundled.map(|bundled| bundled.component.to_vec()).unwrap_or_default()),
        };
        let observer = Arc::new(Observer {
            recorder: Mutex::new(
                UndoRecorder::new(&self.history, &skill.name, session, &id).writing(grant.limits().written),
            ),
            id: id.clone(),
            session: session.clone(),
            skill,
            tool: request.tool.clone(),
            runs_script: matches!(code, Code::Script(_)),
            library: self.library.clone(),
            audit: self.audit.clone(),
            redactor: attempt.secrets.redactor().clone(),
            seen: Mutex::default(),
            turn: Turn::new(self.turns.clone()),
        });

        let call = Call { grant, hook: observer.clone(), folders };
        let mut cancelled = std::pin::pin!(cancelled);
        let ready = async {
            let place = session.state.instances.acquire().await;
            observer.turn.take().await;
            let program = match code {
                Code::Component { .. } => Some(self.load(&observer.skill, read).await?),
                Code::Transfer(_) => Some(self.load_logic(&observer.skill, transfer::COMPONENT).await?),
                _ => None,
            };
            Ok::<_, Error>((place, program))
        };
        let ready = tokio::select! {
            ready = ready => Some(ready?),
            () = &mut cancelled => None,
        };
        let Finished { result, logs } = match (&ready, &code) {
            (Some((_, Some(program))), Code::Component { export, arguments }) => {
                // Not even the user's own arguments carry a secret in.
                let arguments = attempt.secrets.redactor().json((*arguments).clone()).to_string();
                self.sandbox()?.call(program, call, export, &arguments, cancelled).await
            }
            (Some((_, Some(program))), Code::Transfer(arguments)) => {
                self.sandbox()?.call(program, call, &request.tool, &arguments.to_string(), cancelled).await
            }
            (Some(_), Code::Script(script)) => {
                let result = self.sandbox()?.script(self.runtimes_for_call(), call, script, cancelled).await;
                Finished { result: result.map(|()| Vec::new()), logs: String::new() }
            }
            (Some(_), Code::Function) => self.call_function(&observer.skill, call, request, cancelled).await?,
            _ => Finished { result: Err(Failure::Cancelled), logs: String::new() },
        };
        observer.turn.give_back();
        drop(ready);
        let seen = std::mem::take(&mut *lock(&observer.seen));
        let has_streams = matches!(&code, Code::Script(script) if script.console.lends_input());
        let is_repeatable = matches!(result, Err(Failure::Conflict { used_store: false, .. }))
            && !(has_streams || seen.was_asked || seen.effects.iter().any(Effect::is_external));
        let ending = Ending::after(&result, is_repeatable);
        let recorded = lock(&observer.recorder).finish(ending)?;
        let redacted = |effects: Vec<Effect>| effects.iter().map(|it| observer.redactor.effect(it)).collect::<Vec<_>>();
        let mut effects = seen.effects;
        if ending != Ending::Keep {
            effects.retain(|effect| effect.paths().is_empty());
            effects.extend(redacted(recorded.in_force));
        }
        if effects.iter().any(|effect| matches!(effect, Effect::Request { .. })) {
            session.read_remote_text();
        }
        let can_be_repeated = is_repeatable && effects.iter().all(|effect| effect.paths().is_empty());
        attempt.unlisted_denials = seen.unlisted_denials;
        let report = CallReport {
            not_kept: recorded.not_kept,
            taken_back: redacted(recorded.taken_back),
            can_be_redone: ending != Ending::Discard,
            can_be_repeated,
            logs,
            ..CallReport::new(id, result, effects, seen.denials)
        };
        seen.unrecorded.map_or(Ok(report), Err)
    }
}

pub(crate) fn check_request(skill: &Record, request: &CallRequest) -> Result<(), Error> {
    let (name, tool) = (&skill.name, &request.tool);
    let tools: Vec<&str> = skill.tools.iter().map(|tool| tool.name.as_str()).collect();
    if tools.is_empty() {
        return Err(Error::Usage(format!(
            "{name} has no tools; an agent loads its instructions in `skillcell run`, and `skillcell exec` runs any scripts"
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
