//! One agent's loop: ask the model, run the tools that it calls, and feed the results back.

use std::sync::atomic::Ordering;

use crate::agent::{Agent, Stop};
use crate::model::Request;
use crate::{Driver, Ending, Event, Model, Reply, StoreError, Transcript, builtins, catalog, images, prompt};

impl Agent {
    /// Runs the calls that a restart left without a result. Another agent's are not ours to run.
    pub(crate) async fn run_open_calls(&self) -> Result<(), Stop> {
        if let Driver::Other(_) = self.driver {
            return Ok(self.log.close_open_calls()?);
        }
        let open = self.log.conversation(|own| own.open.iter().map(|(call, _)| call.clone()).collect());
        Ok(self.cancel.run_until_cancelled(self.run_calls(open)).await.ok_or(Stop::Cancelled)??)
    }

    /// Goes on until the model has answered, no call is running and nothing waits to be read.
    pub(crate) async fn converse(&self) -> Result<String, Stop> {
        let model = match &self.driver {
            Driver::Model(model) => model,
            Driver::Other(other) => return other.converse(&Transcript::new(self)).await,
        };
        let system = prompt::system(self)?;
        let mut answer = String::new();
        loop {
            let Reply { text, calls, is_cut, .. } = self.step(model, &system).await?;
            answer += &text;
            if !calls.is_empty() {
                answer.clear();
                self.run_calls(calls).await?;
                continue;
            }
            let running = self.jobs.live();
            if !running.is_empty() {
                tokio::select! {
                    () = self.log.until(|own| own.has_mail()) => {}
                    _ = futures::future::join_all(running.iter().map(|job| job.ended.cancelled())) => {}
                }
            }
            self.jobs.check()?;
            if !self.log.conversation(|own| own.has_mail()) {
                return Ok(answer);
            }
            if !is_cut {
                answer.clear();
            }
        }
    }

    #[tracing::instrument(name = "model_step", skip_all, fields(session = self.log.id(), model = model.name()))]
    async fn step(&self, model: &Model, system: &str) -> Result<Reply, Stop> {
        self.log.record(Event::Step { step: self.next_step()? })?;
        let mut request = self.request(system)?;
        if self.is_crowded(model, &request).await && self.compact(model).await? {
            request = self.request(system)?;
        }
        let mut reply = match model.reply(&request, &self.log, true).await {
            Err(failure) if failure.is_too_long && self.compact(model).await? => {
                model.reply(&self.request(system)?, &self.log, true).await
            }
            other => other,
        }?;
        reply.calls.iter_mut().for_each(|call| call.id = self.log.next_call_id());
        tracing::debug!(calls = reply.calls.len(), tokens = reply.usage.total(), "the model has replied");
        self.log.record(Event::Reply(reply.clone()))?;
        Ok(reply)
    }

    fn request(&self, system: &str) -> Result<Request, StoreError> {
        let (messages, loaded): (_, Vec<_>) = self
            .log
            .conversation(|own| (own.messages.clone(), own.loaded.iter().map(|(name, _)| name.clone()).collect()));
        let mut tools = catalog::tools(self.toolbox.tools(), &loaded);
        let has_skills = !self.toolbox.skills().is_empty();
        tools.extend(builtins::specs(has_skills, self.toolbox.has_memory(), self.log.is_sub_agent()));
        Ok(Request { system: system.to_owned(), tools, messages, images: images::in_view(&self.log)? })
    }

    /// Stops what still runs, and records the end.
    pub(crate) async fn end(&self, result: Result<Ending, Stop>) -> Ending {
        self.jobs.stop().await;
        let result = match &self.driver {
            Driver::Model(_) => result,
            Driver::Other(other) => {
                let closed = other.close(&Transcript::new(self), result.is_err()).await;
                result.and_then(|ending| closed.map(|()| ending))
            }
        };
        let closed = if self.log.is_sub_agent() { Ok(()) } else { self.log.close_open_calls() };
        let ending = result.unwrap_or_else(|stop| match stop {
            Stop::Cap(cap) => Ending::Capped {
                cap: cap.to_owned(),
                summary: self.log.progress(|progress| progress.summary(self.toolbox.workspace(), self.log.redactor())),
            },
            Stop::Cancelled => Ending::Cancelled,
            Stop::Failed(error) => Ending::Failed { error },
        });
        let (mut usage, (earlier_steps, earlier_usage)) =
            self.log.progress(|progress| (progress.usage, progress.carried));
        usage += earlier_usage;
        let steps = self.steps.load(Ordering::Relaxed) + if self.log.is_sub_agent() { 0 } else { earlier_steps };
        let end = Event::End { ending: ending.clone(), steps, usage };
        closed
            .and_then(|()| self.log.record(end))
            .map_or_else(|error| Ending::Failed { error: error.to_string() }, |()| ending)
    }
}
