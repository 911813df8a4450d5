//! A session: the calls of one task, which share a workspace, a mode and what they have read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use skillcell_ambient::new_id;
use skillcell_engine::SessionTemp;
use skillcell_format::{HostPattern, NetRule, SkillName};
use skillcell_library::{Record, real};
use skillcell_policy::{Effect, Gate, Gates, Mandate, Mode, Redactor, Target};
use skillcell_sandbox::Stopwatch;

use crate::servers::Servers;
use crate::{Approver, Broker, Error, Fence, Result, StandIn, git_hooks};

/// How to start a [`Session`].
#[derive(Default)]
pub struct SessionOptions {
    /// Its name in the audit log, if it has one already. Its `/tmp` is then kept for a day after its last use.
    pub id: Option<String>,
    /// The task's mode. `None` when the user makes the calls, and not a model.
    pub mode: Option<Mode>,
    /// Requests whose hosts the user named for this task.
    pub named: Vec<NetRule>,
    /// The mandate, if this session belongs to a ticket.
    pub mandate: Option<Mandate>,
    /// Where its skills' stores are, if it must share none with other sessions.
    pub stores: Option<PathBuf>,
    /// Without one, whatever would be asked is refused.
    pub approver: Option<Arc<dyn Approver>>,
    /// Whether the caller may already know something private.
    pub holds_private_data: bool,
    /// Whether the user has agreed beforehand to changes that cannot be kept for undo.
    pub allows_irreversible: bool,
    /// Takes out of the audit log the secrets that a caller may repeat, besides those of the skill that it calls.
    pub redactor: Arc<Redactor>,
    /// In a rehearsal, what answers every request. Each secret that a skill declares is then made up.
    pub stand_in: Option<Arc<dyn StandIn>>,
    /// If another machine can take its work over, what says whether one has.
    pub fence: Option<Arc<dyn Fence>>,
    /// The session that this one goes on from, under a new config. Its name, its `/tmp` and its history are kept, but no host
    /// stays named.
    pub continues: Option<Session>,
}

/// The calls of one task. Clones share their state.
#[derive(Clone)]
pub struct Session {
    pub(crate) state: Arc<State>,
    pub(crate) mode: Option<Mode>,
    pub(crate) mandate: Option<Arc<Mandate>>,
    pub(crate) approver: Option<Arc<dyn Approver>>,
    /// The MCP servers that it has started. They end when the last clone that has them is dropped.
    pub(crate) servers: Arc<Servers>,
}

pub(crate) struct State {
    id: String,
    workspace: PathBuf,
    pub(crate) gates: Arc<Gates>,
    pub(crate) temp: Arc<SessionTemp>,
    pub(crate) named: Vec<NetRule>,
    pub(crate) stores: Option<PathBuf>,
    pub(crate) redactor: Arc<Redactor>,
    pub(crate) holds_private_data: AtomicBool,
    pub(crate) allows_irreversible: bool,
    pub(crate) history: Arc<Mutex<History>>,
    /// Held while a question is open, so that they come one at a time.
    pub(crate) asking: tokio::sync::Mutex<()>,
    pub(crate) waiting: Stopwatch,
    /// A permit for each instance, which it keeps while it waits for an answer too.
    pub(crate) instances: tokio::sync::Semaphore,
    pub(crate) stand_in: Option<Arc<dyn StandIn>>,
    pub(crate) fence: Option<Arc<dyn Fence>>,
}

/// What has happened in a session that bears on what is asked.
#[derive(Default)]
pub(crate) struct History {
    /// The hosts that the user named in the config, for the task, or in an answer.
    pub(crate) named_hosts: Vec<HostPattern>,
    /// The third-party skills whose text the model has been given, as instructions or as a result.
    pub(crate) loaded: BTreeSet<SkillName>,
    /// Whether the model has been given a result that came from the network.
    pub(crate) has_read_remote_text: bool,
    /// The skills with a call that a crash cut off.
    pub(crate) uncertain: BTreeSet<SkillName>,
    /// What the user allowed for the session, by each skill's source and name.
    pub(crate) targets: BTreeMap<String, Vec<Target>>,
    pub(crate) tools: Vec<(String, String)>,
    pub(crate) commands: Vec<Effect>,
}

impl Session {
    /// Its name in the audit log.
    pub fn id(&self) -> &str {
        &self.state.id
    }

