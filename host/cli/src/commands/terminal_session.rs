//! What `run` and `chat` share: their flags, a session with its model, and one task in it.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use parking_lot::Mutex;
use skillcell_agent::{Connection, Ending, Event, Log, LogEntry, Model, OpenReason, SessionInfo, Start, Store, Task};
use skillcell_broker::{Broker, SessionOptions};
use skillcell_format::{NetRule, SkillName, Span};
use skillcell_policy::Mode;
use skillcell_session::{SessionRunner, SessionSetup, Worker, invocation};
use skillcell_team::Board;

use super::model_flags::ModelFlags;
use super::{chat, dropped, first_model};
use crate::approver::Person;
use crate::keyboard::Messages;
use crate::terminal;
use crate::view::View;

#[derive(Args, Clone)]
pub struct Options {
    #[command(flatten)]
    flags: ModelFlags,
    /// Another agent that does the work, confined, in place of a model: claude-code, codex, gemini or opencode
    #[arg(long, value_name = "NAME", conflicts_with = "key_env")]
    agent: Option<SkillName>,
    /// How much is done without asking: plan, ask, auto (the default) or full
    #[arg(long, value_name = "MODE")]
    perm: Option<Mode>,
    /// The folder to work in [default: .]
    #[arg(long, value_name = "FOLDER")]
    workspace: Option<PathBuf>,
    /// A host that this task may reach after it has read your files (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
    /// Go on with a session; if none is named, the workspace's latest that is not a ticket's
    #[arg(long, value_name = "SESSION", num_args = 0..=1, default_missing_value = "")]
    pub resume: Option<String>,
    /// The most times that the model is asked [default: 50]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU32>,
    /// The longest that a task takes [default: 1h]
    #[arg(long, value_name = "TIME")]
    max_time: Option<Span>,
    /// The most tokens that a task sends and receives [default: 5000000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU64>,
}

/// A session that is ready for a task. Nothing is stored until it gets one.
pub struct TerminalSession {
    /// Its session is in the widest mode that it may have. Each task narrows that to `mode`.
    pub runner: SessionRunner,
    person: Option<Arc<Person>>,
    log: Option<Log>,
    json: bool,
    mode: Mode,
    options: Options,
    /// The models that it has had, each with its server.
    models: Vec<Start>,
    /// The commands for the chat itself that were typed during a task.
    pub commands: Vec<String>,
}

impl TerminalSession {
    pub async fn open(broker: Broker, mut options: Options, json: bool) -> Result<Self> {
        if options.resume.is_none() && options.agent.is_none() {
            first_model::choose(&broker.home, &mut options.flags).await?;
        }
        let mut setup = SessionSetup::open(broker, options.flags.key_env.clone())?;
        let caps = &mut setup.settings.agent;
        caps.max_steps = options.max_steps.unwrap_or(caps.max_steps);
        caps.max_time = options.max_time.unwrap_or(caps.max_time);
        caps.max_tokens = options.max_tokens.unwrap_or(caps.max_tokens);
        Self::with_setup(Arc::new(setup), options, json)
    }

