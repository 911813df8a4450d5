//! The `host_command` tool: a native program for a model, confined to the workspace.

use std::fs::{File, TryLockError};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_format::{PathRule, Span, ToolSpec};
use skillcell_native::{Command, Confinement, End, Held, Ran, RunsLaterGuard};
use skillcell_policy::{CommandRule, CommandSituation, Denial, Effect, Gate, Reason};
use skillcell_sandbox::{Content, Failure};

use crate::attempt::Attempt;
use crate::audit::Event;
use crate::command_guard::taken_back;
use crate::undo::{Ending, UndoRecorder};
use crate::{Broker, CallReport, Error, Session, lock, own_name};

/// The tool's name.
pub const HOST_COMMAND: &str = "host_command";
const MAX_OUTPUT_BYTES: usize = 1 << 20;
const LOST_REPOSITORY: &str = "it made a repository or a work tree whose git data cannot stay, so that was taken away; \
    use a plain `git clone` or `git init`, or `git worktree add` with a folder in the workspace";
const PARTLY_TAKEN_BACK: &str = "it exited with 0, but the denied changes are not in place, and its other changes are. \
    Git's own records were not put back, so after a git command check `git status` before you commit";

/// `[native]` in the config.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NativeSettings {
    allowed_commands: Vec<CommandRule>,
    readable: Vec<PathRule>,
    pass_env: Vec<String>,
    pub(crate) timeout: Span,
}

