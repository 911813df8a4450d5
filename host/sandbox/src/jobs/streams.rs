//! Channels as WASI's streams. None is ever a terminal.

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::cli::{IsTerminal, StdinStream, StdoutStream};
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::{Channel, Channels, Device};

/// What a shell reports of a program that `SIGPIPE` ended.
pub(crate) const BROKEN_PIPE: u8 = 141;
const WRITE_BYTES: usize = 256 << 10;

pub(crate) struct Stream {
    pub(crate) channel: Channel,
    /// Whether a write that nobody will read ends the program, as `SIGPIPE` does. Python and Node ignore that signal.
    pub(crate) ends_when_unread: bool,
}

#[async_trait::async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {
        self.channel.0.ready().await;
    }
}

#[async_trait::async_trait]
impl InputStream for Stream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.channel.0.read(size, None)
    }

    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = self.channel.read(size, None).await?;
        if bytes.is_empty() && size > 0 { Err(StreamError::Closed) } else { Ok(bytes) }
    }
}

#[async_trait::async_trait]
impl OutputStream for Stream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        match self.channel.0.write(bytes) {
            Err(StreamError::Closed) if self.ends_when_unread => {
                Err(StreamError::Trap(I32Exit(BROKEN_PIPE.into()).into()))
            }
            result => result,
        }
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(if self.channel.0.is_full() { 0 } else { WRITE_BYTES })
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        while self.channel.0.is_full() {
            self.channel.0.ready().await;
        }
        OutputStream::write(self, bytes)
    }
}

/// Standard input, output or error. It finds its channel only when the guest asks, so that a shell can let go of it.
pub(crate) struct StandardStream {
    pub(crate) channels: Channels,
    pub(crate) number: u32,
    pub(crate) ends_when_unread: bool,
}

/// Stands for a standard stream that the parent has closed.
struct Closed;

impl Device for Closed {}

impl StandardStream {
    fn stream(&self) -> Box<Stream> {
        let channel = self.channels.get(self.number).unwrap_or_else(|| Channel::new(Closed));
        Box::new(Stream { channel, ends_when_unread: self.ends_when_unread })
    }
}

impl IsTerminal for StandardStream {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdinStream for StandardStream {
    fn async_stream(&self) -> Box<dyn AsyncRead + Send + Sync> {
        unreachable!("only WASI 0.3 asks for this, and it is not linked")
    }

    fn p2_stream(&self) -> Box<dyn InputStream> {
        self.stream()
    }
}

impl StdoutStream for StandardStream {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        unreachable!("only WASI 0.3 asks for this, and it is not linked")
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        self.stream()
    }
}
