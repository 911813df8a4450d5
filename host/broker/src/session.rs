//! A session: the calls of one task, which share a workspace, a mode and what they have read.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use skillcell_format::{HostPattern, NetRule, SkillName};
use skillcell_policy::{Effect, Mode, Reason};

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
    pub(crate) options: SessionOptions,
    pub(crate) holds_private_data: AtomicBool,
    /// By the config, the task, or an answer.
    pub(crate) named_hosts: Mutex<Vec<HostPattern>>,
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
            workspace,
            options,
            holds_private_data: AtomicBool::new(false),
            named_hosts: Mutex::new(named_hosts),
            asking: tokio::sync::Mutex::default(),
        })))
    }
}
