//! A task, from the user's words to a verified answer.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Stop};
use crate::calls::TICK;
use crate::verify::{Problems, Verifier};
use crate::{AgentSettings, Driver, Ending, Event, Log, Start, Toolbox};

/// How often a failed verification goes back to the model.
const RETURNS: usize = 2;

/// What the user wants done.
#[derive(Clone, Debug, Default)]
pub struct Task {
    /// In their words. Without any, the session goes on from where it stopped.
    pub text: Option<String>,
    /// The files that it must write.
    pub expect: Vec<PathBuf>,
    /// A command line that must then succeed.
    pub check: Option<String>,
    /// Its caps.
    pub settings: AgentSettings,
    /// Stops the task, and any tool that is running.
    pub cancel: CancellationToken,
}

/// Runs a task in the session `log`, to its end, which is also the last event.
pub async fn run(task: Task, log: &Log, driver: Driver, toolbox: Arc<dyn Toolbox>) -> Ending {
    let Task { text, expect, check, settings, cancel } = task;
    let (base_url, key_env) = match &driver {
        Driver::Model(model) => (model.base_url().to_owned(), model.key_env().map(str::to_owned)),
        Driver::Other(other) => (other.provider_url(), None),
    };
    let start = Start {
        session: log.id().to_owned(),
        model: driver.name(),
        base_url,
        key_env,
        mode: toolbox.mode(),
        goes_on: text.is_none() && log.unfinished().is_some(),
        expect,
        check,
    };
    let agent = Agent {
        began: (Instant::now(), toolbox.waited()),
        log: log.clone(),
        jobs: Arc::default(),
        steps: Arc::default(),
        cancel: cancel.child_token(),
        run_sub_agent: |helper| Box::pin(run_sub_agent(helper)),
        driver,
        toolbox,
        settings,
    };
    let work = async {
        log.record(Event::Start(start.clone()))?;
        // Providers want the last word to be the user's or a tool's.
        let text = text.or_else(|| log.conversation(|own| own.has_last_word()).then(|| "Go on.".to_owned()));
        text.map(|text| log.record(Event::user(text))).transpose()?;
        agent.run_open_calls().await?;
        finish(&agent, &start).await
    };
    let out_of_time = async {
        while let Some(left) = agent.settings.max_time.0.checked_sub(agent.clock()) {
            tokio::time::sleep(left.max(TICK)).await;
        }
    };
    let result = {
        let mut work = std::pin::pin!(work);
        let stop = tokio::select! {
            biased;
            () = cancel.cancelled() => Err(Stop::Cancelled),
            result = &mut work => Ok(result),
            () = out_of_time => Err(Stop::Cap("time")),
        };
        match stop {
            Ok(result) => result,
            Err(stop) => {
                // It winds down by itself, so that a check that was under way is recorded.
                agent.cancel.cancel();
                work.await.ok();
                Err(stop)
            }
        }
    };
    agent.end(result).await
}

async fn run_sub_agent(agent: Agent) -> Ending {
    let work = async {
        agent.run_open_calls().await?;
        Ok(Ending::Finished { answer: agent.converse().await? })
    };
    agent.end(agent.cancel.run_until_cancelled(work).await.unwrap_or(Err(Stop::Cancelled))).await
}

async fn finish(agent: &Agent, start: &Start) -> Result<Ending, Stop> {
    let mut verifier = Verifier::new(agent, start);
    let mut returns = 0;
    loop {
        let answer = agent.cancel.run_until_cancelled(agent.converse()).await.ok_or(Stop::Cancelled)??;
        let Problems { all: problems, has_fault } = verifier.verify(&answer).await?;
        if problems.is_empty() && !agent.log.has_unread() {
            return Ok(Ending::Finished { answer });
        }
        returns += usize::from(has_fault);
        if returns > RETURNS {
            return Ok(Ending::Unverified { answer, problems });
        }
    }
}