impl Default for NativeSettings {
    fn default() -> Self {
        Self { allowed_commands: Vec::new(), readable: Vec::new(), pass_env: Vec::new(), timeout: Span::secs(600) }
    }
}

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
    pub async fn host_command(
        &self,
        session: &Session,
        arguments: &Value,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        self.command(session, HOST_COMMAND, arguments, false, cancelled).await
    }

    /// Runs a command line that the user typed, under the same confinement. Typing it was their yes.
    pub async fn check_command(
        &self,
        session: &Session,
        line: &str,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        self.command(session, "check", &json!({"argv": ["sh", "-c", line]}), true, cancelled).await
    }

    /// Why native commands cannot be confined here, if they cannot.
    pub fn unconfined(&self) -> Option<&str> {
        match self.confinement() {
            Confinement::Unavailable(cause) => Some(cause),
            Confinement::Bubblewrap(_) => None,
        }
    }

    fn confinement(&self) -> &Confinement {
        self.confinement.get_or_init(Confinement::detect)
    }

    async fn command(
        &self,
        session: &Session,
        tool: &str,
        arguments: &Value,
        is_typed: bool,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        self.audit.check_room()?;
        let name = own_name();
        let attempt = Attempt::new(session, &name, tool, arguments);
        let ran = self.run_command(&attempt, arguments, is_typed, cancelled).await;
        self.conclude(attempt, ran)
    }

    async fn run_command(
        &self,
        attempt: &Attempt<'_>,
        arguments: &Value,
        is_typed: bool,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        let (session, settings, redactor) = (attempt.session, &self.config.native, &attempt.session.state.redactor);
        let Request { argv, folder, network, unlock } = parse(session, arguments).map_err(Error::Usage)?;
        if let Some(placeholder) = argv.iter().filter(|_| !is_typed).find_map(|word| redactor.placeholder_in(word)) {
            return Err(Error::Usage(format!(
                "the command was not run: {placeholder} stands for a secret, and a command would get that text and not \
                the value, so it could write it over the value; leave that part of the file as it is"
            )));
        }
        let effect = Effect::Command { argv: argv.clone(), folder: folder.clone(), network };
        let report = |result, effects, denials| CallReport::new(attempt.id.clone(), result, effects, denials);

        let mut cancelled = std::pin::pin!(cancelled);
        let (mut allowed, mut denials) = (session.opened_to_commands(), Vec::new());
        let decide = async {
            if let Err(denial) = self.allow_command(attempt, &effect, &argv, network, is_typed).await? {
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
            self.turn_in(session.workspace()).await.map(Ok)
        };
        let decision = tokio::select! {
            decision = decide => decision?,
            () = &mut cancelled => return Ok(report(Err(Failure::Cancelled), Vec::new(), Vec::new())),
        };
        let turn = match decision {
            Ok(turn) => turn,
            Err(denial) => {
                return Ok(report(Err(Failure::Failed("it was not run".to_owned())), Vec::new(), vec![denial]));
            }
        };

        session.read_private_data();
        let readable: Vec<_> =
            settings.readable.iter().map(|rule| rule.locate(&self.home.user, &self.home.user)).collect();
        let guard_folder =
            session.has_third_party_text().then(|| self.guard_folder(session, &attempt.id)).transpose()?;
        let command = Command {
            argv: &argv,
            workspace: session.workspace(),
            folder: &folder,
            gates: &session.state.gates,
            guard: guard_folder.as_deref().map(|folder| RunsLaterGuard { folder, allowed: &allowed }),
            user_home: Some(&self.home.user),
            network,
            readable: &readable,
            pass_env: &settings.pass_env,
            timeout: settings.timeout.0,
            max_output: MAX_OUTPUT_BYTES,
            redactor,
        };
        let mut was_cancelled = false;
        let stop = async {
            cancelled.as_mut().await;
            was_cancelled = true;
        };
        let ran = command.run(self.confinement(), stop).await;
        if network {
            session.read_remote_text();
        }
        let ran = ran.map_err(|error| Error::Usage(error.to_string()))?;
        // A question can wait for a day, and must hold up no other command.
        drop(turn);

        let mut effects = vec![redactor.effect(&effect)];
        effects.extend(self.record_effects(attempt, &ran.effects)?);
        denials.extend(ran.set_aside.iter().map(|path| gated(redactor.text(path.display().to_string()))));
        let mut result = self.result_of(&ran, ran.output.clone());
        let mut is_whole = ran.set_aside.is_empty();
        if let Some(held) = &ran.held {
            let applied = tokio::select! {
                biased;
                () = async { if !was_cancelled { cancelled.await } } => {
                    result = Err(Failure::Cancelled);
                    Err(session.denial_of(held, "the command was cancelled".to_owned()))
                }
                applied = self.apply_if_allowed(session, held) => applied?,
            };
            is_whole &= applied.is_ok();
            match applied {
                Ok(()) => effects.extend(self.record_effects(attempt, &held.effects)?),
                Err(denial) => denials.push(taken_back(denial, held)),
            }
        }
        // The user's check is run for its verdict, which stands without the files that it left.
        if !is_whole && !is_typed && result.is_ok() {
            result = Err(Failure::Failed(format!("{PARTLY_TAKEN_BACK}\n{}", ran.output)));
        }
        for Denial { attempt: what, rule, .. } in &denials {
            let event = Event::Denial { attempt: what.clone(), rule: rule.clone() };
            self.audit.append(&own_name(), Some(session.id()), Some(&attempt.id), event)?;
        }
        if effects.len() > 1 {
            let mut recorder = UndoRecorder::new(&self.history, &own_name(), session, &attempt.id);
            recorder.note_lasting(effects[1..].to_vec()).and_then(|()| recorder.finish(Ending::Keep))?;
        }
        Ok(report(result, effects, denials))
    }

    async fn apply_if_allowed(&self, session: &Session, held: &Held) -> Result<Result<(), Denial>, Error> {
        if let Err(denial) = session.ask_to_apply(held).await {
            return Ok(Err(denial));
        }
        let _turn = self.turn_in(session.workspace()).await?;
        match held.apply() {
            Err(error @ skillcell_native::Error::ChangedMeanwhile(_)) => {
                Ok(Err(session.denial_of(held, error.to_string())))
            }
            applied => applied.map(Ok).map_err(|error| Error::Usage(error.to_string())),
        }
    }

    /// Adds the effects to the audit log, and returns them with no secret in them.
    fn record_effects(
        &self,
        Attempt { id, session, .. }: &Attempt<'_>,
        effects: &[Effect],
    ) -> Result<Vec<Effect>, Error> {
        let record = |effect| {
            let effect = session.state.redactor.effect(effect);
            self.audit.append(&own_name(), Some(session.id()), Some(id), Event::Effect { effect: effect.clone() })?;
            Ok(effect)
        };
        effects.iter().map(record).collect()
    }

    fn result_of(&self, ran: &Ran, output: String) -> Result<Vec<Content>, Failure> {
        let failed = |how: &str| Err(Failure::Failed(format!("{how}\n{output}")));
        match ran.end {
            End::Exited(0) if ran.has_lost_repository() => failed(LOST_REPOSITORY),
            End::Exited(0) => Ok(vec![Content::Text(output)]),
            End::Exited(code) if !ran.locked.is_empty() => failed(&format!(
                "it exited with {code}. These paths were locked, since they may later run outside the sandbox: {:?}. \
                If it must change one, call {HOST_COMMAND} with that path in `unlock`, and the user is asked",
                ran.locked
            )),
            End::Exited(code) => failed(&format!("it exited with {code}")),
            End::Signalled(signal) => failed(&format!("it was ended by signal {signal}")),
            End::TimedOut => failed(&format!(
                "it was stopped after {}, the `timeout` under [native] in the config",
                self.config.native.timeout
            )),
            End::Cancelled => Err(Failure::Cancelled),
        }
    }

    /// Two commands at once in one workspace could uncover gated files for each other, so each waits its turn.
    async fn turn_in(&self, workspace: &Path) -> Result<File, Error> {
        let folder = File::open(workspace).map_err(skillcell_library::Error::at(workspace))?;
        while let Err(TryLockError::WouldBlock) = folder.try_lock() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(folder)
    }

    async fn allow_command(
        &self,
        attempt: &Attempt<'_>,
        effect: &Effect,
        argv: &[String],
        network: bool,
        is_typed: bool,
    ) -> Result<Result<(), Denial>, Error> {
        let reason = || {
            let history = lock(&attempt.session.state.history);
            let situation = CommandSituation {
                mode: attempt.session.mode(),
                unconfined: self.unconfined(),
                listed: &self.config.native.allowed_commands,
                is_allowed: is_typed || history.commands.contains(effect),
                is_uncertain: history.uncertain.contains(&own_name()),
            };
            situation.reason_to_ask(argv, network)
        };
        let remedy = |reason: &Reason| match reason {
            Reason::Mode(_) => {
                format!("add {argv:?} to `allowed_commands` under [native] in {}", self.home.config.display())
            }
            Reason::Unconfined(_) => "install bubblewrap, or run the task at a terminal".to_owned(),
            _ => "run the task at a terminal".to_owned(),
        };
        self.allow_own(attempt.session, Some(&attempt.id), effect, reason, remedy).await
    }
}

