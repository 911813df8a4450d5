//! The terminal that a program can be given. It is made in the compartment, so the program never holds the user's own.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::termios::{Winsize, tcsetwinsize};
use serde::{Deserialize, Serialize};
use tokio::io::Interest;
use tokio::net::unix::pipe::{Receiver, Sender};

/// A terminal for a program.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Terminal {
    /// Its size at the start.
    pub size: TerminalSize,
    /// Whether it is the program's standard input, its standard output and its standard error.
    pub streams: [bool; 3],
}

/// A terminal's size, in characters.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TerminalSize {
    /// Its height.
    pub rows: u16,
    /// Its width.
    pub columns: u16,
}

/// The host's end of a program's terminal.
pub struct OuterTerminal {
    output: Receiver,
    input: Sender,
}

impl TerminalSize {
    pub(crate) fn apply_to(self, terminal: impl AsFd) -> io::Result<()> {
        Ok(tcsetwinsize(terminal, Winsize { ws_row: self.rows, ws_col: self.columns, ws_xpixel: 0, ws_ypixel: 0 })?)
    }
}

impl OuterTerminal {
    /// Takes the end that the compartment has handed out.
    pub fn new(end: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&end, true)?;
        Ok(Self {
            output: Receiver::from_owned_fd_unchecked(end.try_clone()?)?,
            input: Sender::from_owned_fd_unchecked(end)?,
        })
    }

    /// The next bytes that the program has printed. There are none once all of its processes have closed the terminal.
    pub async fn read(&self) -> Option<Vec<u8>> {
        let mut buffer = Vec::with_capacity(16 << 10);
        loop {
            self.output.readable().await.ok()?;
            match self.output.try_read_buf(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                read => return read.is_ok_and(|count| count > 0).then_some(buffer),
            }
        }
    }

    /// Types these bytes.
    pub async fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            if self.input.ready(Interest::WRITABLE).await?.is_write_closed() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            match self.input.try_write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                count => bytes = &bytes[count?..],
            }
        }
        Ok(())
    }

    /// Gives the terminal another size, which its program is told of.
    pub fn resize(&self, size: TerminalSize) -> io::Result<()> {
        size.apply_to(&self.input)
    }
}
