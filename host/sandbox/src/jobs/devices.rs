//! The devices below `/dev`, and the two ends that a script has outside the sandbox. None is a device of the host's.

use std::path::Path;

use bytes::Bytes;
use parking_lot::Mutex;
use rustix::fs::FileType;
use wasmtime_wasi::cli::StdinStream;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorType, ErrorCode};
use wasmtime_wasi::p2::{StreamError, StreamResult};

use super::{Channel, Channels, Device, up_to};

const CHUNK: usize = 64 << 10;

/// The device at an absolute path, if the path is that of one.
pub(crate) fn named_device(path: &Path, channels: &Channels) -> Option<Result<Channel, ErrorCode>> {
    let number = match path.strip_prefix("/dev").ok()?.to_str()? {
        "null" => return Some(Ok(Channel::new(Null))),
        "zero" => return Some(Ok(Channel::new(Endless(|_| Ok(()))))),
        "random" | "urandom" => return Some(Ok(Channel::new(Endless(getrandom::fill)))),
        "tty" => return Some(Err(ErrorCode::NoSuchDevice)),
        "stdin" => 0,
        "stdout" => 1,
        "stderr" => 2,
        other => other.strip_prefix("fd/")?.parse().ok()?,
    };
    Some(channels.get(number).ok_or(ErrorCode::NoEntry))
}

pub(crate) struct Null;

impl Device for Null {
    fn read(&self, _: usize, _: Option<u8>) -> StreamResult<Bytes> {
        Err(StreamError::Closed)
    }

    fn write(&self, _: Bytes) -> StreamResult<()> {
        Ok(())
    }

    fn kind(&self) -> DescriptorType {
        DescriptorType::CharacterDevice
    }
}

/// Gives zeros, after its function has had the chance to overwrite them.
struct Endless(fn(&mut [u8]) -> Result<(), getrandom::Error>);

impl Device for Endless {
    fn read(&self, most: usize, delimiter: Option<u8>) -> StreamResult<Bytes> {
        let mut bytes = vec![0; most.min(CHUNK)];
        self.0(&mut bytes).map_err(|_| StreamError::LastOperationFailed(ErrorCode::Io.into()))?;
        bytes.truncate(up_to(&bytes, most, delimiter));
        Ok(bytes.into())
    }

    fn write(&self, _: Bytes) -> StreamResult<()> {
        Ok(())
    }

    fn kind(&self) -> DescriptorType {
        DescriptorType::CharacterDevice
    }
}

/// Hands what is written to a function.
pub(crate) struct Sink<F>(pub(crate) F);

impl<F: Fn(&[u8]) -> StreamResult<()> + Send + Sync + 'static> Device for Sink<F> {
    fn write(&self, bytes: Bytes) -> StreamResult<()> {
        self.0(&bytes)
    }
}

/// This process's own standard input, which is read only when a program asks.
pub(crate) struct StandardInput {
    /// What came after the delimiter of the last read.
    unread: Mutex<Bytes>,
}

impl StandardInput {
    pub(crate) fn ambient() -> Self {
        Self { unread: Mutex::default() }
    }
}

#[async_trait::async_trait]
impl Device for StandardInput {
    fn read(&self, most: usize, delimiter: Option<u8>) -> StreamResult<Bytes> {
        let mut unread = self.unread.lock();
        if unread.is_empty() {
            *unread = std::io::stdin().p2_stream().read(most.min(CHUNK))?;
        }
        let length = up_to(&unread, most, delimiter);
        Ok(unread.split_to(length))
    }

    fn unread(&self, bytes: Bytes) {
        let mut unread = self.unread.lock();
        *unread = [bytes, unread.clone()].concat().into();
    }

    async fn ready(&self) {
        if self.unread.lock().is_empty() {
            std::io::stdin().p2_stream().ready().await;
        }
    }

    fn kind(&self) -> DescriptorType {
        let is_device = ambient_input().is_some_and(|(kind, _)| kind == FileType::CharacterDevice);
        if is_device { DescriptorType::CharacterDevice } else { DescriptorType::Fifo }
    }

    fn file_size(&self) -> Option<u64> {
        ambient_input().filter(|(kind, _)| *kind == FileType::RegularFile).map(|(_, size)| size)
    }
}

/// The kind and the size of this process's standard input.
fn ambient_input() -> Option<(FileType, u64)> {
    let found = rustix::fs::fstat(std::io::stdin()).ok()?;
    Some((FileType::from_raw_mode(found.st_mode), found.st_size.try_into().ok()?))
}
