//! Jobs that run in the background, one for each key, and that wait longer after each failure.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const MAX_WAIT: Duration = Duration::from_secs(600);

/// Clones share the jobs.
#[derive(Clone)]
pub(crate) struct Jobs<K>(Arc<Mutex<HashMap<K, Job>>>);

struct Job {
    failures: u32,
    /// None while it runs.
    not_before: Option<Instant>,
}

impl Job {
    fn is_due(&self) -> bool {
        self.not_before.is_some_and(|time| time <= Instant::now())
    }
}

impl<K> Default for Jobs<K> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<K: Clone + Eq + Hash + Send + 'static> Jobs<K> {
    /// Whether one could be started now.
    pub(crate) fn is_due(&self, key: &K) -> bool {
        self.0.lock().get(key).is_none_or(Job::is_due)
    }

    /// The keys of those that run.
    pub(crate) fn running(&self) -> Vec<K> {
        self.0.lock().iter().filter(|(_, job)| job.not_before.is_none()).map(|(key, _)| key.clone()).collect()
    }

    /// Starts one, unless it runs or has to wait. `job` is told how often it has failed in a row, and says
    /// whether it succeeded.
    pub(crate) fn start<F: Future<Output = bool> + Send + 'static>(&self, key: K, job: impl FnOnce(u32) -> F) {
        let mut all = self.0.lock();
        let failures = match all.get(&key) {
            Some(job) if !job.is_due() => return,
            job => job.map_or(0, |job| job.failures),
        };
        all.insert(key.clone(), Job { failures, not_before: None });
        let (running, all) = (tokio::spawn(job(failures)), self.0.clone());
        tokio::spawn(async move {
            let has_succeeded = running.await.unwrap_or(false);
            let wait = Duration::from_secs(2 << failures.min(16)).min(MAX_WAIT);
            match has_succeeded {
                true => all.lock().remove(&key),
                false => {
                    all.lock().insert(key, Job { failures: failures + 1, not_before: Some(Instant::now() + wait) })
                }
            };
        });
    }
}
