//! What a guest holds open, and reading and writing through it.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use rustix::fs::OFlags;
use skillcell_engine::{Meter, Store, Watch};
use skillcell_policy::{Limit, NewBytes};
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, ErrorCode};
use wasmtime_wasi::p2::{FsError, FsResult, InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::Files;
use crate::jobs::Channel;

/// The most that one read returns, whatever was asked for.
const CHUNK: usize = 1 << 20;

#[derive(Clone)]
pub(super) enum Handle {
    File(Arc<OpenFile>),
    /// Only its path, which is resolved again at each use: no folder can be carried past a gate.
    Folder(Arc<(PathBuf, Slot)>),
    /// One of the sandbox's own, below `/dev`.
    Device(Channel),
}

/// One of a call's open handles.
pub(super) struct Slot(Arc<Watch>);

impl Slot {
    pub(super) fn take(watch: &Arc<Watch>) -> FsResult<Self> {
        watch.spend(Meter::Handles, 1).map_err(FsError::trap)?;
        Ok(Self(watch.clone()))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.refund(Meter::Handles, 1);
    }
}

/// A regular file.
pub(super) struct OpenFile {
    pub(super) backing: Mutex<Backing>,
    pub(super) flags: DescriptorFlags,
    /// The store whose quota it counts against.
    pub(super) store: Option<Arc<Store>>,
    pub(super) slot: Slot,
    /// The call's files, if this is one of the user's and is open for writing.
    pub(super) files: Option<Files>,
}

/// The host file behind a handle. It changes when a draft is begun or saved.
pub(super) struct Backing {
    pub(super) file: Arc<File>,
    /// The file's present name. It has none once the guest has deleted or replaced it.
    pub(super) path: Option<PathBuf>,
    /// Whether `file` is the user's own, each change to which must be recorded, and not a draft or one of the skill's.
    pub(super) is_the_users: bool,
}

/// Passes an error on to the guest, unless it is that of a full disk, which ends the call.
pub(super) fn stop_if_full(watch: &Watch, error: io::Error) -> FsError {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => FsError::trap(watch.stop(Limit::Disk)),
        _ => error.into(),
    }
}

impl OpenFile {
    pub(super) fn require(&self, flag: DescriptorFlags) -> FsResult<()> {
        if self.flags.contains(flag) { Ok(()) } else { Err(ErrorCode::BadDescriptor.into()) }
    }

    pub(super) fn writes(&self) -> bool {
        self.flags.contains(DescriptorFlags::WRITE)
    }

    pub(super) fn file(&self) -> Arc<File> {
        self.backing.lock().file.clone()
    }

    pub(super) fn path(&self) -> Option<PathBuf> {
        self.backing.lock().path.clone()
    }

    pub(super) fn is_the_users(&self) -> bool {
        self.backing.lock().is_the_users
    }

    pub(super) fn read(&self, length: usize, offset: u64) -> io::Result<Vec<u8>> {
        self.store.iter().try_for_each(|store| store.share_privacy())?;
        if let Some((files, path)) = self.users_file() {
            files.note_reread(&path, &self.file())?;
        }
        // Most files are far shorter than a chunk, so the buffer is not cleared first.
        let mut buffer = Vec::with_capacity(length.min(CHUNK));
        rustix::io::pread(&*self.file(), rustix::buffer::spare_capacity(&mut buffer), offset)?;
        buffer.truncate(length);
        Ok(buffer)
    }

    /// Writes at `offset`, or at the end.
    pub(super) fn write(&self, bytes: &[u8], offset: Option<u64>) -> FsResult<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (size, length) = (self.file().metadata()?.len(), bytes.len() as u64);
        self.spend(length, offset.unwrap_or(size).saturating_add(length).saturating_sub(size))?;
        match (offset, self.users_file()) {
            (None, Some((files, path))) => files.append_on_disk(&path, bytes),
            (None, None) => self.change(bytes, |file| append(file, bytes)),
            (Some(offset), _) => self.change(bytes, |file| file.write_all_at(bytes, offset)),
        }
    }

    pub(super) fn set_size(&self, size: u64) -> FsResult<()> {
        self.spend(0, size.saturating_sub(self.file().metadata()?.len()))?;
        self.change(&[], |file| file.set_len(size))
    }

    /// The call's files and this one's path, if the handle writes to one of the user's that has no draft.
    fn users_file(&self) -> Option<(&Files, PathBuf)> {
        self.files.as_ref().filter(|_| self.is_the_users()).and_then(|files| Some((files, self.path()?)))
    }

    /// Applies `change`, which writes `bytes`, to a draft if the file needs one, and else to the file.
    fn change(&self, bytes: &[u8], change: impl FnOnce(&File) -> io::Result<()>) -> FsResult<()> {
        if let Some((files, path)) = self.users_file()
            && files.patches(&path, self.file().metadata()?.len())
        {
            // A database counts on its journal being on the disk before this write is, even if it syncs neither.
            files.write_back_open_files(&path)?;
            return files.patch_on_disk(&path, NewBytes::Slice(bytes), change);
        }
        if self.is_the_users() {
            self.files.as_ref().ok_or(ErrorCode::BadDescriptor)?.switch_to_draft(self)?;
        }
        change(&self.file()).map_err(|error| stop_if_full(&self.slot.0, error))
    }

    /// A hole counts in full: a backup or a copy will fill it.
    fn spend(&self, written: u64, growth: u64) -> FsResult<()> {
        self.slot.0.spend(Meter::Written, written.max(growth)).map_err(FsError::trap)?;
        self.store.iter().try_for_each(|store| store.share_privacy())?;
        self.store.iter().try_for_each(|store| store.grow(growth)).map_err(FsError::trap)
    }
}

/// Leaves finding the end to the system, since another call may be appending to the same file in the skill's store.
fn append(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    rustix::fs::fcntl_setfl(file, OFlags::APPEND)?;
    let written = file.write_all(bytes);
    rustix::fs::fcntl_setfl(file, OFlags::empty())?;
    written
}

/// A stream on a file. Regular files never block for long, so it is always ready.
pub(super) struct Stream {
    pub(super) file: Arc<OpenFile>,
    /// `None` appends.
    pub(super) offset: Option<u64>,
}

impl Stream {
    pub(super) fn advance(&mut self, bytes: usize) {
        self.offset = self.offset.map(|offset| offset.saturating_add(bytes as u64));
    }
}

#[async_trait::async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {}
}

impl InputStream for Stream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = self
            .file
            .read(size, self.offset.unwrap_or(0))
            .map_err(|error| StreamError::LastOperationFailed(error.into()))?;
        self.advance(bytes.len());
        if bytes.is_empty() && size > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }
}

impl OutputStream for Stream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.file.write(&bytes, self.offset).map_err(|error| match error.downcast() {
            Ok(code) => StreamError::LastOperationFailed(code.into()),
            Err(trap) => StreamError::Trap(trap),
        })?;
        self.advance(bytes.len());
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(CHUNK)
    }
}
