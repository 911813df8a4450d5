//! Counts each device's open streams, so that no client can take all of an instance's connections.

use std::collections::HashMap;
use std::sync::Arc;

use futures::{Stream, StreamExt};
use http::StatusCode;
use parking_lot::Mutex;

use crate::api::Problem;

const MAX_EACH: usize = 256;

#[derive(Clone, Default)]
pub(super) struct OpenStreams(Arc<Mutex<HashMap<String, usize>>>);

/// Counts as one of its device's streams until it is dropped.
pub(super) struct StreamPermit {
    all: OpenStreams,
    device: String,
}

impl OpenStreams {
    pub(super) fn open(&self, device: &str) -> Result<StreamPermit, Problem> {
        let mut all = self.0.lock();
        let count = all.entry(device.to_owned()).or_default();
        if *count >= MAX_EACH {
            return Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!("this device has {MAX_EACH} streams open"),
            ));
        }
        *count += 1;
        Ok(StreamPermit { all: self.clone(), device: device.to_owned() })
    }

    pub(super) fn total(&self) -> usize {
        self.0.lock().values().sum()
    }
}

impl StreamPermit {
    /// The same stream, which keeps the permit until it is dropped.
    pub(super) fn lasting_for<S: Stream>(self, stream: S) -> impl Stream<Item = S::Item> + use<S> {
        stream.inspect(move |_| {
            let _kept = &self;
        })
    }
}

impl Drop for StreamPermit {
    fn drop(&mut self) {
        let mut all = self.all.0.lock();
        if let Some(count @ 2..) = all.remove(&self.device) {
            all.insert(std::mem::take(&mut self.device), count - 1);
        }
    }
}
