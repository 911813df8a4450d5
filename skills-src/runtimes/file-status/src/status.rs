//! What is known about a file, and what stands in for the facts that WASI leaves out.

use std::io;

use jiff::Timestamp;
use wasip2::filesystem::types::{Datetime, DescriptorStat, DescriptorType};

/// The name that is shown for every file's user and group, which the sandbox does not reveal.
pub const OWNER: &str = "sandbox";
/// The number that goes with [`OWNER`].
pub const OWNER_ID: u64 = 1000;
/// The unit in which ext4 and APFS give a file room.
pub const BLOCK_SIZE: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// One of the paths in `/dev` that the host serves.
    Device,
    /// A pipe, socket or device among the user's files. The host does not say which.
    Special,
}

impl From<DescriptorType> for Kind {
    fn from(kind: DescriptorType) -> Self {
        match kind {
            DescriptorType::RegularFile => Self::File,
            DescriptorType::Directory => Self::Folder,
            DescriptorType::SymbolicLink => Self::Link,
            DescriptorType::CharacterDevice => Self::Device,
            _ => Self::Special,
        }
    }
}

impl Kind {
    /// The first letter of a line of `ls -l`.
    pub fn letter(self) -> char {
        match self {
            Self::File => '-',
            Self::Folder => 'd',
            Self::Link => 'l',
            Self::Device => 'c',
            Self::Special => '?',
        }
    }

    /// The permission bits of the file of this kind at `path`.
    pub fn mode_at(self, path: &str) -> io::Result<u32> {
        match self {
            Self::Link => Ok(0o777),
            Self::Device => Ok(0o666),
            // The pipes that the host serves have the mode that Linux gives a pipe.
            Self::Special if path.starts_with("/dev/") => Ok(0o600),
            _ => program::modes::get(path),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Status {
    pub kind: Kind,
    pub size: u64,
    pub links: u64,
    pub accessed: Timestamp,
    pub modified: Timestamp,
    pub changed: Timestamp,
}

impl From<DescriptorStat> for Status {
    fn from(stat: DescriptorStat) -> Self {
        let time = |time: Option<Datetime>| {
            time.and_then(|time| Timestamp::new(time.seconds.try_into().ok()?, time.nanoseconds as i32).ok())
                .unwrap_or(Timestamp::UNIX_EPOCH)
        };
        Self {
            kind: stat.type_.into(),
            size: stat.size,
            links: stat.link_count,
            accessed: time(stat.data_access_timestamp),
            modified: time(stat.data_modification_timestamp),
            changed: time(stat.status_change_timestamp),
        }
    }
}

impl Status {
    /// The bytes that the file takes on the disk. WASI does not count blocks, so this is the size in whole blocks,
    /// which is too much for a sparse or compressed file.
    pub fn allocated(&self) -> u64 {
        if self.kind == Kind::Link { 0 } else { self.size.next_multiple_of(BLOCK_SIZE) }
    }

    /// The kind in words, as `stat` and `rm -i` give it.
    pub fn description(&self) -> &'static str {
        match self.kind {
            Kind::File if self.size == 0 => "regular empty file",
            Kind::File => "regular file",
            Kind::Folder => "directory",
            Kind::Link => "symbolic link",
            Kind::Device => "character special file",
            Kind::Special => "weird file",
        }
    }
}