fn parse(session: &Session, arguments: &Value) -> Result<Request, String> {
    let Arguments { argv, folder, network, unlock } =
        Arguments::deserialize(arguments).map_err(|error| format!("wrong arguments: {error}"))?;
    if argv.first().is_none_or(String::is_empty) {
        return Err("wrong arguments: `argv` must start with a program".to_owned());
    }
    let folder = session.workspace().join(folder.unwrap_or_default()).canonicalize().ok();
    let folder = folder.filter(|folder| folder.starts_with(session.workspace()) && !session.state.gates.hides(folder));
    let folder = folder.ok_or("wrong arguments: `folder` must be a folder in the workspace")?;
    let unlock: Vec<PathBuf> = unlock.iter().flatten().map(|path| folder.join(path).components().collect()).collect();
    let runs_later = |path: &&PathBuf| {
        path.starts_with(session.workspace())
            && !path.components().any(|part| part == Component::ParentDir)
            && matches!(session.state.gates.on(path), Some((Gate::RunsLater, _)))
    };
    if let Some(path) = unlock.iter().find(|path| !runs_later(path)) {
        return Err(format!("wrong arguments: `unlock` takes paths that a result called locked, and not {path:?}"));
    }
    Ok(Request { argv, folder, network: network.unwrap_or(false), unlock })
}

fn gated(path: String) -> Denial {
    let rule = "gate: other programs would trust that name, so the file was set aside under another".to_owned();
    Denial { skill: own_name().to_string(), attempt: format!("create a gated file, now at {path}"), rule, remedy: None }
}
