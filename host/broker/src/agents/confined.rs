//! One run of an agent: its grant, its start, and its changes and denials as they come.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use serde_json::{Value, json};
use skillcell_engine::{Failure, Finished, Hook, Store, Watch};
use skillcell_format::{PathRule, Permissions, SkillName};
use skillcell_library::Record;
use skillcell_native::{Installed, Resident, Terminal, locate};
use skillcell_policy::{Denial, Effect, Grant, GrantInputs, HostAccess, Limits, Mode, Reason, Secrets};

use super::{Profile, Streams};
use crate::attempt::Attempt;
use crate::command::PASSED;
use crate::native::resident::{self, Start};
use crate::native::{NativeRunner, Purpose, how_to_install};
use crate::observer::Observer;
use crate::own_tool::{AT_A_TERMINAL, decide};
use crate::{Broker, CallReport, CallRequest, Error, Result, Session};

/// A program to run for as long as it lasts.
pub struct Launch {
    /// The name under which it asks, is recorded and has its store.
    pub name: SkillName,
    /// Its provider and its settings. A plain command has the default one.
    pub profile: Profile,
    /// The program first.
    pub command: Vec<String>,
    /// Variables besides the profile's.
    pub environment: Vec<(String, String)>,
    /// The files that the user has granted besides the workspace, and the programs besides the system's. Its requests are those that were named for the session.
    pub extra: Permissions,
    /// Its terminal, if it gets one.
    pub terminal: Option<Terminal>,
    /// Whether a person types all that it does, so that no third party's words direct it.
    pub is_users_own: bool,
}

impl Launch {
    /// A third party's command, with no provider and no terminal.
    pub fn new(name: SkillName, command: Vec<String>) -> Self {
        let (profile, environment, extra) = Default::default();
        Self { name, profile, command, environment, extra, terminal: None, is_users_own: false }
    }
}

/// A program that runs in its compartment. Dropping this kills it.
pub struct Confined {
    resident: Resident,
    watch: Arc<Watch>,
    observer: Arc<Observer>,
    request: CallRequest,
    started: Instant,
    /// Whether a change was refused that had seemed to it to succeed.
    has_lost_changes: AtomicBool,
}

