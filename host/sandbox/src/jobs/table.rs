//! Which programs of a call are running, and how the others ended.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use futures::stream::{FuturesUnordered, StreamExt};
use parking_lot::Mutex;
use skillcell_engine::{Failure, Meter, Watch};
use tokio::sync::{Notify, oneshot};

use super::admission::{Admission, Applicant, MAX_RUNNING, PATIENCE, Verdict};

/// The first program's number. Scripts take 1 for the system's own first process.
pub(super) const FIRST_NUMBER: u32 = 100;

/// An exit code, why there is no such program, or why it did not run to its end.
pub(crate) type Ending = Result<Result<u8, String>, Failure>;

pub(crate) struct Jobs {
    watch: Arc<Watch>,
    table: Mutex<Table>,
    started: Notify,
    ended: Notify,
}

#[derive(Default)]
struct Table {
    count: u32,
    admission: Admission,
    /// The programs that have not ended, those that wait to start included.
    running: BTreeMap<u32, Running>,
    /// The endings that nobody has waited for yet.
    endings: BTreeMap<u32, Ending>,
    /// The programs that have not had their first turn.
    new: Vec<BoxFuture<'static, (u32, Ending)>>,
}

struct Running {
    /// Its own number, and those of the programs that led to it.
    lineage: Vec<u32>,
    is_job: bool,
    signal: Option<oneshot::Sender<u8>>,
}

impl Running {
    fn parent(&self) -> Option<u32> {
        self.lineage.iter().nth_back(1).copied()
    }
}

impl Table {
    fn try_to_start(&mut self, number: u32, waited: Duration, memory_percent: u64) -> Verdict {
        let own = &self.running[&number];
        let is_job = |number: &u32| self.running.get(number).is_some_and(|running| running.is_job);
        let jobs: Vec<_> = own.lineage.iter().copied().filter(is_job).collect();
        let is_sibling = |other: &u32| is_job(other) && self.running[other].parent() == own.parent();
        let is_further_job = own.is_job && self.admission.started().iter().any(is_sibling);
        self.admission.decide(&Applicant { number, jobs: &jobs, is_further_job, waited }, memory_percent)
    }
}

impl Jobs {
    pub(crate) fn new(watch: Arc<Watch>) -> Self {
        Self { watch, table: Mutex::default(), started: Notify::new(), ended: Notify::new() }
    }

    /// Adds the program that `start` makes, given its lineage and the signal that will end it.
    pub(super) fn add(
        &self,
        ancestors: &[u32],
        is_job: bool,
        start: impl FnOnce(Vec<u32>, oneshot::Receiver<u8>) -> BoxFuture<'static, Ending>,
    ) -> Option<u32> {
        let mut table = self.table.lock();
        let number = FIRST_NUMBER.checked_add(table.count)?;
        table.count += 1;
        let ancestors = ancestors.iter().filter(|ancestor| table.running.contains_key(ancestor));
        let lineage: Vec<_> = ancestors.copied().chain([number]).collect();
        let (signal, signalled) = oneshot::channel();
        let program = start(lineage.clone(), signalled);
        table.running.insert(number, Running { lineage, is_job, signal: Some(signal) });
        table.new.push(Box::pin(async move { (number, program.await) }));
        self.started.notify_one();
        Some(number)
    }

    /// Waits until the program may start.
    pub(super) async fn admit(&self, number: u32) -> Result<(), String> {
        let since = Instant::now();
        loop {
            let ended = self.ended.notified();
            let memory_percent = self.watch.used(Meter::Memory) * 100 / self.watch.grant.limits().memory.0.max(1);
            let verdict = self.table.lock().try_to_start(number, since.elapsed(), memory_percent);
            match verdict {
                Verdict::Start => return Ok(()),
                Verdict::Refuse => return Err(format!("more than {MAX_RUNNING} programs would run at once")),
                Verdict::Wait => _ = tokio::time::timeout(PATIENCE, ended).await,
            }
        }
    }

    /// Runs every program to its end, and returns the ending of `first`. Its failure ends the others too.
    pub(crate) async fn run(&self, first: u32, after_each: impl Fn()) -> Ending {
        let _abandon = Abandon(self);
        let (mut programs, mut result) = (FuturesUnordered::new(), Ok(Ok(0)));
        loop {
            programs.extend(std::mem::take(&mut self.table.lock().new));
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
            let mut table = self.table.lock();
            table.running.remove(&number);
            table.admission.end(number);
            table.endings.insert(number, ending);
            self.ended.notify_waiters();
        }
    }

    /// Waits for one of these programs to end. There is no result if none of them is known.
    pub(super) async fn wait(&self, numbers: &[u32]) -> Option<(u32, Ending)> {
        loop {
            let ended = self.ended.notified();
            {
                let mut table = self.table.lock();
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
        let mut table = self.table.lock();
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
        let unstarted = std::mem::take(&mut self.0.table.lock().new);
        drop(unstarted);
    }
}
