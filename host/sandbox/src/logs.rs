//! Collects a guest's log messages, standard output and standard error, up to a limit.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use bytes::Bytes;
use skillcell_policy::Size;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::contract::skillcell::skill::logging::{self, Level};
use crate::lock;

#[derive(Clone)]
pub(crate) struct Logs {
    limit: Size,
    /// What was kept, and whether anything was dropped.
    kept: Arc<Mutex<(Vec<u8>, bool)>>,
}

impl Logs {
    pub(crate) fn new(limit: Size) -> Self {
        Self { limit, kept: Arc::default() }
    }

    fn push(&self, bytes: &[u8]) {
        let (kept, dropped) = &mut *lock(&self.kept);
        let room = (self.limit.0 as usize).saturating_sub(kept.len());
        kept.extend(&bytes[..bytes.len().min(room)]);
        *dropped |= bytes.len() > room;
    }

    pub(crate) fn text(&self) -> String {
        let (kept, dropped) = &*lock(&self.kept);
        let text = String::from_utf8_lossy(kept);
        if *dropped { format!("{text}\n[the log was cut at {}]\n", self.limit) } else { text.into_owned() }
    }
}

impl logging::Host for Logs {
    fn log(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        let level = match level {
            Level::Debug => "debug: ",
            Level::Info => "",
            Level::Warn => "warning: ",
            Level::Error => "error: ",
        };
        for part in [level, &message, "\n"] {
            self.push(part.as_bytes());
        }
        Ok(())
    }
}

impl IsTerminal for Logs {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Logs {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[async_trait::async_trait]
impl Pollable for Logs {
    async fn ready(&mut self) {}
}

impl OutputStream for Logs {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 * 1024)
    }
}

impl AsyncWrite for Logs {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.push(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
