//! Pipes between the programs of one call. What a pipe holds counts as the call's memory.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use skillcell_engine::{Meter, Watch};
use tokio::sync::Notify;
use wasmtime_wasi::p2::{StreamError, StreamResult};

use super::{Channel, Device, up_to};

/// What a bounded pipe holds before its writer waits.
const CAPACITY: usize = 256 << 10;

pub(super) struct Pipe {
    watch: Arc<Watch>,
    capacity: usize,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    /// All of these count as memory, those that have been read too.
    bytes: Vec<u8>,
    read: usize,
    has_lost_an_end: bool,
}

impl State {
    fn unread(&self) -> &[u8] {
        &self.bytes[self.read..]
    }
}

impl Pipe {
    pub(super) fn open(watch: &Arc<Watch>, is_bounded: bool) -> (Reader, Channel) {
        let capacity = if is_bounded { CAPACITY } else { usize::MAX };
        let pipe = Arc::new(Self { watch: watch.clone(), capacity, state: Mutex::default(), changed: Notify::new() });
        (Reader(pipe.clone()), Channel::new(Writer(pipe)))
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        loop {
            let changed = self.changed.notified();
            if holds(&self.state.lock()) {
                return;
            }
            changed.await;
        }
    }

    fn lose_an_end(&self) {
        self.state.lock().has_lost_an_end = true;
        self.changed.notify_waiters();
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.watch.refund(Meter::Memory, self.state.lock().bytes.len() as u64);
    }
}

pub(super) struct Reader(Arc<Pipe>);

impl Reader {
    /// Waits until the last writer has let go.
    pub(super) async fn closed(&self) {
        self.0.until(|state| state.has_lost_an_end).await;
    }
}

#[async_trait::async_trait]
impl Device for Reader {
    fn read(&self, most: usize, delimiter: Option<u8>) -> StreamResult<Bytes> {
        let mut state = self.0.state.lock();
        if state.unread().is_empty() && state.has_lost_an_end {
            return Err(StreamError::Closed);
        }
        if state.unread().len() >= self.0.capacity {
            self.0.changed.notify_waiters();
        }
        let (length, held) = (up_to(state.unread(), most, delimiter), state.bytes.len());
        let bytes = if length == held {
            Bytes::from(std::mem::take(&mut state.bytes))
        } else {
            state.read += length;
            Bytes::copy_from_slice(&state.bytes[state.read - length..state.read])
        };
        // Letting go only of half or more keeps the copying linear.
        if state.read > state.unread().len() {
            (state.bytes, state.read) = (state.unread().to_vec(), 0);
        }
        self.0.watch.refund(Meter::Memory, (held - state.bytes.len()) as u64);
        Ok(bytes)
    }

    fn unread(&self, bytes: Bytes) {
        if self.0.watch.spend(Meter::Memory, bytes.len() as u64).is_ok() {
            let mut state = self.0.state.lock();
            let at = state.read;
            state.bytes.splice(at..at, bytes);
            self.0.changed.notify_waiters();
        }
    }

    async fn ready(&self) {
        self.0.until(|state| !state.unread().is_empty() || state.has_lost_an_end).await;
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.lose_an_end();
    }
}

struct Writer(Arc<Pipe>);

#[async_trait::async_trait]
impl Device for Writer {
    fn write(&self, bytes: Bytes) -> StreamResult<()> {
        let mut state = self.0.state.lock();
        if state.has_lost_an_end {
            return Err(StreamError::Closed);
        }
        self.0.watch.spend(Meter::Memory, bytes.len() as u64).map_err(|limit| StreamError::Trap(limit.into()))?;
        if state.bytes.is_empty() {
            state.bytes = bytes.into();
            self.0.changed.notify_waiters();
        } else {
            state.bytes.extend_from_slice(&bytes);
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        let state = self.0.state.lock();
        state.unread().len() >= self.0.capacity && !state.has_lost_an_end
    }

    async fn ready(&self) {
        self.0.until(|state| state.unread().len() < self.0.capacity || state.has_lost_an_end).await;
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.0.lose_an_end();
    }
}
