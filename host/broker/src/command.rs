//! The `host_command` tool: a native program for a model, in a compartment that holds the workspace.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_engine::Failure;
use skillcell_format::{PathRule, Permissions, ToolSpec};
use skillcell_library::Record;
use skillcell_policy::{CommandSituation, Effect, HostAccess, Reason};
use skillcell_sandbox::Channel;

use crate::attempt::Attempt;
use crate::native::{NativeRunner, Purpose};
use crate::own_tool::{AT_A_TERMINAL, decide};
use crate::runner::{Cancelled, Transcript};
use crate::{Broker, CallReport, CallRequest, Error, Result, Session, Stop, own_name, shell};

/// The tool's name.
pub const HOST_COMMAND: &str = "host_command";
/// The user's variables that every command gets.
pub(crate) const PASSED: [&str; 7] = ["LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "LOGNAME", "USER"];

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
                "network": {"type": "boolean", "description": "Whether it needs HTTP or HTTPS, which the user must approve."},
            },
            "required": ["argv"],
        }),
        output_schema: None,
    }
}

impl Broker {
    /// Runs a model's native command, if the session allows it, and records it.
    pub async fn host_command(&self, session: &Session, arguments: Value, stop: impl Stop) -> Result<CallReport> {
        let request = CallRequest::new(own_name(), HOST_COMMAND, arguments);
        command(Attempt::begin(self, session, &request)?, Purpose::Command, stop).await
    }

    /// Runs a command line that the user typed, under the same confinement. Typing it was their yes.
    pub async fn check_command(&self, session: &Session, line: &str, stop: impl Stop) -> Result<CallReport> {
        let request = CallRequest::new(own_name(), "check", json!({"argv": ["sh", "-c", line]}));
        command(Attempt::begin(self, session, &request)?, Purpose::Check, stop).await
    }
}

async fn command(mut attempt: Attempt<'_>, purpose: Purpose, stop: impl Stop) -> Result<CallReport> {
    let ran = Box::pin(run(&mut attempt, purpose, &mut std::pin::pin!(stop))).await;
    let mut report = attempt.conclude(ran)?;
    shell::add_output(&mut report);
    Ok(report)
}

async fn run(attempt: &mut Attempt<'_>, purpose: Purpose, stop: Cancelled<'_>) -> Result<CallReport> {
    let Attempt { broker, session, request, .. } = *attempt;
    let (settings, redactor, is_typed) = (&broker.config.native, &session.state.redactor, purpose == Purpose::Check);
    let (argv, folder, network) = parse(session, &request.arguments).map_err(Error::wrong_arguments)?;
    if let Some(placeholder) = argv.iter().filter(|_| !is_typed).find_map(|word| redactor.placeholder_in(word)) {
        return Err(Error::Arguments(format!(
            "the command was not run: {placeholder} stands for a secret, and a command would get that text and not \
                the value, so it could write it over the value; leave that part of the file as it is"
        )));
    }
    let effect = Effect::Command { argv: argv.clone(), folder: folder.clone(), network };
    let grant = broker.own_grant_with(session, HostAccess::Commands, &permissions(session, network)?);
    // Nobody should be asked about a command that cannot run.
    if let Some(cause) = grant.check_host_effect(&effect).ok().and_then(|()| broker.unconfined()) {
        return Err(Error::Unconfined(cause.to_owned()));
    }

    let reason = || {
        let (history, listed) = (session.state.history.lock(), &settings.allowed_commands);
        let (is_allowed, is_uncertain) =
            (is_typed || history.commands.contains(&effect), history.uncertain.contains(grant.skill()));
        CommandSituation { mode: session.mode(), listed, is_allowed, is_uncertain }.reason_to_ask(&argv, network)
    };
    let remedy = |reason: &Reason| match reason {
        Reason::Mode(_) => {
            format!("add {argv:?} to `allowed_commands` under [native] in {}", broker.home.config.display())
        }
        _ => AT_A_TERMINAL.to_owned(),
    };
    let not_run = |failure, denials| Ok(CallReport::new(attempt.id.clone(), Err(failure), Vec::new(), denials));
    let (decision, event) = tokio::select! {
        decided = decide(session, &grant, &effect, &[], reason, remedy) => decided,
        () = &mut *stop => return not_run(Failure::Cancelled, Vec::new()),
    };
    attempt.record(event)?;
    if let Err(denial) = decision {
        return not_run(Failure::Failed("it was not run".into()), vec![denial]);
    }

    let (mut script, printed) = Transcript::of(argv.iter().map(String::as_str), true);
    let names = PASSED.into_iter().chain(settings.pass_env.iter().map(String::as_str));
    let passed = names.filter(|name| !matches!(*name, "HOME" | "TMPDIR" | "PATH"));
    script.environment = passed.filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?))).collect();
    script.folder = Some(folder.to_string_lossy().into_owned());
    let native = NativeRunner { purpose, ..NativeRunner::new(broker, Arc::new(Record::of_own_tool(own_name()))) };
    let mut report = attempt.run_under(grant, native, &script, stop).await?;
    report.effects.insert(0, effect);
    report.effects.iter_mut().for_each(|effect| *effect = redactor.effect(effect));
    Ok(CallReport { logs: redactor.text(printed.text(Channel::Output)), ..report })
}

/// A command gets the workspace. With the network it gets any public host, and those that the user named for the task.
fn permissions(session: &Session, network: bool) -> Result<Permissions> {
    let mut permissions = Permissions { write: vec![PathRule::workspace()], ..Permissions::default() };
    if network {
        permissions.net = [&["https://*".parse()?, "http://*".parse()?], &session.state.named[..]].concat();
    }
    Ok(permissions)
}

/// The program and its arguments, its working folder, and whether it wants the network.
fn parse(session: &Session, arguments: &Value) -> Result<(Vec<String>, PathBuf, bool), String> {
    let Arguments { argv, folder, network } = Arguments::deserialize(arguments).map_err(|error| error.to_string())?;
    if argv.first().is_none_or(String::is_empty) || argv.iter().any(|word| word.contains('\0')) {
        return Err("`argv` must start with a program, and cannot hold a NUL character".to_owned());
    }
    let folder = session.workspace().join(folder.unwrap_or_default()).canonicalize().ok();
    let is_inside =
        |folder: &PathBuf| folder.is_dir() && folder.starts_with(session.workspace()) && !session.hides(folder);
    Ok((argv, folder.filter(is_inside).ok_or("`folder` must be a folder in the workspace")?, network.unwrap_or(false)))
}
