//! `delegate`: a sub-agent, with a conversation of its own and its parent's session.

use serde::Deserialize;
use serde_json::Value;
use skillcell_policy::{Mode, Risk};
use tokio_util::sync::CancellationToken;

use super::{Mistake, stopped};
use crate::agent::Agent;
use crate::{Ending, Event, Outcome, Returned};

#[derive(Deserialize)]
pub(super) struct Delegate {
    task: String,
    mode: Option<Mode>,
}

impl Agent {
    pub(super) fn risk_of_delegating(&self, arguments: &Value) -> Risk {
        let mode = Mode::deserialize(&arguments["mode"]).unwrap_or(Mode::Full).min(self.toolbox.mode());
        if mode == Mode::Plan { Risk::Read } else { Risk::Write }
    }

    pub(super) async fn delegate(
        &self,
        id: &str,
        Delegate { task, mode }: Delegate,
        cancel: &CancellationToken,
    ) -> Result<Returned, Mistake> {
        if self.log.is_sub_agent() {
            return Err("a sub-agent cannot delegate".into());
        }
        let helper = Agent {
            log: self.log.of_agent(id),
            toolbox: self.toolbox.narrowed(mode.unwrap_or(Mode::Full)),
            cancel: cancel.clone(),
            jobs: Default::default(),
            steps: Default::default(),
            ..self.clone()
        };
        // After a restart it has a conversation already, and perhaps calls that are to be made again.
        if helper.log.conversation(|own| own.has_last_word()) {
            helper.log.record(Event::user(task))?;
        }
        match (self.run_sub_agent)(helper).await {
            Ending::Finished { answer } => Ok(Returned::new(Outcome::Ok, answer)),
            Ending::Capped { cap, summary } => {
                Err(format!("the sub-agent hit the cap on {cap}. The task so far:\n{summary}").into())
            }
            Ending::Failed { error } => Err(error.into()),
            _ => stopped(),
        }
    }
}
