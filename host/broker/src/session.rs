//! A session: the calls of one task, which share a workspace, a mode and what they have read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use skillcell_format::{HostPattern, NetRule, SkillName};
use skillcell_library::real;
use skillcell_policy::{Effect, Gate, Gates, Mode, Reason};

use crate::{Broker, Error, new_id};

/// Someone who can be asked about an effect.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Asks. The call's time-out is paused meanwhile.
    async fn ask(&self, question: Question<'_>) -> Answer;
}

/// An effect that waits for a yes.
#[derive(Debug)]
pub struct Question<'a> {
    /// Whose it is.
    pub skill: &'a SkillName,
    /// What will happen.
    pub effect: &'a Effect,
    /// Why it is asked about.
    pub reason: &'a Reason,
    /// A request's headers, with placeholders and no secrets.
    pub headers: &'a [(String, String)],
    /// A request's body.
    pub body: &'a [u8],
}

/// An answer to a [`Question`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// No.
    Deny,
    /// Yes, this time.
    Once,
    /// Yes, and do not ask again about this skill and this target.
    Always,
}

/// How to start a [`Session`].
#[derive(Default)]
pub struct SessionOptions {
    /// The task's mode. `None` when the user makes the calls, and not a model.
    pub mode: Option<Mode>,
    /// Requests whose hosts the user named for this task.
    pub named: Vec<NetRule>,
    /// Without one, whatever would be asked is refused.
    pub approver: Option<Arc<dyn Approver>>,
}

/// The calls of one task. Clones share their state.
#[derive(Clone)]
pub struct Session(pub(crate) Arc<State>);

pub(crate) struct State {
    id: String,
    workspace: PathBuf,
    pub(crate) gates: Arc<Gates>,
    pub(crate) options: SessionOptions,
    pub(crate) holds_private_data: AtomicBool,
    /// By the config, the task, or an answer.
    pub(crate) named_hosts: Mutex<Vec<HostPattern>>,
    /// The third-party skills whose text the model has been given.
    pub(crate) loaded: Mutex<BTreeSet<SkillName>>,
    /// Held while a question is open, so that they come one at a time.
    pub(crate) asking: tokio::sync::Mutex<()>,
}

impl Session {
    /// Its name in the audit log.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Absolute, with no links.
    pub fn workspace(&self) -> &Path {
        &self.0.workspace
    }

    /// A warning if the workspace as a whole lies behind a gate, with the one setting that opens it.
    pub fn warning(&self) -> Option<String> {
        let State { gates, workspace, .. } = &*self.0;
        let (_, pattern) = gates.on(workspace).filter(|(gate, _)| matches!(gate, Gate::ReadOnly | Gate::Hidden))?;
        Some(format!("the whole workspace is behind the gate `{pattern}`\n  to open it: {}", gates.remedy(workspace)))
    }
}

impl Broker {
    /// Starts a session in `workspace`.
    pub fn session(&self, workspace: &Path, options: SessionOptions) -> Result<Session, Error> {
        let refuse = |why: &str| Error::Usage(format!("{} cannot be the workspace: {why}", workspace.display()));
        let workspace = workspace.canonicalize().map_err(|error| refuse(&error.to_string()))?;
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
        Ok(Session(Arc::new(State {
            id: new_id(),
            gates: self.gates_in(&workspace),
            workspace,
            options,
            holds_private_data: AtomicBool::new(false),
            named_hosts: Mutex::new(named_hosts),
            loaded: Mutex::default(),
            asking: tokio::sync::Mutex::default(),
        })))
    }

    /// The gates, extended to what gated links point to: with `CLAUDE.md -> docs/rules.md`, the target is
    /// as good as the name. Links are looked for at the top of the workspace and of the user's home, and
    /// in the folders there that gates concern.
    fn gates_in(&self, workspace: &Path) -> Arc<Gates> {
        let mut gates = self.gates.clone();
        let mut folders = vec![(workspace.to_owned(), 3), (self.home.user.clone(), 2)];
        while let Some((folder, levels)) = folders.pop() {
            for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
                let path = entry.path();
                // Installed code is full of links, and a repository's objects are many.
                let is_bulk = || {
                    path.ends_with(".git/objects")
                        || matches!(self.gates.on(&path), Some((Gate::RunsLater | Gate::OwnState, _)))
                };
                match entry.file_type() {
                    Ok(kind) if kind.is_symlink() && self.gates.concerns(&path) => {
                        let target = path.read_link().map(|target| real(&folder.join(target)));
                        if let Some(target) = target.ok().filter(|target| !workspace.starts_with(target)) {
                            folders.extend((levels > 1 && !is_bulk()).then(|| (path.clone(), levels - 1)));
                            Arc::make_mut(&mut gates).add_link(path, target);
                        }
                    }
                    Ok(kind) if kind.is_dir() && levels > 1 && self.gates.concerns(&path) && !is_bulk() => {
                        folders.push((path, levels - 1))
                    }
                    _ => {}
                }
            }
        }
        gates
    }
}
