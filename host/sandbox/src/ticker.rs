//! The ticks that make running guests look at their call's clock.

use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(10);

/// A thread that advances the engine's epoch while any call runs, and sleeps otherwise.
pub(crate) struct Ticker {
    running: Arc<()>,
    thread: Thread,
}

impl Ticker {
    pub(crate) fn start(engine: Engine) -> std::io::Result<Self> {
        let running = Arc::new(());
        let holders: Weak<()> = Arc::downgrade(&running);
        let tick = move || {
            loop {
                match holders.strong_count() {
                    0 => return,
                    1 => thread::park(),
                    _ => {
                        thread::sleep(TICK);
                        engine.increment_epoch();
                    }
                }
            }
        };
        let thread = thread::Builder::new().name("epoch".to_owned()).spawn(tick)?.thread().clone();
        Ok(Self { running, thread })
    }

    /// Ticks until the result is dropped.
    pub(crate) fn run(&self) -> Arc<()> {
        let running = self.running.clone();
        self.thread.unpark();
        running
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.running = Arc::new(());
        self.thread.unpark();
    }
}
