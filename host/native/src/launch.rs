//! Starts the helper, and follows the program that it runs.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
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
}

impl Running {
    /// Blocks until the program has started.
    pub fn start(
        helper: &Path,
        plan: &Plan,
        streams: [OwnedFd; 3],
        namespaces: &Namespaces,
    ) -> Result<(Self, Handles), Error> {
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = Command::new(helper);
        command.arg(HELPER_ARGUMENT).env_clear().current_dir("/");
        let child = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        drop(command);
        let running = Self { helper: Some(child), socket, has_ended: false };

        let mut namespaces = namespaces.lock();
        let files: Vec<_> = streams.iter().chain(&*namespaces).map(AsFd::as_fd).collect();
        // If the helper has failed already, its report says more than this error would.
        protocol::send(&running.socket, plan, &files).ok();
        let (report, files) = protocol::receive(&running.socket)?;
        match (report, <[_; 4]>::try_from(files)) {
            (Report::Started, Ok([proxy, processes, user, network])) => {
                *namespaces = vec![user, network];
                Ok((running, Handles { proxy: proxy.into(), processes }))
            }
            (Report::NotStarted(cause), _) => Err(Error::Start(cause)),
            (Report::NotConfined(cause), _) => Err(Error::Confine(cause)),
            _ => Err(io::Error::other("the helper's report is incomplete").into()),
        }
    }

    /// Sends a signal to every process. Those that are left two seconds later are killed.
    pub fn signal(&self, signal: u8) {
        (&self.socket).write_all(&[signal]).ok();
    }

    /// Waits until [`Self::finish`] would not block.
    pub async fn ending(&self) -> io::Result<()> {
        // The copy shares the socket's flags, so neither blocks until the wait is over.
        self.socket.set_nonblocking(true)?;
        let (copy, mut start) = (tokio::net::UnixStream::from_std(self.socket.try_clone()?)?, [0]);
        let peek = || Ok(rustix::net::recv(&copy, &mut start, rustix::net::RecvFlags::PEEK).map(drop)?);
        copy.async_io(Interest::READABLE, peek).await.and_then(|()| self.socket.set_nonblocking(false))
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
