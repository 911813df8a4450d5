//! A server's standard output, of which only so much is read.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::unix::pipe::Receiver;

use crate::guard::Traffic;

pub(crate) struct MeteredOutput(pub Receiver, pub Arc<Traffic>);

impl AsyncRead for MeteredOutput {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.0).poll_read(context, buffer))?;
        // To the reader, the output ends where the flood begins.
        if !self.1.admit(buffer.filled().len() - before) {
            buffer.set_filled(before);
        }
        Poll::Ready(Ok(()))
    }
}
