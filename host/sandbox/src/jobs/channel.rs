//! What a program reads from and writes to.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorType, ErrorCode};
use wasmtime_wasi::p2::{StreamError, StreamResult};

/// An open file, a device or one end of a pipe. No method but `ready` waits.
#[async_trait::async_trait]
pub(crate) trait Device: Any + Send + Sync {
    /// Takes at most `most` bytes, and none past `delimiter`. At the end it fails with `Closed`.
    fn read(&self, _most: usize, _delimiter: Option<u8>) -> StreamResult<Bytes> {
        Err(StreamError::LastOperationFailed(ErrorCode::BadDescriptor.into()))
    }

    /// Takes back the end of what was last read, for the next reader.
    fn unread(&self, _bytes: Bytes) {}

    /// Takes all of `bytes`. It fails with `Closed` once nobody reads.
    fn write(&self, _bytes: Bytes) -> StreamResult<()> {
        Err(StreamError::LastOperationFailed(ErrorCode::BadDescriptor.into()))
    }

    /// Whether a writer should wait before it writes more.
    fn is_full(&self) -> bool {
        false
    }

    /// Waits until a read would give something, or until the device is no longer full.
    async fn ready(&self) {}

    fn kind(&self) -> DescriptorType {
        DescriptorType::Fifo
    }

    /// The size of the regular file behind it, if there is one.
    fn file_size(&self) -> Option<u64> {
        None
    }
}

/// Clones share their place in the device, which is closed when the last is dropped.
#[derive(Clone)]
pub struct Channel(pub(crate) Arc<dyn Device>, u64);

impl Channel {
    pub(crate) fn new(device: impl Device + 'static) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(device), COUNT.fetch_add(1, Ordering::Relaxed))
    }

    /// Tells it from every other channel, as an inode does.
    pub(crate) fn identity(&self) -> u64 {
        self.1
    }

    /// Waits for something to read. The result is empty at the end.
    pub(crate) async fn read(&self, most: usize, delimiter: Option<u8>) -> StreamResult<Bytes> {
        loop {
            match self.0.read(most, delimiter) {
                Ok(bytes) if bytes.is_empty() && most > 0 => self.0.ready().await,
                Err(StreamError::Closed) => return Ok(Bytes::new()),
                result => return result,
            }
        }
    }

    pub(crate) async fn write(&self, bytes: Bytes) -> StreamResult<()> {
        while self.0.is_full() {
            self.0.ready().await;
        }
        self.0.write(bytes)
    }
}

/// How many of the bytes at hand one read takes.
pub(crate) fn up_to(bytes: &[u8], most: usize, delimiter: Option<u8>) -> usize {
    let bytes = &bytes[..bytes.len().min(most)];
    delimiter.and_then(|delimiter| bytes.iter().position(|&byte| byte == delimiter)).map_or(bytes.len(), |at| at + 1)
}

/// The channels that one instance was started with, by number.
#[derive(Clone)]
pub(crate) struct Channels(Arc<Mutex<BTreeMap<u32, Channel>>>);

impl Channels {
    pub(crate) fn new(channels: impl IntoIterator<Item = (u32, Channel)>) -> Self {
        Self(Arc::new(Mutex::new(channels.into_iter().collect())))
    }

    /// Standard input, output and error.
    pub(crate) fn standard(channels: [Channel; 3]) -> Self {
        Self::new((0..).zip(channels))
    }

    pub(crate) fn get(&self, number: u32) -> Option<Channel> {
        self.0.lock().get(&number).cloned()
    }

    /// The same channels, for another instance.
    pub(super) fn copy(&self) -> Self {
        Self::new(self.0.lock().clone())
    }

    pub(super) fn take(&self) -> BTreeMap<u32, Channel> {
        std::mem::take(&mut self.0.lock())
    }
}
