//! Which programs of a call are running, and how the others ended.

use std::collections::BTreeMap;
use std::sync::Mutex;

use futures::future::BoxFuture;
use futures::stream::{FuturesUnordered, StreamExt};
use tokio::sync::{Notify, oneshot};

use crate::{Failure, lock};

/// The most programs that one call runs at once. Each holds a stack and a memory of its own.
pub(crate) const MAX_RUNNING: u32 = 48;
/// The first program's number. Scripts take 1 for the system's own first process.
pub(super) const FIRST_NUMBER: u32 = 100;

/// An exit code, why there is no such program, or why it did not run to its end.
pub(crate) type Ending = Result<Result<u8, String>, Failure>;

#[derive(Default)]
pub(crate) struct Jobs {
    table: Mutex<Table>,
    started: Notify,
    ended: Notify,
}

#[derive(Default)]
struct Table {
    count: u32,
    running: BTreeMap<u32, Running>,
    /// The endings that nobody has waited for yet.
    endings: BTreeMap<u32, Ending>,
    /// The programs that have not had their first turn.
    new: Vec<BoxFuture<'static, (u32, Ending)>>,
}

struct Running {
    /// Its own number, and those of the programs that led to it.
    lineage: Vec<u32>,
    signal: Option<oneshot::Sender<u8>>,
}

impl Jobs {
    /// Adds the program that `start` makes, given its lineage. There is none if too many are running.
    pub(super) fn add(
        &self,
        ancestors: &[u32],
        start: impl FnOnce(Vec<u32>) -> BoxFuture<'static, Ending>,
    ) -> Option<u32> {
        let mut table = lock(&self.table);
        if table.running.len() == MAX_RUNNING as usize {
            return None;
        }
        let number = FIRST_NUMBER.checked_add(table.count)?;
        table.count += 1;
        let ancestors = ancestors.iter().filter(|ancestor| table.running.contains_key(ancestor));
        let lineage: Vec<_> = ancestors.copied().chain([number]).collect();
        let (program, (signal, signalled)) = (start(lineage.clone()), oneshot::channel());
        table.running.insert(number, Running { lineage, signal: Some(signal) });
        table.new.push(Box::pin(async move {
            tokio::select! {
                biased;
                Ok(signal) = signalled => (number, Ok(Ok(128 | signal))),
                ending = program => (number, ending),
            }
        }));
        self.started.notify_one();
        Some(number)
    }

    /// Runs every program to its end, and returns the ending of `first`. Its failure ends the others too.
    pub(crate) async fn run(&self, first: u32, after_each: impl Fn()) -> Ending {
        let _abandon = Abandon(self);
        let (mut programs, mut result) = (FuturesUnordered::new(), Ok(Ok(0)));
        loop {
            programs.extend(std::mem::take(&mut lock(&self.table).new));
            let (number, ending) = tokio::select! {
                biased;
                () = self.started.notified() => continue,
                next = programs.next() => match next {
                    Some(ended) => ended,
                    None => return result,
                },
            };
            if number == first {
                result = Ok(ending.clone()?);
            }
            after_each();
            let mut table = lock(&self.table);
            table.running.remove(&number);
            table.endings.insert(number, ending);
            self.ended.notify_waiters();
        }
    }

    /// Waits for one of these programs to end. There is no result if none of them is known.
    pub(super) async fn wait(&self, numbers: &[u32]) -> Option<(u32, Ending)> {
        loop {
            let ended = self.ended.notified();
            {
                let mut table = lock(&self.table);
                let found = numbers.iter().find_map(|number| table.endings.remove_entry(number));
                if found.is_some() || !numbers.iter().any(|number| table.running.contains_key(number)) {
                    return found;
                }
            }
            ended.await;
        }
    }

    /// Returns whether the program was running.
    pub(super) fn kill(&self, number: u32, signal: u8, descendants: bool) -> bool {
        let mut table = lock(&self.table);
        for (own, running) in &mut table.running {
            let is_meant = signal != 0 && (*own == number || (descendants && running.lineage.contains(&number)));
            running.signal.take_if(|_| is_meant).map(|sender| sender.send(signal));
        }
        table.running.contains_key(&number)
    }
}

/// Drops the programs that never had a turn. Each refers to the table, and would keep it alive.
struct Abandon<'a>(&'a Jobs);

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        let unstarted = std::mem::take(&mut lock(&self.0.table).new);
        drop(unstarted);
    }
}
