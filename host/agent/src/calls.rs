//! Runs an agent's calls: those that only read together, any other alone and in order.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use skillcell_policy::Risk;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::agent::Agent;
use crate::jobs::Job;
use crate::tool_names::{CANCEL, WAIT};
use crate::{Call, Event, Outcome, Returned, StoreError, images};

/// How often the task's clock is looked at. It stands still while the user is asked, so no timer can be set by it.
pub(crate) const TICK: Duration = Duration::from_millis(50);

impl Agent {
    /// Starts a reply's calls. Returns once each has ended or has gone to the background.
    pub(crate) async fn run_calls(&self, calls: Vec<Call>) -> Result<(), StoreError> {
        let mut foreground = Vec::new();
        for call in calls {
            let is_instant = ![WAIT, CANCEL].contains(&call.name.as_str());
            let job = self.start(call);
            // So that what a later call is asked does not depend on a race.
            if job.risk.is_none() && is_instant {
                job.ended.cancelled().await;
            }
            foreground.push(job);
        }
        let mut last_end = self.clock();
        loop {
            if foreground.extract_if(.., |job| job.ended.is_cancelled()).count() > 0 {
                last_end = self.clock();
            }
            if foreground.is_empty() {
                return self.jobs.check();
            }
            // If none has started, they are queued behind a call in the background.
            let started = foreground.iter().filter(|job| job.risk.is_some()).filter_map(|job| job.started.get()).min();
            if self.clock().saturating_sub(*started.unwrap_or(&last_end)) >= self.settings.background_after.0 {
                for job in foreground.extract_if(.., |job| job.risk.is_some()) {
                    self.log.record(Event::Background { id: job.id.clone() })?;
                }
            }
            if let Some(job) = foreground.first() {
                tokio::time::timeout(TICK, job.ended.cancelled()).await.ok();
            }
        }
    }

    fn start(&self, call: Call) -> Arc<Job> {
        let job = Arc::new(Job {
            id: call.id.clone(),
            risk: self.risk(&call),
            cancel: self.cancel.child_token(),
            ended: CancellationToken::new(),
            started: OnceLock::new(),
        });
        let mut earlier = self.jobs.live();
        earlier.retain(|other| self.conflict(other.risk, job.risk));
        self.jobs.live.lock().push(job.clone());
        let (agent, own) = (self.clone(), job.clone());
        tokio::spawn(
            async move {
                let _ended = own.ended.clone().drop_guard();
                if let Err(error) = agent.work(&own, call, &earlier).await {
                    agent.jobs.failure.set(error).ok();
                }
            }
            .in_current_span(),
        );
        job
    }

    fn conflict(&self, first: Option<Risk>, second: Option<Risk>) -> bool {
        match first.zip(second) {
            None => false,
            Some((first, second)) if first.max(second) >= Risk::Write => true,
            // The first read decides whether a request is asked about, so until then their order matters.
            Some((first, second)) => first != second && !self.toolbox.holds_private_data(),
        }
    }

    async fn work(&self, job: &Job, call: Call, earlier: &[Arc<Job>]) -> Result<(), StoreError> {
        let earlier = futures::future::join_all(earlier.iter().map(|other| other.ended.cancelled()));
        job.cancel.run_until_cancelled(earlier).await;
        let Returned { outcome, text, effects, denials, images } = if job.cancel.is_cancelled() {
            Returned::new(Outcome::Cancelled, "it was cancelled before it ran")
        } else {
            let Call { id, name, arguments, .. } = call.clone();
            // What cannot be taken back is on the disk before it happens.
            self.log.append(Event::ToolCall { id, name, arguments }, job.risk >= Some(Risk::External))?;
            job.started.set(self.clock()).ok();
            self.call(&call, &job.cancel).await
        };
        let (images, notes) = images::prepare(images).await;
        self.log.store().add_images(self.log.id(), &call.id, &images)?;
        let (text, images) = (text + &notes, images.len() as u64);
        self.log.record(Event::ToolResult { id: call.id, outcome, text, effects, denials, images })
    }
}
