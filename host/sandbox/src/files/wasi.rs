//! Connects the functions of `wasi:filesystem` to [`Files`](super::Files). Nothing is decided here.
//!
//! It uses wasmtime's bindings. A resource is only a number, and behind those that the bindings call
//! descriptors the table holds our [`Handle`]s.

use std::path::PathBuf;
use std::sync::Arc;

use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
    ErrorCode, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::handle::{Handle, OpenFile, Slot, Stream};
use super::list::Listing;
use super::metadata::{Facts, timestamps};
use crate::contract::modes;
use crate::instance::Instance;
use crate::jobs::{self, Channel, Program, named_device};

type Fd = Resource<Descriptor>;

pub(crate) fn add_to_linker(linker: &mut Linker<Instance>) -> Result<()> {
    types::add_to_linker::<_, HasSelf<Instance>>(linker, |instance| instance)?;
    modes::add_to_linker::<_, HasSelf<Instance>>(linker, |instance| instance)?;
    preopens::add_to_linker::<_, HasSelf<Instance>>(linker, |instance| instance)
}

/// A path that ends in `/` names what a link points to.
fn follows(flags: PathFlags, path: &str) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW) || path.ends_with('/')
}

impl Instance {
    fn handle(&self, fd: &Fd) -> FsResult<Handle> {
        Ok(self.table.get(&Resource::<Handle>::new_borrow(fd.rep()))?.clone())
    }

    fn file(&self, fd: &Fd, flag: DescriptorFlags) -> FsResult<Arc<OpenFile>> {
        match self.handle(fd)? {
            Handle::File(file) => file.require(flag).map(|()| file),
            Handle::Folder(_) | Handle::Device(_) => Err(ErrorCode::BadDescriptor.into()),
        }
    }

    fn folder(&self, fd: &Fd) -> FsResult<PathBuf> {
        match self.handle(fd)? {
            Handle::File(_) | Handle::Device(_) => Err(ErrorCode::NotDirectory.into()),
            Handle::Folder(folder) => Ok(folder.0.clone()),
        }
    }

    /// Only a script's programs have devices. A tool has none.
    fn device(&self, fd: &Fd, path: &str) -> FsResult<Option<Channel>> {
        let path = self.folder(fd)?.join(path);
        Ok(self.program.as_ref().and_then(|_| named_device(&path, &self.channels)).transpose()?)
    }

    fn device_stream(&self, channel: Channel) -> Box<jobs::Stream> {
        Box::new(jobs::Stream {
            channel,
            ends_when_unread: self.program.as_ref().is_some_and(Program::ends_when_unread),
        })
    }

    fn facts_at(&self, fd: &Fd, flags: PathFlags, path: &str) -> FsResult<Facts> {
        match self.device(fd, path)? {
            Some(device) => self.files.facts(&Handle::of_channel(device, false)),
            None => self.files.facts_at(&self.folder(fd)?, path, follows(flags, path)),
        }
    }

    fn output(&mut self, fd: &Fd, offset: Option<u64>) -> FsResult<Resource<DynOutputStream>> {
        let stream: DynOutputStream = match self.handle(fd)? {
            Handle::Device(device) => self.device_stream(device),
            _ => Box::new(Stream { file: self.file(fd, DescriptorFlags::WRITE)?, offset }),
        };
        Ok(self.table.push(stream)?)
    }

    fn refuse_link(&self, fd: &Fd, path: &str) -> FsResult<()> {
        let path: String = path.chars().take(1024).collect();
        Err(self.files.forbid("create the link", &self.folder(fd)?.join(path), "skills may not make links"))
    }
}

impl preopens::Host for Instance {
    fn get_directories(&mut self) -> Result<Vec<(Fd, String)>> {
        let root = Handle::Folder(Arc::new(("/".into(), Slot::take(&self.files.watch)?)));
        Ok(vec![(Resource::new_own(self.table.push(root)?.rep()), "/".to_owned())])
    }
}

impl types::Host for Instance {
    fn convert_error_code(&mut self, error: FsError) -> Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(&mut self, error: Resource<wasmtime::Error>) -> Result<Option<ErrorCode>> {
        let error = self.table.get(&error)?;
        Ok(error.downcast_ref::<std::io::Error>().map(ErrorCode::from).or(error.downcast_ref().copied()))
    }
}

impl types::HostDescriptor for Instance {
    async fn open_at(
        &mut self,
        fd: Fd,
        path_flags: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        let base = self.folder(&fd)?;
        let _lock = self.files.watch.lock_changes().await;
        let handle = match self.device(&fd, &path)? {
            Some(_) if how.contains(OpenFlags::DIRECTORY) => return Err(ErrorCode::NotDirectory.into()),
            Some(device) => Handle::of_channel(device, flags.contains(DescriptorFlags::WRITE)),
            None => self.files.open(&base, &path, follows(path_flags, &path), how, flags).await?,
        };
        Ok(Resource::new_own(self.table.push(handle)?.rep()))
    }