    /// Absolute, with no links.
    pub fn workspace(&self) -> &Path {
        &self.state.workspace
    }

    /// The task's mode. The user's own calls are not narrowed.
    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or(Mode::Full)
    }

    /// The same session in a mode that is no wider than its own, for a sub-agent.
    pub fn narrowed(&self, mode: Mode) -> Self {
        Self { mode: Some(mode.min(self.mode())), ..self.clone() }
    }

    /// The mandate, if this session belongs to a ticket.
    pub fn mandate(&self) -> Option<&Mandate> {
        self.mandate.as_deref()
    }

    /// The same session for a check of Skillcell's own, in which a mandate lets `skill` read the folder.
    pub fn checking_with(&self, skill: &SkillName) -> Self {
        let mandate = Mandate {
            mode: Mode::Plan,
            skills: Some(vec![skill.clone()]),
            hosts: Vec::new(),
            commands: false,
            agent: None,
        };
        Self { mandate: self.mandate.as_ref().map(|_| Arc::new(mandate)), ..self.clone() }
    }

    /// Fails if a mandate leaves this skill out.
    pub(crate) fn check_mandate(&self, skill: &SkillName) -> Result<()> {
        let is_in = self.mandate().is_none_or(|mandate| mandate.has(skill));
        is_in.then_some(()).ok_or_else(|| Error::OutsideMandate(skill.clone()))
    }

    /// Fails if a model names a skill that belongs to other projects. The user's own calls reach every skill.
    pub(crate) fn check_place(&self, skill: &Record) -> Result<()> {
        let is_here = self.mode.is_none() || skill.placement.includes(self.workspace());
        is_here.then_some(()).ok_or_else(|| {
            Error::NotOffered(format!(
                "{} is not in this project's set\n  to add it: install it here with --project",
                skill.name
            ))
        })
    }

    /// The third-party skills whose text the model has been given.
    pub fn loaded(&self) -> BTreeSet<SkillName> {
        self.state.history.lock().loaded.clone()
    }

    /// The same session, with its questions put to `approver`.
    pub fn asking(&self, approver: Arc<dyn Approver>) -> Self {
        Self { approver: Some(approver), ..self.clone() }
    }

    /// The same session for whoever only watches or answers its calls, and so must not keep its MCP servers alive.
    pub fn without_servers(&self) -> Self {
        Self { servers: Arc::default(), ..self.clone() }
    }

    /// Takes the secrets out of text.
    pub fn redactor(&self) -> &Arc<Redactor> {
        &self.state.redactor
    }

    /// Whether it has read anything private.
    pub fn holds_private_data(&self) -> bool {
        self.state.holds_private_data.load(Ordering::SeqCst)
    }

    /// Notes that it has read something private.
    pub fn read_private_data(&self) {
        self.state.holds_private_data.store(true, Ordering::SeqCst);
    }

    /// Notes that the model has a third-party skill's text from before the session was resumed.
    pub fn had_loaded(&self, skill: SkillName) {
        self.state.history.lock().loaded.insert(skill);
    }

    /// Notes that the model has been given a result that came from the network.
    pub fn read_remote_text(&self) {
        self.state.history.lock().has_read_remote_text = true;
    }

    /// Whether a third party's words may be directing the model: a skill's, a web page's, a message's or a ticket's.
    pub(crate) fn has_third_party_text(&self) -> bool {
        let history = self.state.history.lock();
        self.mandate.is_some() || (self.mode.is_some() && (history.has_read_remote_text || !history.loaded.is_empty()))
    }

    /// Notes that a crash cut off a call of `skill`. Nothing external of that skill's then happens unasked.
    pub fn was_cut_off(&self, skill: SkillName) {
        self.state.history.lock().uncertain.insert(skill);
    }

    /// How long it has waited for a person's answers.
    pub fn waited(&self) -> std::time::Duration {
        self.state.waiting.elapsed()
    }

    /// Warns if the workspace as a whole lies behind a gate, and names the one setting that opens it.
    pub fn warn_if_gated(&self) {
        let State { gates, workspace, .. } = &*self.state;
        if let Some((Gate::ReadOnly | Gate::Hidden, pattern)) = gates.on(workspace) {
            tracing::warn!(
                "the whole workspace is behind the gate `{pattern}`\n  to open it: {}",
                gates.remedy(workspace)
            );
        }
    }

    /// Whether a gate makes an absolute path look absent.
    pub fn hides(&self, path: &Path) -> bool {
        self.state.gates.hides(path)
    }
}

