//! Gathers many callers' work into one statement, so that the load on PostgreSQL grows more slowly than the traffic.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

/// The keys of a whole batch must fit into one notification.
const MAX_BATCH: usize = 256;
/// The least time from the start of one batch to the start of the next.
const INTERVAL: Duration = Duration::from_millis(5);

pub(crate) struct Batcher<In, Out>(mpsc::Sender<(In, oneshot::Sender<Result<Out>>)>);

impl<In: Send + 'static, Out: Send + 'static> Batcher<In, Out> {
    /// `run` gives one result for each input, in their order.
    pub(crate) fn start<F: Future<Output = Result<Vec<Out>>> + Send>(
        run: impl Fn(Vec<In>) -> F + Send + 'static,
    ) -> Self {
        let (sender, mut queue) = mpsc::channel(MAX_BATCH);
        let batcher = Self(sender);
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while queue.recv_many(&mut batch, MAX_BATCH).await > 0 {
                let pause = tokio::time::sleep(if batch.len() < MAX_BATCH { INTERVAL } else { Duration::ZERO });
                let (inputs, callers): (_, Vec<_>) = batch.drain(..).unzip();
                let running = run(inputs);
                match running.await {
                    Ok(outputs) => callers.into_iter().zip(outputs).for_each(|(caller, it)| drop(caller.send(Ok(it)))),
                    Err(error) => callers.into_iter().for_each(|caller| drop(caller.send(Err(error.clone())))),
                }
                pause.await;
            }
        });
        batcher
    }

    pub(crate) async fn run(&self, input: In) -> Result<Out> {
        let (caller, output) = oneshot::channel();
        self.0.send((input, caller)).await.ok();
        output.await.unwrap_or_else(|_| Err(Error::Database("the statement gave no result".to_owned())))
    }
}
