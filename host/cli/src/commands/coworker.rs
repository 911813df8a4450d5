//! What `run` and `chat` share: their flags, a session with its model, and one task in it.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use skillcell_agent::{
    Bounds, Ending, Entry, Event, Log, Model, SessionInfo, Settings, Store, Task, Unfinished, trace,
};
use skillcell_broker::{Broker, Session, SessionOptions, new_id};
use skillcell_format::{NetRule, Span};
use skillcell_policy::{Mode, Redactor};
use skillcell_team::{Board, BrokerToolbox, within_bounds};
use url::Url;

use super::{dropped, open_store};
use crate::approver::Person;
use crate::keyboard::Messages;
use crate::terminal;
use crate::view::View;

#[derive(Args)]
pub struct ModelFlags {
    /// The model, such as anthropic/NAME, openai/NAME, gemini/NAME or ollama/NAME
    #[arg(long, value_name = "PROVIDER/NAME", env = "SKILLCELL_MODEL")]
    pub model: Option<String>,
    /// Its server, in place of the provider's own
    #[arg(long, value_name = "URL", env = "SKILLCELL_BASE_URL")]
    pub base_url: Option<Url>,
    /// The variable that holds that server's key; the provider's own key goes to no other server
    #[arg(long, value_name = "VARIABLE")]
    pub key_env: Option<String>,
}

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    flags: ModelFlags,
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
pub struct Coworker {
    broker: Arc<Broker>,
    store: Store,
    /// In the widest mode that it may have. Each task narrows it to `mode`.
    session: Session,
    person: Option<Arc<Person>>,
    redactor: Arc<Redactor>,
    log: Option<Log>,
    json: bool,
    pub model: Arc<Model>,
    pub settings: Settings,
    mode: Mode,
    /// The commands for the chat itself that were typed during a task.
    pub commands: Vec<String>,
}

impl Coworker {
    pub fn open(broker: Broker, options: Options, json: bool) -> Result<Self> {
        let (mut settings, store) = (broker.settings::<Settings>()?, open_store(&broker)?);
        let caps = &mut settings.agent;
        caps.max_steps = options.max_steps.unwrap_or(caps.max_steps);
        caps.max_time = options.max_time.unwrap_or(caps.max_time);
        caps.max_tokens = options.max_tokens.unwrap_or(caps.max_tokens);

        let here = options.workspace.clone().unwrap_or_else(|| ".".into());
        let resumed = options.resume.as_deref().map(|id| find_session(&broker, &store, id, &here)).transpose()?;
        let (resumed, bounds) = resumed.map_or((None, None), |(session, bounds)| (Some(session), bounds));
        if let Some(SessionInfo { id, workspace, .. }) = resumed.as_ref().filter(|_| options.workspace.is_some()) {
            ensure!(
                here.canonicalize().is_ok_and(|here| here == *workspace),
                "the session {id} works in {}, and cannot move",
                workspace.display()
            );
        }
        let earlier = resumed.as_ref().map(|session| store.last_start(&session.id)).transpose()?.flatten();
        let ModelFlags { model: name, base_url, key_env } = &options.flags;
        let chosen = settings.model.chosen(name.as_deref(), base_url.as_ref(), key_env.as_deref(), earlier.as_ref());
        let model = Model::new(&chosen, &broker.home().config)?;
        let (person, redactor) = (Person::at_terminal(), broker.redactor(settings.model.keys(model.key_env()))?);
        if bounds.is_some() {
            note!("this is a ticket's session, so it stays under that ticket's mandate");
            if !options.allow_net.is_empty() {
                note!("warning: --allow-net adds no host to a mandate");
            }
        }
        let id = resumed.as_ref().map_or_else(new_id, |session| session.id.clone());
        let unbounded = SessionOptions {
            id: Some(id.clone()),
            mode: Some(Mode::Full),
            named: options.allow_net,
            approver: person.clone().map(|person| person as _),
            // What its model has been told is not known for certain.
            holds_private_data: resumed.is_some(),
            redactor: redactor.clone(),
            ..SessionOptions::default()
        };
        let session = broker.session(
            resumed.as_ref().map_or(&here, |session| &session.workspace),
            within_bounds(bounds.as_ref(), &broker.home().state, &id, unbounded),
        )?;
        session.warning().inspect(|warning| note!("warning: {warning}"));
        let mode = options.perm.or(earlier.map(|start| start.mode)).unwrap_or(settings.agent.perm);
        let mut coworker = Self {
            broker: Arc::new(broker),
            store,
            session,
            person,
            redactor,
            commands: Vec::new(),
            log: None,
            json,
            model: Arc::new(model),
            settings,
            mode,
        };
        coworker.set_mode(mode);
        if resumed.is_some() {
            coworker.open_log(None)?;
        }
        Ok(coworker)
    }

