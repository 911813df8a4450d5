//! What the host and the helper tell each other, over the socket that is the helper's standard input.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Terminal;

const MAX_FILES: usize = 5;

/// One program and its compartment. The files that come with it are its three streams, and then the call's user and
/// network namespaces if an earlier program has made those.
#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    /// An empty host folder, on which the file system is put together.
    pub root: PathBuf,
    pub mounts: Mounts,
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    pub folder: PathBuf,
    /// The most processes and threads. The kernel allows a few more, so that the monitor sees the limit passed.
    pub processes: u64,
    pub largest_file: u64,
    /// Whether the host is handed each overlay, to keep it in step with the user's files.
    pub is_resident: bool,
    pub terminal: Option<Terminal>,
}

/// The mounts by their paths, which puts each before those inside it.
pub(crate) type Mounts = BTreeMap<PathBuf, Mount>;

/// What a compartment has at one path. The host's paths in it have no links.
#[derive(Serialize, Deserialize)]
pub(crate) enum Mount {
    ReadOnly(PathBuf),
    Writable(PathBuf),
    /// The host folder `lower`, whose changes go to `upper`.
    Overlay {
        lower: PathBuf,
        upper: PathBuf,
        work: PathBuf,
        is_writable: bool,
    },
    Link(PathBuf),
    Text(String),
    /// A read-only folder with nothing in it but deeper mounts.
    Empty,
    /// The harmless devices, and this many bytes of shared memory.
    Devices(u64),
    Processes,
}

/// What the helper tells the host.
#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    /// The files that come with it are the root of the overlay at this path, and that overlay's settings.
    Overlay(PathBuf),
    /// The file that comes with it is the outer end of the program's terminal.
    Terminal,
    /// The files that come with it are the proxy's socket, the compartment's `/proc`, and the two namespaces.
    Started,
    NotConfined(String),
    NotStarted(String),
    /// The program has ended with this code, and all that it started is dead.
    Ended(u8),
}

pub(crate) fn send(mut socket: &UnixStream, message: &impl Serialize, files: &[BorrowedFd]) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FILES))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(files));
    rustix::net::sendmsg(socket, &[IoSlice::new(&body.len().to_ne_bytes())], &mut attached, SendFlags::NOSIGNAL)?;
    socket.write_all(&body)
}

pub(crate) fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FILES))];
    let (mut attached, mut length) = (RecvAncillaryBuffer::new(&mut space), [0; size_of::<usize>()]);
    let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::WAITALL;
    let read = || rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut length)], &mut attached, flags);
    if rustix::io::retry_on_intr(read)?.bytes != length.len() {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the helper ended without a word"));
    }
    let mut files = Vec::new();
    for message in attached.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = message {
            files.extend(received);
        }
    }
    let mut body = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut body)?;
    Ok((serde_json::from_slice(&body)?, files))
}
