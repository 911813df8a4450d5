//! Starts the helper, and follows the program that it runs.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use parking_lot::Mutex;
use tokio::io::Interest;

use crate::helper::protocol::{self, Plan, Report};
use crate::{Error, HELPER_ARGUMENT};

/// A call's user and network namespaces, once its first program has made them.
pub(crate) type Namespaces = Mutex<Vec<OwnedFd>>;

/// A program in its compartment. Dropping this kills all that runs there, and waits until it is dead.
pub(crate) struct Running {
    helper: Option<Child>,
    socket: UnixStream,
    has_ended: bool,
}

/// What the host is handed from inside a compartment.
pub(crate) struct Handles {
    /// Where the program's connections to its proxy arrive.
    pub proxy: TcpListener,
    /// The compartment's `/proc`.
    pub processes: OwnedFd,
    /// For a resident, the root and the settings of each overlay that it can change, by that overlay's path.
    pub overlays: Vec<(PathBuf, [OwnedFd; 2])>,
    /// The outer end of its terminal.
    pub terminal: Option<OwnedFd>,
}

/// Follows a program, and can kill it, for a task that does not own it.
pub(crate) struct Follower(UnixStream);

impl Follower {
    /// Waits for the program's exit code, which comes once nothing runs in the compartment. `None` if it was killed.
    pub async fn code(&self) -> Option<u8> {
        readable(&self.0).await.ok()?;
        if let (Report::Ended(code), _) = protocol::receive(&self.0).ok()? { Some(code) } else { None }
    }

    pub fn kill(&self) {
        self.0.shutdown(Shutdown::Both).ok();
    }
}

async fn readable(socket: &UnixStream) -> io::Result<()> {
    // The copy shares the socket's flags, so neither blocks until the wait is over.
    socket.set_nonblocking(true)?;
    let (copy, mut start) = (tokio::net::UnixStream::from_std(socket.try_clone()?)?, [0]);
    let peek = || Ok(rustix::net::recv(&copy, &mut start, rustix::net::RecvFlags::PEEK).map(drop)?);
    copy.async_io(Interest::READABLE, peek).await.and_then(|()| socket.set_nonblocking(false))
}

impl Running {
    /// Starts the helper, which then waits for a plan. It takes as long to load as a plan takes to make.
    pub fn waiting(helper: &Path) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = Command::new(helper);
        command.arg(HELPER_ARGUMENT).env_clear().current_dir("/");
        let child = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { helper: Some(child), socket, has_ended: false })
    }

    /// Blocks until the program has started.
    pub fn start(self, plan: &Plan, streams: [OwnedFd; 3], namespaces: &Namespaces) -> Result<(Self, Handles), Error> {
        let mut namespaces = namespaces.lock();
        let files: Vec<_> = streams.iter().chain(&*namespaces).map(AsFd::as_fd).collect();
        // If the helper has failed already, its report says more than this error would.
        protocol::send(&self.socket, plan, &files).ok();
        let (mut overlays, mut terminal) = (Vec::new(), None);
        let incomplete = |_| io::Error::other("the helper's report is incomplete");
        loop {
            match protocol::receive(&self.socket)? {
                (Report::Overlay(path), files) => overlays.push((path, files.try_into().map_err(incomplete)?)),
                (Report::Terminal, mut files) => terminal = files.pop(),
                (Report::NotStarted(cause), _) => return Err(Error::Start(cause)),
                (Report::NotConfined(cause), _) => return Err(Error::Confine(cause)),
                (Report::Started | Report::Ended(_), files) => {
                    let [proxy, processes, user, network] = files.try_into().map_err(incomplete)?;
                    *namespaces = vec![user, network];
                    return Ok((self, Handles { proxy: proxy.into(), processes, overlays, terminal }));
                }
            }
        }
    }

    pub fn follower(&self) -> io::Result<Follower> {
        self.socket.try_clone().map(Follower)
    }

    /// Sends a signal to every process. Those that are left two seconds later are killed.
    pub fn signal(&self, signal: u8) {
        (&self.socket).write_all(&[signal]).ok();
    }

    /// Waits until [`Self::finish`] would not block.
    pub async fn ending(&self) -> io::Result<()> {
        readable(&self.socket).await
    }

    /// Returns the program's exit code, once nothing runs in the compartment.
    pub fn finish(mut self) -> io::Result<u8> {
        let (Report::Ended(code), _) = protocol::receive(&self.socket)? else {
            return Err(io::Error::other("the helper failed"));
        };
        self.has_ended = true;
        Ok(code)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.socket.shutdown(Shutdown::Both).ok();
        let Some(mut helper) = self.helper.take() else { return };
        if self.has_ended {
            // The kernel takes a while to unmount, which nothing has to wait for.
            std::thread::Builder::new().spawn(move || helper.wait()).ok();
        } else {
            helper.wait().ok();
        }
    }
}
