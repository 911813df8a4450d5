//! A call's deadline, in wall time.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

/// The time that a call has left.
#[derive(Debug)]
pub struct Clock {
    state: Mutex<State>,
    resumed: Notify,
}

#[derive(Debug)]
struct State {
    deadline: Instant,
    pauses: usize,
    paused_at: Instant,
}

impl Clock {
    /// Starts the clock of a call that may take this long.
    pub fn start(allowed: Duration) -> Self {
        let now = Instant::now();
        Self { state: Mutex::new(State { deadline: now + allowed, pauses: 0, paused_at: now }), resumed: Notify::new() }
    }

    /// Stops the clock until the result is dropped, for while a person is being asked.
    pub fn pause(&self) -> Pause<'_> {
        let mut state = self.state.lock();
        if state.pauses == 0 {
            state.paused_at = Instant::now();
        }
        state.pauses += 1;
        Pause(self)
    }

    /// Waits until the clock is not stopped.
    pub async fn running(&self) {
        loop {
            let resumed = self.resumed.notified();
            if self.state.lock().pauses == 0 {
                return;
            }
            resumed.await;
        }
    }

    pub(crate) async fn expired(&self) {
        self.runs_down_to(Duration::ZERO).await;
    }

    /// Waits until the clock has run for `span` more. If the call has less time than that, it never returns.
    pub async fn runs_for(&self, span: Duration) {
        let left = {
            let state = self.state.lock();
            state.deadline.saturating_duration_since(if state.pauses == 0 { Instant::now() } else { state.paused_at })
        };
        match left.checked_sub(span) {
            Some(left) => self.runs_down_to(left).await,
            None => std::future::pending().await,
        }
    }

    async fn runs_down_to(&self, left: Duration) {
        loop {
            let resumed = self.resumed.notified();
            let deadline = {
                let state = self.state.lock();
                (state.pauses == 0).then_some(state.deadline - left)
            };
            match deadline {
                Some(deadline) if deadline <= Instant::now() => return,
                Some(deadline) => tokio::time::sleep_until(deadline).await,
                None => resumed.await,
            }
        }
    }
}

/// Keeps a [`Clock`] stopped.
#[derive(Debug)]
#[must_use]
pub struct Pause<'a>(&'a Clock);

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.pauses -= 1;
        if state.pauses == 0 {
            let paused = state.paused_at.elapsed();
            state.deadline += paused;
            self.0.resumed.notify_waiters();
        }
    }
}
