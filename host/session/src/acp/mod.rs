//! Drives another agent, in a compartment, over the Agent Client Protocol. It is started anew for each task.

mod calls;
mod client;
mod rpc;
mod settings;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use skillcell_agent::{OtherAgent, Stop, Transcript};
use skillcell_broker::{Broker, Confined, Failure, Launch, Profile, Session, Streams};
use skillcell_format::SkillName;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::timeout;

use self::client::{Client, Fault};
use self::rpc::{Broken, Rpc};

/// How long an agent has to start and to open its session.
const PATIENCE: Duration = Duration::from_secs(120);
/// How long it gets to save its session once its input has been closed.
const GRACE: Duration = Duration::from_secs(3);
/// How much of the end of its standard error is shown if it ends too soon.
const KEPT_LOG_BYTES: usize = 2000;

pub(crate) struct AcpAgent {
    broker: Arc<Broker>,
    session: Session,
    name: SkillName,
    profile: Arc<Profile>,
    running: Mutex<Option<Running>>,
}

struct Running {
    client: Client,
    confined: Arc<Confined>,
    /// Brings its changes to the workspace, and gives its exit code.
    follower: JoinSet<u8>,
    /// Gives the end of its standard error.
    log: JoinSet<String>,
}

impl AcpAgent {
    pub(crate) fn new(broker: Arc<Broker>, session: Session, name: SkillName, profile: Arc<Profile>) -> Self {
        Self { broker, session, name, profile, running: Mutex::default() }
    }

    async fn start(&self) -> Result<Running, Stop> {
        let mut profile = Profile::clone(&self.profile);
        profile.arguments.clear();
        let (name, command) = (self.name.clone(), profile.acp.clone());
        let launch = Launch { profile, ..Launch::new(name, command) };
        let (confined, Streams { input, output, errors, .. }) =
            self.broker.confine(&self.session, launch).await.map_err(failed)?;
        let (confined, mut follower, mut log) = (Arc::new(confined), JoinSet::new(), JoinSet::new());
        let followed = confined.clone();
        follower.spawn(async move { followed.follow().await });
        log.spawn(end_of(errors));
        Ok(Running { client: Client::new(Rpc::new(input, output), confined.clone()), confined, follower, log })
    }

    async fn explain(&self, fault: Fault, running: &mut Running) -> Stop {
        let name = &self.name;
        // A secret that is cut in two is no longer found.
        let redactor = self.session.redactor();
        Stop::Failed(match fault {
            Fault::Stop(stop) => return stop,
            Fault::Refused(cause) => format!("{name} failed: {:.2000}", redactor.text(cause)),
            Fault::Broken(Broken::Unreadable(cause)) => format!("{name} sent a message that cannot be read: {cause}"),
            Fault::Broken(Broken::Closed) => {
                let printed = timeout(GRACE, running.log.join_next())
                    .await
                    .ok()
                    .flatten()
                    .and_then(Result::ok)
                    .unwrap_or_default();
                let printed: String = printed.lines().map(|line| format!("\n  | {line}")).collect();
                let cause = running.confined.failure().map(|failure| format!(": {failure}")).unwrap_or_default();
                format!("{name} ended before it had answered{cause}{printed}")
            }
        })
    }
}

#[async_trait]
impl OtherAgent for AcpAgent {
    fn name(&self) -> &str {
        self.name.as_str()
    }

    fn provider_url(&self) -> String {
        self.profile.provider_url()
    }

    async fn converse(&self, transcript: &Transcript) -> Result<String, Stop> {
        let mut slot = self.running.lock().await;
        let is_new = slot.is_none();
        let running = match &mut *slot {
            Some(running) => running,
            None => slot.insert(self.start().await?),
        };
        let answer = async {
            if is_new {
                let late =
                    |_| Fault::Refused(format!("it did not open a session within {} seconds", PATIENCE.as_secs()));
                timeout(PATIENCE, running.client.open(self.session.workspace(), transcript)).await.map_err(late)??;
            }
            running.client.converse(transcript).await
        };
        match answer.await {
            Ok(answer) => Ok(answer),
            Err(fault) => Err(self.explain(fault, running).await),
        }
    }

    async fn close(&self, transcript: &Transcript, was_cancelled: bool) -> Result<(), Stop> {
        let Some(Running { client, confined, mut follower, log: _log }) = self.running.lock().await.take() else {
            return Ok(());
        };
        drop(client);
        if !was_cancelled {
            timeout(GRACE, follower.join_next()).await.ok();
        }
        follower.shutdown().await;
        let report = confined.finish(&self.broker, was_cancelled).await.map_err(failed)?;
        calls::record_effects(report.effects, report.denials, transcript)?;
        match report.result {
            Ok(_) | Err(Failure::Cancelled | Failure::Exited(_) | Failure::Failed(_)) => Ok(()),
            Err(failure) => Err(Stop::Failed(format!("{} was stopped: {failure}", self.name))),
        }
    }
}

fn failed(error: skillcell_broker::Error) -> Stop {
    Stop::Failed(error.to_string())
}

/// Reads a stream to its end, and returns its last whole lines.
async fn end_of(mut errors: Receiver) -> String {
    let mut kept = Vec::with_capacity(64 << 10);
    while errors.read_buf(&mut kept).await.is_ok_and(|bytes| bytes > 0) {
        if let Some(excess @ 1..) = kept.len().checked_sub(KEPT_LOG_BYTES) {
            let line_end = kept[excess..].iter().position(|&byte| byte == b'\n');
            kept.drain(..line_end.map_or(kept.len(), |at| excess + at + 1));
        }
    }
    String::from_utf8_lossy(&kept).into_owned()
}