    fn drop(&mut self, fd: Fd) -> Result<()> {
        let written = match self.table.delete(Resource::<Handle>::new_own(fd.rep()))? {
            Handle::File(open) => open.path().filter(|_| open.files.is_some()),
            Handle::Folder(_) | Handle::Device(_) => None,
        };
        Ok(written.iter().try_for_each(|path| self.files.commit_closed(path))?)
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let bytes = self.file(&fd, DescriptorFlags::READ)?.read(length.try_into().unwrap_or(usize::MAX), offset)?;
        let at_end = bytes.is_empty() && length > 0;
        Ok((bytes, at_end))
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.file(&fd, DescriptorFlags::WRITE)?.write(&bytes, Some(offset))?;
        Ok(bytes.len() as u64)
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let stream: DynInputStream = match self.handle(&fd)? {
            Handle::Folder(_) => return Err(ErrorCode::IsDirectory.into()),
            Handle::Device(device) => self.device_stream(device),
            Handle::File(_) => Box::new(Stream { file: self.file(&fd, DescriptorFlags::READ)?, offset: Some(offset) }),
        };
        Ok(self.table.push(stream)?)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.output(&fd, Some(offset))
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.output(&fd, None)
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        self.file(&fd, DescriptorFlags::WRITE)?.set_size(size)
    }

    async fn advise(&mut self, fd: Fd, _: u64, _: u64, _: Advice) -> FsResult<()> {
        self.file(&fd, DescriptorFlags::empty()).map(drop)
    }

    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        let Handle::File(open) = self.handle(&fd)? else {
            return Ok(());
        };
        if let Some(path) = open.path() {
            self.files.write_back(&path)?;
            self.files.stage.lock().draft_mut(&path).into_iter().for_each(|draft| draft.is_synced = true);
        }
        // A flush can take long, and must not hold up the time-out.
        Ok(tokio::task::spawn_blocking(move || open.file().sync_all()).await.map_err(FsError::trap)??)
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        self.sync(fd).await
    }

    async fn get_flags(&mut self, fd: Fd) -> FsResult<DescriptorFlags> {
        Ok(match self.handle(&fd)? {
            Handle::File(open) => open.flags,
            Handle::Folder(_) => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
            Handle::Device(_) => DescriptorFlags::READ | DescriptorFlags::WRITE,
        })
    }

    async fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        Ok(match self.handle(&fd)? {
            Handle::File(_) => DescriptorType::RegularFile,
            Handle::Folder(_) => DescriptorType::Directory,
            Handle::Device(device) => device.0.kind(),
        })
    }

    async fn set_times(&mut self, fd: Fd, access: NewTimestamp, modification: NewTimestamp) -> FsResult<()> {
        let times = timestamps(access, modification)?;
        let _lock = self.files.watch.lock_changes().await;
        match self.handle(&fd)? {
            Handle::Device(_) => Ok(()),
            Handle::File(open) if open.writes() && !open.is_the_users() => {
                Ok(rustix::fs::futimens(open.file(), &times).map_err(std::io::Error::from)?)
            }
            Handle::File(open) => {
                let path = open.path().ok_or(ErrorCode::NoEntry)?;
                self.files.set_times("/".as_ref(), &path.to_string_lossy()[1..], false, times).await
            }
            Handle::Folder(folder) => self.files.set_times(&folder.0, ".", true, times).await,
        }
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
        access: NewTimestamp,
        modification: NewTimestamp,
    ) -> FsResult<()> {
        if self.device(&fd, &path)?.is_some() {
            return Ok(());
        }
        let base = self.folder(&fd)?;
        let _lock = self.files.watch.lock_changes().await;
        self.files.set_times(&base, &path, follows(flags, &path), timestamps(access, modification)?).await
    }

    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        Ok(self.files.facts(&self.handle(&fd)?)?.stat())
    }

    async fn stat_at(&mut self, fd: Fd, flags: PathFlags, path: String) -> FsResult<DescriptorStat> {
        Ok(self.facts_at(&fd, flags, &path)?.stat())
    }

    async fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        Ok(self.files.facts(&self.handle(&fd)?)?.hash())
    }

    async fn metadata_hash_at(&mut self, fd: Fd, flags: PathFlags, path: String) -> FsResult<MetadataHashValue> {
        Ok(self.facts_at(&fd, flags, &path)?.hash())
    }

    async fn is_same_object(&mut self, first: Fd, second: Fd) -> Result<bool> {
        let identity = |fd: &Fd| Some(self.files.facts(&self.handle(fd).ok()?).ok()?.identity());
        Ok(identity(&first).is_some_and(|first| Some(first) == identity(&second)))
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        self.files.read_link(&self.folder(&fd)?, &path)
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let listing = self.files.list(&self.folder(&fd)?)?;
        Ok(Resource::new_own(self.table.push(listing)?.rep()))
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let base = self.folder(&fd)?;
        let _lock = self.files.watch.lock_changes().await;
        self.files.create_folder(&base, &path).await
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let base = self.folder(&fd)?;
        let _lock = self.files.watch.lock_changes().await;
        self.files.delete(&base, &path, true).await
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let base = self.folder(&fd)?;
        let _lock = self.files.watch.lock_changes().await;
        self.files.delete(&base, &path, false).await
    }

    async fn rename_at(&mut self, fd: Fd, from: String, new_fd: Fd, to: String) -> FsResult<()> {
        let (base, new_base) = (self.folder(&fd)?, self.folder(&new_fd)?);
        let _lock = self.files.watch.lock_changes().await;
        self.files.rename((&base, &from), (&new_base, &to)).await
    }

    async fn link_at(&mut self, _: Fd, _: PathFlags, _: String, fd: Fd, path: String) -> FsResult<()> {
        self.refuse_link(&fd, &path)
    }

    async fn symlink_at(&mut self, fd: Fd, _: String, path: String) -> FsResult<()> {
        self.refuse_link(&fd, &path)
    }
}

impl types::HostDirectoryEntryStream for Instance {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.table.get_mut(&Resource::<Listing>::new_borrow(stream.rep()))?.entries.next().transpose()
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> Result<()> {
        self.table.delete(Resource::<Listing>::new_own(stream.rep()))?;
        Ok(())
    }
}