    fn with_setup(setup: Arc<SessionSetup>, options: Options, json: bool) -> Result<Self> {
        let ModelFlags { model: name, base_url, key_env } = &options.flags;
        let here = options.workspace.clone().unwrap_or_else(|| ".".into());
        let SessionSetup { broker, store, settings, .. } = &*setup;
        let board = options.resume.as_ref().map(|_| Board::open(&broker.home.state)).transpose()?;
        let wanted = board.as_ref().zip(options.resume.as_ref());
        let resumed = wanted.map(|(board, id)| find_session(board, store, id, &here)).transpose()?;
        if let Some(SessionInfo { id, workspace, .. }) = resumed.as_ref().filter(|_| options.workspace.is_some()) {
            let is_there = here.canonicalize().is_ok_and(|here| here == *workspace);
            ensure!(is_there, "the session {id} works in {}, and cannot move", workspace.display());
        }
        let earlier = resumed.as_ref().map(|session| store.last_start(&session.id)).transpose()?.flatten();
        let chosen = settings.model.chosen(name.as_deref(), base_url.as_ref(), key_env.as_deref(), earlier.as_ref());
        let worker = match Worker::agent(broker, options.agent.as_ref(), earlier.as_ref())? {
            Some(agent) => options.flags.check_unused_by(agent.name()).map(|()| agent)?,
            None => Worker::Model(Arc::new(Model::new(&chosen, &broker.home.config)?)),
        };
        let person = Person::at_terminal();
        let (id, workspace) = resumed.map_or((None, here), |session| (Some(session.id), session.workspace));
        let ticket = board.zip(id.as_ref()).map(|(board, id)| board.bounds_of(id)).transpose()?.flatten();
        let (approver, named) = (person.clone().map(|person| person as _), options.allow_net.clone());
        let widest = SessionOptions { id, mode: Some(Mode::Full), named, approver, ..SessionOptions::default() };
        let runner = SessionRunner::new(&setup, &workspace, worker, ticket, widest)?;
        if runner.session.mandate().is_some() {
            note!("this is a ticket's session, so it stays under that ticket's mandate");
            if !options.allow_net.is_empty() {
                note!("warning: --allow-net adds no host to a mandate");
            }
        }
        runner.session.warn_if_gated();
        let mode = options.perm.or(earlier.map(|start| start.mode)).unwrap_or(settings.agent.perm);
        let mut own = Self { runner, person, commands: Vec::new(), log: None, json, mode, options, models: Vec::new() };
        own.set_mode(mode);
        if own.options.resume.is_some() {
            own.open_log(OpenReason::NextTask)?;
        }
        Ok(own)
    }

    pub fn workspace(&self) -> &Path {
        self.runner.session.workspace()
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Sets the mode of the next task, as far as a mandate allows.
    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode.min(self.runner.session.mode());
        if self.mode != mode {
            note!("warning: the ticket's mandate holds this session to the mode `{}`", self.mode);
        }
    }

    /// Sets the model of the next task. A provider that has been used before stays on its server, with its key.
    pub fn set_model(&mut self, name: &str) -> Result<()> {
        let SessionSetup { broker, settings, .. } = &*self.runner.setup;
        let Some(now) = self.runner.worker.model() else {
            let (log, connection) = self.connection()?;
            return Ok(log.record(connection.choose("model", name).map_err(anyhow::Error::msg)?)?);
        };
        let (model, base_url, key_env) =
            (now.name().to_owned(), now.base_url().to_owned(), now.key_env().map(str::to_owned));
        self.models.push(Start { model, base_url, key_env, ..Start::default() });
        let earlier = self.models.iter().rfind(|used| used.model.split('/').next() == name.split('/').next());
        let chosen = settings.model.chosen(Some(name), None, None, earlier);
        self.runner.worker = Worker::Model(Arc::new(Model::new(&chosen, &broker.home.config)?));
        Ok(())
    }

    /// The model of the next task and its server, or the models that the session's agent offers.
    pub fn describe_model(&self) -> Result<String> {
        if let Some(model) = self.runner.worker.model() {
            return Ok(format!("{}, at {}", model.name(), model.base_url()));
        }
        let own = self.connection()?.1.settings.into_iter().find(|setting| setting.key == "model");
        let own = own.context("the agent offers no choice of model")?;
        let choices: Vec<_> = own.choices.into_iter().map(|choice| choice.value).collect();
        Ok(terminal::one_line(&format!("{}; the agent offers {}", own.value, choices.join(", ")), 2000))
    }

    fn connection(&self) -> Result<(&Log, Connection)> {
        let log = self.log.as_ref().and_then(|log| Some((log, log.connection()?)));
        log.context("the agent says what it offers once it has had a task")
    }

    /// Leaves this session for a new one, with the same workspace, model and mode.
    pub fn renew(&mut self) -> Result<()> {
        ensure!(self.runner.session.mandate().is_none(), "a ticket's session cannot be cleared; start another chat");
        let flags = self.runner.worker.model().map(|model| ModelFlags {
            model: Some(model.name().to_owned()),
            base_url: model.base_url().parse().ok(),
            key_env: model.key_env().map(str::to_owned),
        });
        let options = Options {
            agent: if let Worker::Agent(name, _) = &self.runner.worker { Some(name.clone()) } else { None },
            flags: flags.unwrap_or_default(),
            perm: Some(self.mode),
            workspace: Some(self.workspace().to_owned()),
            resume: None,
            ..self.options.clone()
        };
        let new = Self::with_setup(self.runner.setup.clone(), options, self.json)?;
        *self = Self { models: std::mem::take(&mut self.models), ..new };
        Ok(())
    }

