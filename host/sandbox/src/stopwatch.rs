//! Time spent on something that is no work of a task's, such as compiling or waiting for a person.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Adds up the time during which any [`Lap`] is held.
#[derive(Debug, Default)]
pub struct Stopwatch(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    total: Duration,
    laps: usize,
    since: Option<Instant>,
}

/// Keeps a [`Stopwatch`] running.
#[derive(Debug)]
#[must_use]
pub struct Lap<'a>(&'a Stopwatch);

impl Stopwatch {
    /// Runs it until the result is dropped.
    pub fn start(&self) -> Lap<'_> {
        let mut state = self.0.lock();
        state.laps += 1;
        state.since.get_or_insert_with(Instant::now);
        Lap(self)
    }

    /// How long it has run.
    pub fn elapsed(&self) -> Duration {
        let state = self.0.lock();
        state.total + state.since.map(|since| since.elapsed()).unwrap_or_default()
    }
}

impl Drop for Lap<'_> {
    fn drop(&mut self) {
        let state = &mut *self.0.0.lock();
        state.laps -= 1;
        state.total += state.since.take_if(|_| state.laps == 0).map(|since| since.elapsed()).unwrap_or_default();
    }
}
