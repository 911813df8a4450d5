//! `skillcell wrap`.

mod relay;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use skillcell_broker::{Broker, CallReport, Failure, Launch, Profile, Session, SessionOptions};
use skillcell_format::{NetRule, SkillName};
use skillcell_policy::{Effect, Mode};
use skillcell_session::{SessionSetup, Worker};

use self::relay::Relay;
use super::AllowLocal;
use super::allow::variable;
use crate::{on_interrupt, terminal};

/// The user's variables that describe the terminal.
const OF_TERMINAL: [&str; 4] = ["TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR"];
const MAX_NAME_CHARS: usize = 50;

#[derive(Args)]
#[command(
    after_help = "Its key comes from its provider's usual variable. Exits with the program's own code, or with 3 if that is 0 and a change was refused.\n\n\
    Examples:\n  skillcell wrap -- claude\n  skillcell wrap --allow-net 'GET https://registry.npmjs.org' -- codex\n  \
    skillcell wrap --perm plan -- make test"
)]
pub struct Wrap {
    /// How much is done without asking: plan, ask, auto (the default) or full
    #[arg(long, value_name = "MODE")]
    perm: Option<Mode>,
    /// The folder to work in
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    workspace: PathBuf,
    #[command(flatten)]
    allow: AllowLocal,
    /// Requests to send besides those to its provider: '[METHODS ]scheme://host[:port][/path]' (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
    /// The agent whose provider and settings it gets, if its program has another name than usual
    #[arg(long, value_name = "NAME")]
    agent: Option<SkillName>,
    /// A variable for it (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// Let it delete or replace a file that cannot be kept for undo
    #[arg(long)]
    allow_irreversible: bool,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Wrap {
    pub async fn run(self, broker: Broker) -> Result<u8> {
        let (setup, relay, stop) = (SessionSetup::open(broker, None)?, Arc::new(Relay::new()), on_interrupt()?);
        let (broker, (name, profile)) = (&setup.broker, self.profile(&setup.broker)?);
        let options = SessionOptions {
            mode: Some(self.perm.unwrap_or(setup.settings.agent.perm)),
            named: self.allow_net,
            approver: terminal::can_ask().then(|| relay.clone() as _),
            allows_irreversible: self.allow_irreversible,
            redactor: setup.redactor(&Worker::Agent(name.clone(), profile.clone().into()))?,
            ..SessionOptions::default()
        };
        let session = broker.session(&self.workspace, options)?;
        session.warn_if_gated();
        let of_terminal = OF_TERMINAL.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?)));
        let command = [&self.command[..1], &profile.arguments, &self.command[1..]].concat();
        let launch = Launch {
            profile,
            environment: of_terminal.chain(self.env).collect(),
            extra: self.allow.permissions(),
            terminal: relay.terminal(),
            ..Launch::new(name, command)
        };
        let (confined, streams) = broker.confine(&session, launch).await?;
        let following = async {
            stop.run_until_cancelled(confined.follow()).await;
            confined.finish(broker, stop.is_cancelled()).await
        };
        let (relayed, report) = tokio::join!(relay.run(streams), following);
        relay.restore();
        relayed?;
        let report = report?;
        summarise(&report, &session);
        Ok(match report.result {
            Ok(_) => 0,
            Err(Failure::Exited(code)) => code,
            Err(Failure::Failed(_)) => 3,
            Err(Failure::Cancelled) => 130,
            Err(failure) => {
                note!("error: {} was stopped: {failure}", self.command[0]);
                4
            }
        })
    }

    /// The profile that is named, or else the program's own. Any other program has an empty one, and a store under its own name.
    fn profile(&self, broker: &Broker) -> Result<(SkillName, Profile)> {
        let (program, mut profiles) = (Path::new(&self.command[0]), broker.agent_profiles()?);
        if let Some(name) = &self.agent {
            let names: Vec<_> = profiles.keys().map(ToString::to_string).collect();
            return profiles
                .remove_entry(name)
                .with_context(|| format!("there is no agent `{name}`; there are {}", names.join(", ")));
        }
        let file = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let file = format!("{file:.MAX_NAME_CHARS$}");
        let words = file.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let plain = ["wrap"].into_iter().chain(words).collect::<Vec<_>>().join("-").parse()?;
        Ok(profiles.into_iter().find(|(_, profile)| profile.is_of(program)).unwrap_or((plain, Profile::default())))
    }
}

fn summarise(report: &CallReport, session: &Session) {
    let mut shown = BTreeSet::new();
    for denial in report.denials.iter().map(ToString::to_string).filter(|denial| shown.insert(denial.clone())) {
        note!("denied: {denial}");
    }
    report.warnings().for_each(|warning| note!("{warning}"));
    let changed = report.effects.iter().flat_map(Effect::paths).collect::<BTreeSet<_>>().len();
    if changed > 0 {
        let (id, paths) = (session.id(), if changed == 1 { "path" } else { "paths" });
        note!(
            "It changed {changed} {paths}.\n  to see that: skillcell audit --session {id}\n  to take it back: skillcell undo {id}"
        );
    }
}
