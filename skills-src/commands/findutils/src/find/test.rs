//! The questions that `find` asks about a file.

use std::cmp::Ordering;
use std::io;

use file_status::time::Timestamp;
use file_status::{Kind, Pattern, Status, root};
use posix_regex::Regex;

use super::entry::{Entry, type_letter};

pub enum Test {
    Constant(bool),
    Name(Pattern),
    Path(Pattern),
    LinkName(Pattern),
    Regex(Box<Regex>),
    /// The letters of the kinds.
    Type(String),
    /// Like `Type`, but a link is followed only if the search does not follow it.
    OtherType(String),
    Empty,
    /// The size in whole units of this many bytes.
    Size(Comparison, u64),
    Links(Comparison),
    Inode(Comparison),
    /// A time lies after the first bound and not after the second, in nanoseconds since 1970.
    Time(Clock, i128, i128),
    ModeIs(ModeBits),
    ModeHasAll(ModeBits),
    ModeHasAny(ModeBits),
    /// The owner has this bit on the file, or on what it leads to.
    Access(u32),
}

/// A number with how the file's own must compare to it.
pub struct Comparison(pub Ordering, pub u64);

/// The bits for a file and those for a folder, which differ if the mode has an `X`.
pub struct ModeBits(pub u32, pub u32);

#[derive(Clone, Copy)]
pub enum Clock {
    Accessed,
    Changed,
    Modified,
}

impl Clock {
    pub fn from_letter(letter: u8) -> Option<Self> {
        match letter {
            b'a' => Some(Self::Accessed),
            b'c' => Some(Self::Changed),
            b'm' => Some(Self::Modified),
            _ => None,
        }
    }

    pub fn read(self, status: Status) -> Timestamp {
        match self {
            Self::Accessed => status.accessed,
            Self::Changed => status.changed,
            Self::Modified => status.modified,
        }
    }
}

impl Test {
    pub fn holds(&self, entry: &Entry) -> io::Result<bool> {
        let compare = |Comparison(ordering, number): &Comparison, own: u64| own.cmp(number) == *ordering;
        let bits = |bits: &ModeBits| if entry.kind == Kind::Folder { bits.1 } else { bits.0 };
        Ok(match self {
            Self::Constant(value) => *value,
            Self::Name(pattern) => pattern.matches(entry.name()),
            Self::Path(pattern) => pattern.matches(&entry.path),
            Self::LinkName(pattern) => entry.target()?.is_some_and(|target| pattern.matches(&target)),
            Self::Regex(regex) => regex.is_match(entry.path.as_bytes()),
            Self::Type(letters) => is_among(entry.kind, letters)?,
            Self::OtherType(letters) if !entry.follows && entry.kind != Kind::Link => is_among(entry.kind, letters)?,
            Self::OtherType(letters) => is_among(root::status_or_link(&entry.path, !entry.follows)?.kind, letters)?,
            Self::Empty if entry.kind == Kind::Folder => root::list(&entry.path)?.is_empty(),
            Self::Empty => entry.kind == Kind::File && entry.status()?.size == 0,
            Self::Size(comparison, unit) => compare(comparison, entry.status()?.size.div_ceil(*unit)),
            Self::Links(comparison) => compare(comparison, entry.status()?.links),
            Self::Inode(comparison) => compare(comparison, entry.inode()?),
            Self::Time(clock, after, until) => {
                let time = clock.read(entry.status()?).as_nanosecond();
                *after < time && time <= *until
            }
            Self::ModeIs(wanted) => entry.mode()? == bits(wanted),
            Self::ModeHasAll(wanted) => entry.mode()? & bits(wanted) == bits(wanted),
            Self::ModeHasAny(wanted) => bits(wanted) == 0 || entry.mode()? & bits(wanted) != 0,
            Self::Access(bit) if entry.kind == Kind::Link => {
                program::modes::get(&entry.path).is_ok_and(|it| it & bit != 0)
            }
            Self::Access(bit) => entry.mode()? & bit != 0,
        })
    }
}

fn is_among(kind: Kind, letters: &str) -> io::Result<bool> {
    if kind == Kind::Special && !letters.contains(['b', 'c', 'p', 's']) {
        return Ok(false);
    }
    Ok(letters.contains(type_letter(kind)?))
}