    pub fn workspace(&self) -> &Path {
        self.session.workspace()
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Sets the mode of the next task, as far as a mandate allows.
    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode.min(self.session.mode());
        if self.mode != mode {
            note!("warning: the ticket's mandate holds this session to the mode `{}`", self.mode);
        }
    }

    /// The session, once it has had a task.
    pub fn log(&self) -> Option<&Log> {
        self.log.as_ref()
    }

    fn open_log(&mut self, title: Option<&str>) -> Result<Log> {
        let (view, json) = (Mutex::new(View::default()), self.json);
        let show = move |entry: &Entry| match json {
            true => drop(terminal::write_json(entry)),
            false => view.lock().unwrap_or_else(PoisonError::into_inner).show(entry),
        };
        let new = title.map(|title| (self.session.workspace(), title));
        let log = Log::open(
            &self.store,
            self.session.id(),
            new,
            Unfinished::Close,
            &self.settings.agent,
            self.redactor.clone(),
            show,
        )?;
        self.person.iter().for_each(|person| drop(person.log.set(log.clone())));
        Ok(self.log.insert(log).clone())
    }

    /// Runs a task. What is typed meanwhile steers it.
    pub async fn work(&mut self, task: Task, mut steering: Option<&mut Messages>) -> Result<Ending> {
        if self.mode == Mode::Plan && (task.check.is_some() || !task.expect.is_empty()) {
            bail!("the mode `plan` writes and runs nothing, so --expect and --check could only fail");
        }
        if task.check.is_some() && self.session.mandate().is_some_and(|mandate| !mandate.commands) {
            bail!("the ticket's mandate allows no native command, so --check could only fail");
        }
        if let Some(cause) =
            task.check.as_ref().filter(|_| self.person.is_none()).and_then(|_| self.broker.unconfined())
        {
            bail!("--check cannot be confined, since {cause}, and there is no terminal to ask at");
        }
        // A skill that was installed now would be new to the mandate.
        if self.session.mandate().is_none() {
            task.cancel.run_until_cancelled(dropped::offer(&self.broker, self.session.workspace())).await;
        }
        let log = match &self.log {
            Some(log) => log.clone(),
            None => self.open_log(Some(task.text.as_deref().unwrap_or_default()))?,
        };
        let toolbox =
            BrokerToolbox::new(self.broker.clone(), self.session.narrowed(self.mode), &log.past(), terminal::warn)?;
        let before = log.last_number();
        let task = Task { settings: self.settings.agent.clone(), ..task };
        let mut running = tokio::spawn({
            let (log, model) = (log.clone(), self.model.clone());
            async move { skillcell_agent::run(task, &log, model, Arc::new(toolbox)).await }
        });
        let commands = &mut self.commands;
        let ending = loop {
            let Some(messages) = steering.as_deref_mut() else {
                break running.await?;
            };
            tokio::select! {
                ending = &mut running => break ending?,
                line = messages.line() => match line {
                    Some(line) if line.is_empty() => {}
                    Some(line) if is_command(&line) => {
                        note!("  (that takes effect when this task ends; Ctrl-C ends it now)");
                        commands.push(line);
                    }
                    // If it cannot be stored, the task fails in the same way, and says so.
                    Some(line) => drop(log.record(Event::User { text: messages.with_pasted(line).await })),
                    None => steering = None,
                },
            }
        };
        // The view has shown any other ending, but this one may be that nothing can be stored.
        if let (Ending::Failed { error }, true) = (&ending, self.json || !log.has_ended()) {
            note!("error: {error}");
        }
        if let Some(endpoint) = &self.settings.trace.otlp {
            let spans = trace::spans(&self.store, log.id(), before)?;
            trace::export(endpoint, log.id(), &spans).await.unwrap_or_else(|error| note!("warning: {error}"));
        }
        Ok(ending)
    }
}

fn is_command(line: &str) -> bool {
    matches!(line.split_whitespace().next(), Some("/perm" | "/exit" | "/quit"))
}

/// The session that `id` names, with its bounds. Without an `id` it is the latest in `workspace` that is not a ticket's.
fn find_session(broker: &Broker, store: &Store, id: &str, workspace: &Path) -> Result<(SessionInfo, Option<Bounds>)> {
    let board = Board::open(&broker.home().state)?;
    if !id.is_empty() {
        let session = store.session(id)?;
        let bounds = board.bounds_of(store, &session.id)?;
        return Ok((session, bounds));
    }
    let workspace = workspace.canonicalize().with_context(|| format!("cannot open {}", workspace.display()))?;
    let mut but_for_tickets = "";
    for session in store.sessions()?.into_iter().filter(|session| session.workspace == workspace) {
        if board.bounds_of(store, &session.id)?.is_none() {
            return Ok((session, None));
        }
        but_for_tickets = " except a ticket's, which is resumed only by name";
    }
    bail!("no session has worked in {}{but_for_tickets}; `skillcell sessions` lists the others", workspace.display())
}
