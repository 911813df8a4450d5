//! The `host_command` tool: a native program for a model, confined to the workspace.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_format::{Span, ToolSpec};
use skillcell_journal::{AuditEvent, Ending};
use skillcell_native::{Command, Confinement, End, Held, Ran, RunsLaterGuard};
use skillcell_policy::{CommandSituation, Denial, Effect, Gate, HostAccess, Reason};
use skillcell_sandbox::{Content, Failure};
use tracing::Instrument;

use crate::attempt::Attempt;
use crate::command_guard::{guard_folder, taken_back};
use crate::own_tool::{AT_A_TERMINAL, decide};
use crate::runner::Cancelled;
use crate::{Broker, CallReport, CallRequest, Error, Result, Session, Stop, own_name};

/// The tool's name.
pub const HOST_COMMAND: &str = "host_command";
const MAX_OUTPUT_BYTES: usize = 1 << 20;
const LOST_REPOSITORY: &str = "it made a repository or a work tree whose git data cannot stay, so that was taken away; \
    use a plain `git clone` or `git init`, or `git worktree add` with a folder in the workspace";
const PARTLY_TAKEN_BACK: &str = "it exited with 0, but the denied changes are not in place, and its other changes are. \
    Git's own records were not put back, so after a git command check `git status` before you commit";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    argv: Vec<String>,
    folder: Option<PathBuf>,
    network: Option<bool>,
    unlock: Option<Vec<PathBuf>>,
}

/// A command whose arguments have been checked.
struct Request {
    argv: Vec<String>,
    folder: PathBuf,
    network: bool,
    /// The runs-later paths that the user is asked to open before the command starts.
    unlock: Vec<PathBuf>,
}

/// The tool as a model is told of it.
pub fn host_command_spec() -> ToolSpec {
    ToolSpec {
        name: HOST_COMMAND.to_owned(),
        description: "Runs a native program of the user's machine, such as git or a compiler, confined to the workspace. \
            There is no shell: no pipes, globs or variables. The user may be asked, so prefer any other tool that can do the job."
            .to_owned(),
        input_schema: json!({
            "type": "object",
            "properties": {
                "argv": {"type": "array", "items": {"type": "string"}, "description": "The program, then each argument."},
                "folder": {"type": "string", "description": "Where in the workspace it starts."},
                "network": {"type": "boolean", "description": "Whether it needs the network, which the user must approve."},
                "unlock": {"type": "array", "items": {"type": "string"}, "description": "Locked paths that it must change."},
            },
            "required": ["argv"],
        }),
        output_schema: None,
    }
}

impl Broker {
    /// Runs a model's native command, if the session allows it, and records it.
    pub async fn host_command(&self, session: &Session, arguments: Value, stop: impl Stop) -> Result<CallReport> {
        command(Attempt::begin(self, session, &CallRequest::new(own_name(), HOST_COMMAND, arguments))?, false, stop)
            .await
    }

    /// Runs a command line that the user typed, under the same confinement. Typing it was their yes.
    pub async fn check_command(&self, session: &Session, line: &str, stop: impl Stop) -> Result<CallReport> {
        let request = CallRequest::new(own_name(), "check", json!({"argv": ["sh", "-c", line]}));
        command(Attempt::begin(self, session, &request)?, true, stop).await
    }

    /// Why native commands cannot be confined here, if they cannot.
    pub fn unconfined(&self) -> Option<&str> {
        match self.confinement.get_or_init(Confinement::detect) {
            Confinement::Unavailable(cause) => Some(cause),
            Confinement::Bubblewrap(_) => None,
        }
    }
}

/// `is_typed` says that the user wrote the command, and not a model.
async fn command(attempt: Attempt<'_>, is_typed: bool, stop: impl Stop) -> Result<CallReport> {
    let ran = run(&attempt, is_typed, &mut std::pin::pin!(stop)).instrument(attempt.span.clone()).await;
    attempt.conclude(ran)
}