impl Broker {
    /// Starts a session in `workspace`.
    pub fn session(&self, workspace: &Path, options: SessionOptions) -> Result<Session> {
        let workspace =
            workspace.canonicalize().map_err(|error| Error::Workspace(workspace.to_owned(), error.to_string()))?;
        let refuse = |why: &str| Error::Workspace(workspace.clone(), why.to_owned());
        if !workspace.is_dir() || workspace.to_str().is_none() {
            return Err(refuse("it must be a folder whose path is UTF-8"));
        }
        if self.home.user.starts_with(&workspace) && !self.config.allows_workspace(&workspace, &self.home) {
            return Err(refuse(&format!(
                "it holds all of your files; use --workspace with a folder for the task\n  to allow it: add {:?} to `allow` under [workspace] in {}",
                workspace.display().to_string(),
                self.home.config.display()
            )));
        }
        let named_hosts =
            options.named.iter().map(NetRule::host).chain(&self.config.network.named_hosts).cloned().collect();
        let (id, temp, history) = match &options.continues {
            Some(Session { state, .. }) => (state.id.clone(), state.temp.clone(), state.history.clone()),
            None => {
                let (can_be_resumed, id) = (options.id.is_some(), options.id.unwrap_or_else(new_id));
                let temp = Arc::new(SessionTemp::new(&self.home.scratch(), &id, can_be_resumed));
                (id, temp, Arc::<Mutex<History>>::default())
            }
        };
        history.lock().named_hosts = named_hosts;
        // A server that was started under the old gates does not go on under the new ones.
        let servers = Arc::default();
        let state = State {
            temp,
            id,
            gates: self.gates_in(&workspace, options.mode.is_some()),
            workspace,
            named: options.named,
            stores: options.stores,
            redactor: options.redactor,
            allows_irreversible: options.allows_irreversible,
            holds_private_data: AtomicBool::new(options.holds_private_data),
            history,
            asking: tokio::sync::Mutex::default(),
            waiting: Stopwatch::default(),
            instances: tokio::sync::Semaphore::new(self.limits.calls.get().into()),
            stand_in: options.stand_in,
            fence: options.fence,
        };
        let SessionOptions { mode, mandate, approver, .. } = options;
        Ok(Session { state: Arc::new(state), mode, mandate: mandate.map(Arc::new), approver, servers })
    }

    /// The gates, extended to what gated links point to: with `CLAUDE.md -> docs/rules.md`, the target is
    /// as good as the name. Links are looked for at the top of the workspace and of the user's home, and
    /// in the folders there that gates concern. A model's session lasts long enough to search the workspace's others too.
    fn gates_in(&self, workspace: &Path, is_models: bool) -> Arc<Gates> {
        let mut gates = self.gates.clone();
        // Git runs what is in these as it does what is in `.git`.
        for place in git_hooks::places(workspace, &self.home.user).into_iter().filter(|it| !workspace.starts_with(it)) {
            Arc::make_mut(&mut gates).add_link(workspace.join(".git/hooks"), place);
        }
        let mut folders = vec![(workspace.to_owned(), 3), (self.home.user.clone(), 2)];
        while let Some((folder, levels)) = folders.pop() {
            let searches_all = is_models && folder.starts_with(workspace);
            for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
                let path = entry.path();
                // Installed code is full of links, and a repository's objects are many.
                let is_bulk = || {
                    path.ends_with(".git/objects")
                        || Gates::is_installed_code(&path)
                        || matches!(self.gates.on(&path), Some((Gate::OwnState, _)))
                };
                let is_searched = || searches_all || self.gates.concerns(&path);
                match entry.file_type() {
                    Ok(kind) if kind.is_symlink() && self.gates.concerns(&path) => {
                        let target = path.read_link().map(|target| real(&folder.join(target)));
                        if let Some(target) = target.ok().filter(|target| !workspace.starts_with(target)) {
                            folders.extend((levels > 1 && !is_bulk()).then(|| (path.clone(), levels - 1)));
                            Arc::make_mut(&mut gates).add_link(path, target);
                        }
                    }
                    Ok(kind) if kind.is_dir() && levels > 1 && is_searched() && !is_bulk() => {
                        folders.push((path, levels - 1))
                    }
                    _ => {}
                }
            }
        }
        gates
    }
}
