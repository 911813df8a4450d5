//! Collects a guest's log messages, standard output and standard error, up to a limit.

use std::sync::Arc;

use parking_lot::Mutex;
use skillcell_policy::Size;

use crate::colours::ColourFilter;
use crate::contract::skillcell::skill::logging::{self, Level};
use crate::jobs::{Channel, Channels, Null, Sink};

#[derive(Clone)]
pub(crate) struct Logs {
    limit: Size,
    /// What was kept, and whether anything was dropped.
    kept: Arc<Mutex<(Vec<u8>, bool)>>,
}

impl Logs {
    pub(crate) fn new(limit: Size) -> Self {
        Self { limit, kept: Arc::default() }
    }

    /// No input, and both outputs into the log.
    pub(crate) fn channels(&self) -> Channels {
        let logs = self.clone();
        let output = Channel::new(Sink(move |bytes: &[u8]| {
            logs.push(bytes);
            Ok(())
        }));
        Channels::standard([Channel::new(Null), output.clone(), output])
    }

    fn push(&self, bytes: &[u8]) {
        let (kept, dropped) = &mut *self.kept.lock();
        let room = (self.limit.0 as usize).saturating_sub(kept.len());
        kept.extend(&bytes[..bytes.len().min(room)]);
        *dropped |= bytes.len() > room;
    }

    pub(crate) fn text(&self) -> String {
        let (kept, dropped) = &*self.kept.lock();
        let mut filter = ColourFilter::default();
        let plain = [filter.push(kept), filter.finish()].concat();
        let text = String::from_utf8_lossy(&plain);
        if *dropped { format!("{text}\n[the log was cut at {}]\n", self.limit) } else { text.into_owned() }
    }
}

impl logging::Host for Logs {
    fn log(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        let level = match level {
            Level::Debug => "debug: ",
            Level::Info => "",
            Level::Warn => "warning: ",
            Level::Error => "error: ",
        };
        for part in [level, &message, "\n"] {
            self.push(part.as_bytes());
        }
        Ok(())
    }
}
