//! All that one agent works with. `steps`, `calls`, `builtins` and `compaction` each add their part of its work.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::jobs::Jobs;
use crate::model::NoReply;
use crate::{AgentSettings, Driver, Ending, Log, SkillSummary, StoreError, Toolbox};

/// The agent of a task, or one of its sub-agents. Clones serve its calls.
#[derive(Clone)]
pub(crate) struct Agent {
    pub(crate) log: Log,
    pub(crate) driver: Driver,
    pub(crate) toolbox: Arc<dyn Toolbox>,
    pub(crate) settings: AgentSettings,
    pub(crate) cancel: CancellationToken,
    pub(crate) jobs: Arc<Jobs>,
    pub(crate) steps: Arc<AtomicU32>,
    /// When the task began, and how long the toolbox had waited by then.
    pub(crate) began: (Instant, Duration),
    /// Runs a sub-agent to its end. The loop is passed in, so that the tools need not know of it.
    pub(crate) run_sub_agent: fn(Agent) -> BoxFuture<'static, Ending>,
}

/// Why a loop ends without an answer.
pub enum Stop {
    /// It has hit the cap of this name.
    Cap(&'static str),
    /// The user has stopped it.
    Cancelled,
    /// It cannot go on, for this cause.
    Failed(String),
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<NoReply> for Stop {
    fn from(NoReply { error, .. }: NoReply) -> Self {
        Self::Failed(error)
    }
}

impl Agent {
    /// How long the task has run, less the time that the user took to answer.
    pub(crate) fn clock(&self) -> Duration {
        self.began.0.elapsed().saturating_sub(self.toolbox.waited().saturating_sub(self.began.1))
    }

    /// Counts a step and returns its number, unless a cap has been reached.
    pub(crate) fn next_step(&self) -> Result<u32, Stop> {
        if self.steps.load(Ordering::Relaxed) >= self.settings.max_steps.get() {
            return Err(Stop::Cap("steps"));
        }
        if self.log.progress(|progress| progress.usage.total()) >= self.settings.max_tokens.get() {
            return Err(Stop::Cap("tokens"));
        }
        Ok(self.steps.fetch_add(1, Ordering::Relaxed) + 1)
    }

    /// The skills on offer. Their descriptions are redacted here, before the catalog cuts them short.
    pub(crate) fn skills(&self) -> Vec<SkillSummary> {
        let redactor = self.log.redactor().snapshot();
        let skills = self.toolbox.skills().iter().cloned();
        skills.map(|skill| SkillSummary { description: redactor.text(skill.description), ..skill }).collect()
    }
}