async fn run(attempt: &Attempt<'_>, is_typed: bool, stop: Cancelled<'_>) -> Result<CallReport> {
    let Attempt { broker, session, request, .. } = *attempt;
    let grant = &broker.own_grant(session, HostAccess::Commands);
    let (home, settings, redactor) = (&broker.home, &broker.config.native, &session.state.redactor);
    let Request { argv, folder, network, unlock } =
        parse(session, &request.arguments).map_err(Error::wrong_arguments)?;
    if let Some(placeholder) = argv.iter().filter(|_| !is_typed).find_map(|word| redactor.placeholder_in(word)) {
        return Err(Error::Arguments(format!(
            "the command was not run: {placeholder} stands for a secret, and a command would get that text and not \
                the value, so it could write it over the value; leave that part of the file as it is"
        )));
    }
    let effect = Effect::Command { argv: argv.clone(), folder: folder.clone(), network };
    let report = |result, effects, denials| CallReport::new(attempt.id.clone(), result, effects, denials);

    let reason = || {
        let (history, listed) = (session.state.history.lock(), &settings.allowed_commands);
        let (is_allowed, is_uncertain) =
            (is_typed || history.commands.contains(&effect), history.uncertain.contains(grant.skill()));
        let (mode, unconfined) = (session.mode(), broker.unconfined());
        CommandSituation { mode, unconfined, listed, is_allowed, is_uncertain }.reason_to_ask(&argv, network)
    };
    let remedy = |reason: &Reason| match reason {
        Reason::Mode(_) => format!("add {argv:?} to `allowed_commands` under [native] in {}", home.config.display()),
        Reason::Unconfined(_) => format!("install bubblewrap, or {AT_A_TERMINAL}"),
        _ => AT_A_TERMINAL.to_owned(),
    };
    let (mut allowed, mut denials) = (session.opened_to_commands(), Vec::new());
    let admit = async {
        let (decision, event) = decide(session, grant, &effect, reason, remedy).await;
        attempt.record(event)?;
        if let Err(denial) = decision {
            return Ok(Err(denial));
        }
        for path in unlock.into_iter().filter(|_| session.has_third_party_text()) {
            if denials.is_empty() && !allowed.iter().any(|open| path.starts_with(open)) {
                match session.ask_to_open(&effect, &path).await {
                    Ok(()) => allowed.push(path),
                    Err(denial) => denials.push(denial),
                }
            }
        }
        lock_workspace(grant.workspace()).await.map(Ok)
    };
    let decision = tokio::select! {
        decision = admit => decision?,
        () = &mut *stop => return Ok(report(Err(Failure::Cancelled), Vec::new(), Vec::new())),
    };
    let lock = match decision {
        Ok(lock) => lock,
        Err(denial) => return Ok(report(Err(Failure::Failed("it was not run".into())), Vec::new(), vec![denial])),
    };

    session.read_private_data();
    let readable: Vec<_> = settings.readable.iter().map(|rule| rule.locate(&home.user, &home.user)).collect();
    let guard_folder = session.has_third_party_text().then(|| guard_folder(home, session, &attempt.id)).transpose()?;
    let command = Command {
        argv: &argv,
        workspace: grant.workspace(),
        folder: &folder,
        gates: grant.gates(),
        guard: guard_folder.as_deref().map(|folder| RunsLaterGuard { folder, allowed: &allowed }),
        user_home: Some(&home.user),
        network,
        readable: &readable,
        pass_env: &settings.pass_env,
        timeout: grant.limits().timeout.0,
        max_output: MAX_OUTPUT_BYTES,
        redactor,
    };
    let mut was_cancelled = false;
    let stopped = async {
        (&mut *stop).await;
        was_cancelled = true;
    };
    let ran = command.run(broker.confinement.get_or_init(Confinement::detect), stopped).await;
    if network {
        session.read_remote_text();
    }
    let ran = ran?;
    // A question can wait for a day, and must hold up no other command.
    drop(lock);

    let mut effects = vec![redactor.effect(&effect)];
    effects.extend(record_effects(attempt, &ran.effects)?);
    denials.extend(ran.set_aside.iter().map(|path| gated(redactor.text(path.display().to_string()))));
    let mut result = result_of(&ran, grant.limits().timeout);
    let mut is_whole = ran.set_aside.is_empty();
    if let Some(held) = &ran.held {
        let applied = tokio::select! {
            biased;
            () = async { if !was_cancelled { stop.await } } => {
                result = Err(Failure::Cancelled);
                Err(session.denial_of(held, "the command was cancelled".to_owned()))
            }
            applied = apply_if_allowed(session, held) => applied?,
        };
        is_whole &= applied.is_ok();
        match applied {
            Ok(()) => effects.extend(record_effects(attempt, &held.effects)?),
            Err(denial) => denials.push(taken_back(denial, held)),
        }
    }
    // The user's check is run for its verdict, which stands without the files that it left.
    if !is_whole && !is_typed && result.is_ok() {
        result = Err(Failure::Failed(format!("{PARTLY_TAKEN_BACK}\n{}", ran.output)));
    }
    denials.iter().try_for_each(|denial| attempt.record(denial.clone().into()))?;
    if effects.len() > 1 {
        let mut recorder = attempt.undo_recorder();
        recorder.note_lasting(effects[1..].to_vec()).and_then(|()| recorder.finish(Ending::Keep))?;
    }
    Ok(report(result, effects, denials))
}

