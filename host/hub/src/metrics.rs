//! What an instance counts, in Prometheus's text format. No metric names a person or a machine.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Hub;

/// One instance's counters.
#[derive(Default)]
pub struct Metrics {
    /// The HTTP requests that it has had.
    pub requests: Counter,
    /// Those that it refused for their rate.
    pub rate_limited: Counter,
    /// Those that it answered with a status of 500 or above.
    pub failures: Counter,
    pub(crate) events_stored: Counter,
    pub(crate) events_sent: Counter,
    pub(crate) forwarded: Counter,
}

/// A number that only grows.
#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    /// Counts so many more.
    pub fn add(&self, count: usize) {
        self.0.fetch_add(count as u64, Ordering::Relaxed);
    }
}

impl Hub {
    /// All of this instance's metrics, given the number of its clients' open streams.
    pub fn metrics_text(&self, streams: usize) -> String {
        let Metrics { requests, rate_limited, failures, events_stored, events_sent, forwarded } = &self.metrics;
        let counters = [
            ("requests_total", "HTTP requests.", requests),
            ("rate_limited_total", "Requests that were refused for their rate.", rate_limited),
            ("failures_total", "Requests that got a status of 500 or above.", failures),
            ("events_stored_total", "Events that machines sent.", events_stored),
            ("events_sent_total", "Events that clients were sent.", events_sent),
            ("forwarded_total", "Questions that went to the instance that holds their machine.", forwarded),
        ];
        let gauges = [
            ("machines", "Machines that this instance holds.", self.held.lock().len() as u64),
            ("streams", "Streams that clients have open.", streams as u64),
            ("database_waiting", "Statements that wait for a connection.", self.store.waiting() as u64),
            ("listening", "1 while it hears the other instances.", self.is_listening.load(Ordering::Relaxed).into()),
        ];
        let counters = counters.map(|(name, help, count)| ("counter", (name, help, count.0.load(Ordering::Relaxed))));
        let lines = |(kind, (name, help, value))| {
            let name = format!("skillcell_hub_{name}");
            format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}\n")
        };
        counters.into_iter().chain(gauges.map(|gauge| ("gauge", gauge))).map(lines).collect()
    }
}
