//! The `host_command` tool: a native program for a model, confined to the workspace.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_format::{PathRule, Span, ToolSpec};
use skillcell_native::{Command, Confinement, End, Ran};
use skillcell_policy::{CommandRule, CommandSituation, Denial, Effect, Reason};
use skillcell_sandbox::{Content, Failure};

use crate::attempt::Attempt;
use crate::audit::Event;
use crate::{Broker, CallReport, Error, Session, lock, own_name};

/// The tool's name.
pub const HOST_COMMAND: &str = "host_command";
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// `[native]` in the config.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NativeSettings {
    allowed_commands: Vec<CommandRule>,
    readable: Vec<PathRule>,
    pass_env: Vec<String>,
    timeout: Span,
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
        let (argv, folder, network) = parse(session, arguments).map_err(Error::Usage)?;
        let effect = Effect::Command { argv: argv.clone(), folder: folder.clone(), network };
        let report = |result, effects, denials| CallReport {
            id: attempt.id.clone(),
            result,
            effects,
            denials,
            not_kept: Vec::new(),
            logs: String::new(),
        };

        let mut cancelled = std::pin::pin!(cancelled);
        let allowed = async {
            let decision = self.allow_command(attempt, &effect, &argv, network, is_typed).await?;
            let turn = if decision.is_ok() { Some(self.turn_in(session.workspace()).await?) } else { None };
            Ok::<_, Error>((turn, decision))
        };
        let (_turn, decision) = tokio::select! {
            decision = allowed => decision?,
            () = &mut cancelled => return Ok(report(Err(Failure::Cancelled), Vec::new(), Vec::new())),
        };
        if let Err(denial) = decision {
            return Ok(report(Err(Failure::Failed("it was not run".to_owned())), Vec::new(), vec![denial]));
        }

        session.read_private_data();
        let readable: Vec<_> =
            settings.readable.iter().map(|rule| rule.locate(&self.home.user, &self.home.user)).collect();
        let command = Command {
            argv: &argv,
            workspace: session.workspace(),
            folder: &folder,
            gates: &session.state.gates,
            user_home: Some(&self.home.user),
            network,
            readable: &readable,
            pass_env: &settings.pass_env,
            timeout: settings.timeout.0,
            max_output: MAX_OUTPUT_BYTES,
            redactor,
        };
        let ran = command.run(self.confinement(), cancelled).await;
        let Ran { end, output, effects, set_aside } = ran.map_err(|error| Error::Usage(error.to_string()))?;

        let effects: Vec<_> = [effect].iter().chain(&effects).map(|effect| redactor.effect(effect)).collect();
        let denials: Vec<_> = set_aside.iter().map(|path| gated(redactor.text(path.display().to_string()))).collect();
        let written = effects[1..].iter().map(|effect| Event::Effect { effect: effect.clone() });
        let denied =
            denials.iter().map(|denial| Event::Denial { attempt: denial.attempt.clone(), rule: denial.rule.clone() });
        for event in written.chain(denied) {
            self.audit.append(&own_name(), Some(session.id()), Some(&attempt.id), event)?;
        }
        let failed = |how: String| Err(Failure::Failed(format!("{how}\n{output}")));
        let result = match end {
            End::Exited(0) => Ok(vec![Content::Text(output.clone())]),
            End::Exited(code) => failed(format!("it exited with {code}")),
            End::Signalled(signal) => failed(format!("it was ended by signal {signal}")),
            End::TimedOut => {
                failed(format!("it was stopped after {}, the `timeout` under [native] in the config", settings.timeout))
            }
            End::Cancelled => Err(Failure::Cancelled),
        };
        Ok(report(result, effects, denials))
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

fn parse(session: &Session, arguments: &Value) -> Result<(Vec<String>, PathBuf, bool), String> {
    let Arguments { argv, folder, network } =
        Arguments::deserialize(arguments).map_err(|error| format!("wrong arguments: {error}"))?;
    if argv.first().is_none_or(String::is_empty) {
        return Err("wrong arguments: `argv` must start with a program".to_owned());
    }
    let folder = session.workspace().join(folder.unwrap_or_default()).canonicalize().ok();
    let folder = folder.filter(|folder| folder.starts_with(session.workspace()) && !session.state.gates.hides(folder));
    Ok((argv, folder.ok_or("wrong arguments: `folder` must be a folder in the workspace")?, network.unwrap_or(false)))
}

fn gated(path: String) -> Denial {
    let rule = "gate: other programs would trust that name, so the file was set aside under another".to_owned();
    Denial { skill: own_name().to_string(), attempt: format!("create a gated file, now at {path}"), rule, remedy: None }
}
