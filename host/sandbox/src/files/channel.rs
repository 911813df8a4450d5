//! A file that a shell opens for a redirection, and hands to the programs that it starts.

use std::any::Any;
use std::path::Path;

use bytes::Bytes;
use parking_lot::Mutex;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, ErrorCode, OpenFlags};
use wasmtime_wasi::p2::{FsResult, OutputStream, StreamError, StreamResult};

use super::Files;
use super::handle::{Handle, Stream};
use crate::contract::jobs::Access;
use crate::jobs::{Channel, Device, up_to};

/// How far one read looks for a delimiter. What follows the delimiter is read again.
const LINE_BYTES: usize = 1024;

struct FileChannel(Mutex<Stream>);

impl Files {
    pub(crate) async fn open_channel(&mut self, path: &str, access: Access) -> FsResult<Channel> {
        let (how, flags) = match access {
            Access::Read => (OpenFlags::empty(), DescriptorFlags::READ),
            Access::Replace => (OpenFlags::CREATE | OpenFlags::TRUNCATE, DescriptorFlags::WRITE),
            Access::Append => (OpenFlags::CREATE, DescriptorFlags::WRITE),
            Access::ReadAndWrite => (OpenFlags::CREATE, DescriptorFlags::READ | DescriptorFlags::WRITE),
        };
        let path = path.strip_prefix('/').ok_or(ErrorCode::Invalid)?;
        let _lock = self.watch.lock_changes().await;
        let Handle::File(file) = self.open(Path::new("/"), path, true, how, flags).await? else {
            return Err(ErrorCode::IsDirectory.into());
        };
        Ok(Channel::new(FileChannel(Mutex::new(Stream { file, offset: (access != Access::Append).then_some(0) }))))
    }

    /// Saves the drafts whose last channel has been dropped. Dropping does not, since a call that is stopped drops
    /// its channels too.
    pub(crate) fn commit_released(&self) -> FsResult<()> {
        let released = std::mem::take(&mut self.stage.lock().released);
        released.iter().try_for_each(|path| self.commit_closed(path))
    }
}

impl Handle {
    /// What opening a channel by its path below `/dev` gives. As on Linux, a reader gets the file behind it anew.
    pub(super) fn of_channel(channel: Channel, writes: bool) -> Self {
        match (&*channel.0 as &dyn Any).downcast_ref::<FileChannel>().filter(|_| !writes) {
            Some(open) => Self::File(open.0.lock().file.clone()),
            None => Self::Device(channel),
        }
    }
}

impl FileChannel {
    fn stream(&self, flag: DescriptorFlags) -> StreamResult<parking_lot::MutexGuard<'_, Stream>> {
        let stream = Some(self.0.lock()).filter(|stream| stream.file.flags.contains(flag));
        stream.ok_or_else(|| StreamError::LastOperationFailed(ErrorCode::BadDescriptor.into()))
    }
}

impl Device for FileChannel {
    fn read(&self, most: usize, delimiter: Option<u8>) -> StreamResult<Bytes> {
        let mut stream = self.stream(DescriptorFlags::READ)?;
        let length = if delimiter.is_some() { most.min(LINE_BYTES) } else { most };
        let read = stream.file.read(length, stream.offset.unwrap_or(0));
        let mut bytes = read.map_err(|error| StreamError::LastOperationFailed(error.into()))?;
        bytes.truncate(up_to(&bytes, most, delimiter));
        stream.advance(bytes.len());
        if bytes.is_empty() && most > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }

    fn unread(&self, bytes: Bytes) {
        let offset = &mut self.0.lock().offset;
        *offset = offset.map(|offset| offset.saturating_sub(bytes.len() as u64));
    }

    fn write(&self, bytes: Bytes) -> StreamResult<()> {
        self.stream(DescriptorFlags::WRITE)?.write(bytes)
    }

    fn file_size(&self) -> Option<u64> {
        self.0.lock().file.file().metadata().ok().map(|found| found.len())
    }
}

impl Drop for FileChannel {
    fn drop(&mut self) {
        let file = &self.0.lock().file;
        if let (Some(files), Some(path)) = (&file.files, file.path()) {
            files.stage.lock().released.push(path);
        }
    }
}