async fn apply_if_allowed(session: &Session, held: &Held) -> Result<Result<(), Denial>> {
    if let Err(denial) = session.ask_to_apply(held).await {
        return Ok(Err(denial));
    }
    let _lock = lock_workspace(session.workspace()).await?;
    match held.apply() {
        Err(error @ skillcell_native::Error::ChangedMeanwhile(_)) => {
            Ok(Err(session.denial_of(held, error.to_string())))
        }
        applied => Ok(applied.map(Ok)?),
    }
}

/// Adds the effects to the audit log, and returns them with no secret in them.
fn record_effects(attempt: &Attempt<'_>, effects: &[Effect]) -> Result<Vec<Effect>> {
    let redacted = effects.iter().map(|effect| attempt.session.state.redactor.effect(effect));
    redacted.map(|effect| attempt.record(AuditEvent::Effect { effect: effect.clone() }).map(|()| effect)).collect()
}

fn result_of(ran: &Ran, timeout: Span) -> Result<Vec<Content>, Failure> {
    let how = match ran.end {
        End::Exited(0) if ran.has_lost_repository() => LOST_REPOSITORY.to_owned(),
        End::Exited(0) => return Ok(vec![Content::Text(ran.output.clone())]),
        End::Exited(code) if !ran.locked.is_empty() => format!(
            "it exited with {code}. These paths were locked, since they may later run outside the sandbox: {:?}. \
            If it must change one, call {HOST_COMMAND} with that path in `unlock`, and the user is asked",
            ran.locked
        ),
        End::Exited(code) => format!("it exited with {code}"),
        End::Signalled(signal) => format!("it was ended by signal {signal}"),
        End::TimedOut => format!("it was stopped after {timeout}, the `timeout` under [native] in the config"),
        End::Cancelled => return Err(Failure::Cancelled),
    };
    Err(Failure::Failed(format!("{how}\n{}", ran.output)))
}

/// Two commands at once in one workspace could uncover gated files for each other, so each waits for this lock.
async fn lock_workspace(workspace: &Path) -> Result<File> {
    let fail = skillcell_library::Error::at(workspace);
    Ok(skillcell_ambient::lock::when_free(File::open(workspace).map_err(&fail)?).await.map_err(&fail)?)
}

fn parse(session: &Session, arguments: &Value) -> Result<Request, String> {
    let Arguments { argv, folder, network, unlock } =
        Arguments::deserialize(arguments).map_err(|error| error.to_string())?;
    if argv.first().is_none_or(String::is_empty) {
        return Err("`argv` must start with a program".to_owned());
    }
    let folder = session.workspace().join(folder.unwrap_or_default()).canonicalize().ok();
    let folder = folder.filter(|folder| folder.starts_with(session.workspace()) && !session.state.gates.hides(folder));
    let folder = folder.ok_or("`folder` must be a folder in the workspace")?;
    let unlock: Vec<PathBuf> = unlock.iter().flatten().map(|path| folder.join(path).components().collect()).collect();
    let runs_later = |path: &&PathBuf| {
        path.starts_with(session.workspace())
            && !path.components().any(|part| part == Component::ParentDir)
            && matches!(session.state.gates.on(path), Some((Gate::RunsLater, _)))
    };
    if let Some(path) = unlock.iter().find(|path| !runs_later(path)) {
        return Err(format!("`unlock` takes paths that a result called locked, and not {path:?}"));
    }
    Ok(Request { argv, folder, network: network.unwrap_or(false), unlock })
}

fn gated(path: String) -> Denial {
    let rule = "gate: other programs would trust that name, so the file was set aside under another".to_owned();
    Denial { skill: own_name().to_string(), attempt: format!("create a gated file, now at {path}"), rule, remedy: None }
}