impl Broker {
    /// Starts a program with the workspace under the gates, a store of its own, and its provider's host.
    pub async fn confine(&self, session: &Session, launch: Launch) -> Result<(Confined, Streams)> {
        let Launch { name, profile, mut command, environment, extra, terminal, is_users_own } = launch;
        let (providers, mut programs) = (profile.providers()?, self.programs_for(&command)?);
        for named in &extra.run {
            programs.push(self.programs_for(&[named.to_string()])?.swap_remove(0));
        }
        let filled = |text: &String| text.replace("{url}", &providers.first_url);
        let request = CallRequest::new(name.clone(), "run", json!({"argv": command}));
        let mut attempt = Attempt::begin(self, session, &request)?;
        attempt.secrets = Secrets::new(providers.keys.clone());

        let own = Permissions {
            write: vec![PathRule::workspace()],
            net: session.state.named.clone(),
            ..Permissions::default()
        };
        let added = own.with(&self.home.without_links(&extra, Some(session.workspace()))?);
        let packages = programs.iter().filter_map(|program| packages_around(&program.file));
        let grant = Grant::compute(GrantInputs {
            host_access: Some(HostAccess::Agent),
            providers: &providers.rules,
            added: &added,
            third_party: !is_users_own,
            mode: session.mode(),
            mandate: session.mandate(),
            workspace: session.workspace(),
            toolchains: &self.toolchains.iter().cloned().chain(packages).collect::<Vec<_>>(),
            own_server: self.home.own_server(),
            secrets: attempt.secrets.clone(),
            ..GrantInputs::nothing(
                &name,
                &self.home.user,
                session.state.gates.clone(),
                self.config.limits.over(Limits::agent()),
            )
        });
        let effect = Effect::Command { argv: command.clone(), folder: session.workspace().to_owned(), network: false };
        grant.check_host_effect(&effect).map_err(|denial| Error::NotOffered(denial.to_string()))?;

        let native = NativeRunner {
            purpose: Purpose::Agent,
            ..NativeRunner::new(self, Arc::new(Record::of_own_tool(name.clone())))
        };
        let (call, observer) = attempt.open(grant, native, false);
        let watch = Arc::new(Watch::new(call, &self.sender));
        let passed = PASSED.into_iter().chain(self.config.native.pass_env.iter().map(String::as_str));
        let passed = passed.filter(|name| !matches!(*name, "HOME" | "TMPDIR" | "PATH"));
        let passed = passed.filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
        let of_profile = profile.environment.iter().map(|(name, value)| (name.clone(), filled(value)));
        let environment = passed.chain(of_profile).chain(providers.environment.clone()).chain(environment).collect();
        command.iter_mut().skip(1).take(profile.arguments.len()).for_each(|word| *word = filled(word));
        if command[0].contains('/') {
            command[0] = programs[0].file.display().to_string();
        }
        let start = Start { arguments: command, environment, programs, terminal, ..Start::default() };
        let started = async {
            furnish_home(&watch, &profile)?;
            let (resident, streams) = resident::start(self, watch.clone(), start).await?;
            resident.open_call(&watch).await.map(|()| (resident, streams))
        };
        match started.await {
            Ok((resident, streams)) => {
                observer.record(skillcell_journal::AuditEvent::Effect { effect: session.redactor().effect(&effect) });
                let started = attempt.started;
                Ok((
                    Confined {
                        resident,
                        watch,
                        observer,
                        request: request.clone(),
                        started,
                        has_lost_changes: false.into(),
                    },
                    streams,
                ))
            }
            Err(error) => Err(attempt.conclude(Err(Error::Native(name, error))).expect_err("it was given an error")),
        }
    }

    /// Fails if an agent cannot be driven as a session on this machine.
    pub fn check_agent(&self, profile: &Profile) -> Result<()> {
        let advice = profile.install.as_ref().map(|line| format!("\n  to get it: {line}"));
        let missing = |error| {
            advice
                .map_or(error, |advice| Error::NotOffered(format!("there is no program `{}`{advice}", profile.acp[0])))
        };
        self.programs_for(&profile.acp).map_err(missing)?;
        self.unconfined().map_or(Ok(()), |cause| Err(Error::Unconfined(cause.to_owned())))
    }

    /// The command's own program first, and then those that agents are written for.
    fn programs_for(&self, command: &[String]) -> Result<Vec<Installed>> {
        let written = command.first().map_or("", String::as_str);
        let by_path = || {
            let (name, file) =
                (Path::new(written).file_name()?.to_str()?.to_owned(), Path::new(written).canonicalize().ok()?);
            file.is_file().then_some(Installed { name, file, is_in_sight: false })
        };
        let own = if written.contains('/') { by_path() } else { locate(written, &self.toolchains) };
        let advice = || if written.contains('/') { String::new() } else { format!("; {}", how_to_install(written)) };
        let own = own.ok_or_else(|| Error::NotOffered(format!("there is no program `{written}`{}", advice())))?;
        // An agent that was installed with a version manager's Node needs that Node, and not the system's older one.
        let beside = own.installation().map(|folder| folder.join("bin/node")).filter(|file| file.is_file());
        let node = beside.map(|file| Installed { name: "node".to_owned(), file, is_in_sight: false });
        let node = node.or_else(|| locate("node", &self.toolchains));
        Ok([own].into_iter().chain(node).chain(locate("git", &self.toolchains)).collect())
    }
}

/// A program from npm needs the packages that were installed beside it.
fn packages_around(program: &Path) -> Option<PathBuf> {
    program.ancestors().filter(|folder| folder.ends_with("node_modules")).last().map(Path::to_owned)
}

