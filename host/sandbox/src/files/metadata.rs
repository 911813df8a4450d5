//! What a guest is told about a file, in WASI's terms.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use cap_std::fs::{FileType, Metadata, MetadataExt};
use rustix::fs::{Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};
use skillcell_policy::Sight;
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Datetime, DescriptorStat, DescriptorType, ErrorCode, MetadataHashValue, NewTimestamp,
};

use super::Files;
use super::handle::Handle;
use super::resolve::{Found, Intent};
use crate::jobs::Channel;

pub(super) enum Facts {
    /// What the system says, and the device and inode by which the guest knows the file.
    Real(Metadata, (u64, u64)),
    /// Of a folder that it may only pass through, a guest learns that it is a folder.
    Passage(PathBuf),
    Device(Channel),
}

impl Files {
    pub(super) fn facts_at(&self, base: &Path, path: &str, follow: bool) -> FsResult<Facts> {
        // Every guest enters the workspace as it starts. The disk has nothing to tell one that may not read it.
        let workspace = self.watch.grant.workspace();
        if workspace.strip_prefix(base).is_ok_and(|rest| rest.as_os_str() == path && !path.is_empty())
            && self.watch.grant.sight(workspace) == Sight::Passage
        {
            return Ok(Facts::Passage(workspace.to_owned()));
        }
        let place = self.resolve(base, path, follow, Intent::Read)?;
        match place.found {
            Found::Nothing => self.note_read(place.zone, &place.path, None).and(Err(ErrorCode::NoEntry.into())),
            Found::Passage => Ok(Facts::Passage(place.path)),
            Found::Entry(metadata) => Ok(self.real_facts(Some(&place.path), metadata)),
        }
    }

    fn real_facts(&self, path: Option<&Path>, metadata: Metadata) -> Facts {
        let replaced = path.and_then(|path| self.stage.lock().draft(path)?.identity);
        let identity = replaced.unwrap_or((metadata.dev(), metadata.ino()));
        Facts::Real(metadata, identity)
    }

    pub(super) fn facts(&self, handle: &Handle) -> FsResult<Facts> {
        match handle {
            Handle::File(open) => Ok(self.real_facts(open.path().as_deref(), Metadata::from_file(&open.file())?)),
            Handle::Folder(folder) => self.facts_at(&folder.0, ".", true),
            Handle::Device(device) => Ok(Facts::Device(device.clone())),
        }
    }

    pub(super) fn read_link(&self, base: &Path, path: &str) -> FsResult<String> {
        let place = self.resolve(base, path, false, Intent::Read)?;
        match &place.found {
            Found::Entry(found) if found.is_symlink() => {
                let target = place.folder()?.read_link_contents(&place.name)?;
                target.into_os_string().into_string().map_err(|_| ErrorCode::IllegalByteSequence.into())
            }
            Found::Nothing => Err(ErrorCode::NoEntry.into()),
            _ => Err(ErrorCode::Invalid.into()),
        }
    }
}

impl Facts {
    pub(super) fn stat(&self) -> DescriptorStat {
        let (real, type_) = match self {
            Self::Real(metadata, _) => (Some(metadata), kind(metadata.file_type())),
            Self::Passage(_) => (None, DescriptorType::Directory),
            Self::Device(device) => (None, device.0.kind()),
        };
        let time = |seconds: i64, nanoseconds: i64| {
            Some(Datetime { seconds: seconds.try_into().ok()?, nanoseconds: nanoseconds.try_into().ok()? })
        };
        DescriptorStat {
            type_,
            link_count: real.map_or(1, MetadataExt::nlink),
            size: real.map_or(0, Metadata::len),
            data_access_timestamp: real.and_then(|real| time(real.atime(), real.atime_nsec())),
            data_modification_timestamp: real.and_then(|real| time(real.mtime(), real.mtime_nsec())),
            status_change_timestamp: real.and_then(|real| time(real.ctime(), real.ctime_nsec())),
        }
    }

    /// Equal for two names of one file.
    pub(super) fn identity(&self) -> (u64, u64) {
        let mut hasher = DefaultHasher::new();
        match self {
            Self::Real(_, identity) => identity.hash(&mut hasher),
            Self::Passage(path) => path.hash(&mut hasher),
            Self::Device(device) => device.identity().hash(&mut hasher),
        }
        let lower = hasher.finish();
        hasher.write_u8(0);
        (lower, hasher.finish())
    }

    pub(super) fn hash(&self) -> MetadataHashValue {
        let (lower, upper) = self.identity();
        MetadataHashValue { lower, upper }
    }
}

pub(super) fn kind(file_type: FileType) -> DescriptorType {
    match file_type {
        _ if file_type.is_dir() => DescriptorType::Directory,
        _ if file_type.is_file() => DescriptorType::RegularFile,
        _ if file_type.is_symlink() => DescriptorType::SymbolicLink,
        _ => DescriptorType::Unknown,
    }
}

pub(super) fn timestamps(access: NewTimestamp, modification: NewTimestamp) -> FsResult<Timestamps> {
    let convert = |time| match time {
        NewTimestamp::NoChange => Ok(Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT }),
        NewTimestamp::Now => Ok(Timespec { tv_sec: 0, tv_nsec: UTIME_NOW }),
        NewTimestamp::Timestamp(Datetime { seconds, nanoseconds }) => match seconds.try_into() {
            Ok(tv_sec) if nanoseconds < 1_000_000_000 => Ok(Timespec { tv_sec, tv_nsec: nanoseconds.into() }),
            _ => Err(ErrorCode::Overflow),
        },
    };
    Ok(Timestamps { last_access: convert(access)?, last_modification: convert(modification)? })
}