    /// The session, once it has had a task.
    pub fn log(&self) -> Option<&Log> {
        self.log.as_ref()
    }

    fn open_log(&mut self, reason: OpenReason) -> Result<Log> {
        let (view, json) = (Mutex::new(View::new()), self.json);
        let show = move |entry: &LogEntry| match json {
            true => drop(terminal::write_json(entry)),
            false => view.lock().show(entry),
        };
        let log = self.runner.open_log(reason, show)?;
        self.person.iter().for_each(|person| drop(person.log.set(log.clone())));
        Ok(self.log.insert(log).clone())
    }

    /// Runs a task. What is typed meanwhile steers it.
    pub async fn work(&mut self, task: Task, mut steering: Option<&mut Messages>) -> Result<Ending> {
        if self.mode == Mode::Plan && (task.check.is_some() || !task.expect.is_empty()) {
            bail!("the mode `plan` writes and runs nothing, so --expect and --check could only fail");
        }
        if task.check.is_some() && self.runner.session.mandate().is_some_and(|mandate| !mandate.commands) {
            bail!("the ticket's mandate allows no native command, so --check could only fail");
        }
        if let Some(cause) = task.check.as_ref().and_then(|_| self.runner.setup.broker.unconfined()) {
            bail!("--check cannot run, since it cannot be confined: {cause}");
        }
        // A skill that was installed now would be new to the mandate.
        if self.runner.session.mandate().is_none() && self.runner.worker.model().is_some() {
            task.cancel
                .run_until_cancelled(dropped::offer(&self.runner.setup.broker, self.runner.session.workspace()))
                .await;
        }
        let log = match &self.log {
            Some(log) => log.clone(),
            None => self.open_log(OpenReason::New(task.text.as_deref().unwrap_or_default()))?,
        };
        let (mut runner, own_log) = (self.runner.clone(), log.clone());
        runner.session = runner.session.narrowed(self.mode);
        let text = task.text.map(|text| invocation::expand(&runner.setup.broker, &runner.session, text)).transpose()?;
        let task = Task { text, settings: runner.setup.settings.agent.clone(), ..task };
        let mut running = tokio::spawn(async move { runner.run(&own_log, task, None).await });
        let (ending, export) = loop {
            let Some(messages) = steering.as_deref_mut() else {
                break running.await?;
            };
            tokio::select! {
                ending = &mut running => break ending?,
                line = messages.line() => match line {
                    Some(line) if line.is_empty() => {}
                    Some(line) if chat::is_command(&line, self) => {
                        note!("  (that takes effect when this task ends; Ctrl-C ends it now)");
                        self.commands.push(line);
                    }
                    // If it cannot be stored, the task fails in the same way, and says so.
                    Some(line) => drop(log.record(Event::user(messages.with_pasted(line).await))),
                    None => steering = None,
                },
            }
        }?;
        // The view has shown any other ending, but this one may be that nothing can be stored.
        if let (Ending::Failed { error }, true) = (&ending, self.json || !log.has_ended()) {
            note!("error: {error}");
        }
        Ok(export.await.map(|()| ending)?)
    }
}

/// The session that `id` names. Without an `id` it is the latest in `workspace` that is not a ticket's.
fn find_session(board: &Board, store: &Store, id: &str, workspace: &Path) -> Result<SessionInfo> {
    if !id.is_empty() {
        return Ok(store.session(id)?);
    }
    let workspace = workspace.canonicalize().with_context(|| format!("cannot open {}", workspace.display()))?;
    let mut but_for_tickets = "";
    for session in store.sessions()?.into_iter().filter(|session| session.workspace == workspace) {
        if board.bounds_of(&session.id)?.or(store.bounds(&session.id)?).is_none() {
            return Ok(session);
        }
        but_for_tickets = " except a ticket's, which is resumed only by name";
    }
    bail!("no session has worked in {}{but_for_tickets}; `skillcell sessions` lists the others", workspace.display())
}