/// Writes those of the profile's files that the agent's home lacks.
fn furnish_home(watch: &Arc<Watch>, profile: &Profile) -> std::io::Result<()> {
    let Some(root) = &watch.folders.store else { return Ok(()) };
    let home = Store::new(root.clone(), watch.clone()).folder("home")?;
    for (path, text) in profile.files.iter().filter(|(path, _)| home.symlink_metadata(path).is_err()) {
        path.parent().map_or(Ok(()), |folder| home.create_dir_all(folder))?;
        home.write(path, text)?;
    }
    Ok(())
}

impl Confined {
    /// The name of its call, in the audit log and for undo.
    pub fn id(&self) -> &str {
        &self.observer.id
    }

    /// Brings its changes to the workspace whenever it pauses, until it ends. Returns its exit code.
    pub async fn follow(&self) -> u8 {
        loop {
            tokio::select! {
                biased;
                code = self.resident.ended() => return code,
                changed = self.resident.has_changed() => if changed.is_ok() { self.settle().await } else { return self.resident.ended().await },
            }
        }
    }

    /// Brings the changes that it has made so far to the workspace.
    pub async fn settle(&self) {
        // A failure has killed the program, and is in its report.
        match self.resident.settle(&self.watch).await {
            Ok(exit) if exit.refusal.is_some() => self.has_lost_changes.store(true, Ordering::Relaxed),
            Ok(_) => {}
            Err(error) => {
                self.watch.halt(Failure::Crashed(error.to_string()));
            }
        }
    }

    /// What it has changed, sent and been refused since this was last asked.
    pub fn take_news(&self) -> (Vec<Effect>, Vec<Denial>) {
        self.observer.take_news()
    }

    /// Puts to the user a step that the agent asks leave for, unless the mode is `full`. `input` is what the step is given.
    pub async fn may_take_step(&self, title: String, input: &Value) -> bool {
        let (session, effect) = (&self.observer.session, Effect::Step { title });
        let details = if input.is_null() { String::new() } else { session.redactor().text(input.to_string()) };
        let reason = || (session.mode() != Mode::Full).then_some(Reason::AgentAsks);
        let remedy = |_: &Reason| format!("{AT_A_TERMINAL}, or with --perm full");
        match decide(session, &self.watch.grant, &effect, details.as_bytes(), reason, remedy).await {
            (Ok(()), event) => self.observer.record(event),
            (Err(denial), _) => {
                self.observer.denied(denial);
                return false;
            }
        }
        true
    }

    /// Why the host has killed it, if it has.
    pub fn failure(&self) -> Option<Failure> {
        self.watch.halted()
    }

    /// Ends it, takes its last changes, and records its call. If it `was_cancelled`, changes that need a yes are refused.
    /// The report has what [`Self::take_news`] has not given.
    pub async fn finish(&self, broker: &Broker, was_cancelled: bool) -> Result<CallReport> {
        let own_code = self.resident.code();
        self.resident.terminate();
        self.resident.ended().await;
        self.observer.seen.lock().was_refused |= was_cancelled;
        if self.watch.halted().is_none() {
            self.settle().await;
        }
        self.resident.close_call();
        let result = match (self.watch.halted(), own_code) {
            (Some(failure), _) => Err(failure),
            _ if was_cancelled => Err(Failure::Cancelled),
            (_, Some(code @ 1..)) => Err(Failure::Exited(code)),
            _ if self.has_lost_changes.load(Ordering::Relaxed) => {
                Err(Failure::Failed("some of its changes were refused".to_owned()))
            }
            _ => Ok(Vec::new()),
        };
        let mut attempt = Attempt::begin(broker, &self.observer.session, &self.request)?;
        (attempt.id, attempt.started, attempt.secrets) =
            (self.id().to_owned(), self.started, self.watch.grant.secrets().clone());
        attempt.unlisted_denials = self.observer.seen.lock().unlisted_denials;
        attempt.conclude(self.observer.report(Finished { result, logs: String::new() }, true))
    }
}
