//! Questions and replies in both directions over one WebSocket.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures::stream::{SplitSink, SplitStream};
use futures::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
pub use tokio_tungstenite::tungstenite::handshake::derive_accept_key as accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role as Side, WebSocketConfig};
use tokio_util::sync::CancellationToken;

use crate::{Error, Result};

const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// The most questions that one side works on at once. A long question counts once for each [`PLACE_BYTES`].
const PLACES: usize = 128;
const PLACE_BYTES: usize = 256 << 10;
const PING_INTERVAL: Duration = Duration::from_secs(10);
/// A link is closed once nothing has come for this long.
const MAX_SILENCE: Duration = Duration::from_secs(35);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Frame<A> {
    Ask(u64, A),
    Reply(u64, Result<Value>),
}

/// One end of a connection. Clones share it, and it lasts until it is closed or breaks.
#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    outgoing: mpsc::Sender<String>,
    unanswered: Mutex<HashMap<u64, oneshot::Sender<Result<Value>>>>,
    asked: AtomicU64,
    closed: CancellationToken,
}

/// A value as the reply to a question.
pub fn reply(value: impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|error| Error::Refused(error.to_string()))
}

impl Link {
    /// The hub's end of a connection that has been upgraded. `answer` replies to each of the machine's questions.
    pub async fn accept<A, F>(
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        answer: impl Fn(Link, A) -> F + Send + 'static,
    ) -> Self
    where
        A: DeserializeOwned + Send,
        F: Future<Output = Result<Value>> + Send + 'static,
    {
        Self::start(stream, Side::Server, answer).await
    }

    pub(crate) async fn start<A, F>(
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        side: Side,
        answer: impl Fn(Link, A) -> F + Send + 'static,
    ) -> Self
    where
        A: DeserializeOwned + Send,
        F: Future<Output = Result<Value>> + Send + 'static,
    {
        // A hub has thousands of links, and most of their messages are short.
        let config = WebSocketConfig::default().read_buffer_size(4 << 10).max_message_size(Some(MAX_MESSAGE_BYTES));
        let (sink, source) = WebSocketStream::from_raw_socket(stream, side, Some(config)).await.split();
        let (outgoing, queued) = mpsc::channel(8);
        let link = Self(Arc::new(Shared {
            outgoing,
            unanswered: Mutex::default(),
            asked: AtomicU64::new(0),
            closed: CancellationToken::new(),
        }));
        let own = link.clone();
        tokio::spawn(async move {
            tokio::select! {
                _ = write(sink, queued) => {}
                _ = own.read(source, answer) => {}
                () = own.closed() => {}
            }
            own.close();
        });
        link
    }

    /// Asks the other side, and waits for its reply for as long as `patience`.
    pub async fn ask<T: DeserializeOwned>(&self, question: &impl Serialize, patience: Duration) -> Result<T> {
        let (number, (sender, answered)) = (self.0.asked.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        let text = encode(&Frame::Ask(number, question))?;
        self.0.unanswered.lock().insert(number, sender);
        let _asking = Asking(self, number);
        let exchange = async {
            self.0.outgoing.send(text).await.ok()?;
            answered.await.ok()
        };
        let value = match timeout(patience, self.0.closed.run_until_cancelled(exchange)).await {
            Ok(Some(Some(answer))) => answer?,
            Ok(_) => return Err(Error::Unavailable("the connection was lost".to_owned())),
            Err(_) => return Err(Error::Unavailable("no reply came in time".to_owned())),
        };
        serde_json::from_value(value).map_err(|error| Error::Refused(format!("the reply is malformed: {error}")))
    }

    /// Ends the connection.
    pub fn close(&self) {
        self.0.closed.cancel();
    }

    /// Waits until the connection has ended.
    pub async fn closed(&self) {
        self.0.closed.cancelled().await;
    }

    /// Whether the connection has ended.
    pub fn is_closed(&self) -> bool {
        self.0.closed.is_cancelled()
    }

    /// Returns once the connection has ended, has gone silent, or has carried something that is no frame.
    async fn read<S, A, F>(
        &self,
        mut source: SplitStream<WebSocketStream<S>>,
        answer: impl Fn(Link, A) -> F,
    ) -> Option<()>
    where
        S: AsyncRead + AsyncWrite + Unpin,
        A: DeserializeOwned,
        F: Future<Output = Result<Value>> + Send + 'static,
    {
        let places = Arc::new(Semaphore::new(PLACES));
        loop {
            let Message::Text(text) = timeout(MAX_SILENCE, source.next()).await.ok()??.ok()? else { continue };
            match serde_json::from_str(&text).ok()? {
                Frame::Reply(number, result) => {
                    self.0.unanswered.lock().remove(&number).and_then(|asker| asker.send(result).ok());
                }
                Frame::Ask(number, question) => {
                    let needed = u32::try_from(1 + text.len() / PLACE_BYTES).ok()?;
                    let Ok(place) = places.clone().try_acquire_many_owned(needed) else {
                        drop(question);
                        self.reply(number, Err(Error::Unavailable("too many questions are open".to_owned()))).await;
                        continue;
                    };
                    let (link, answering) = (self.clone(), answer(self.clone(), question));
                    tokio::spawn(async move {
                        link.reply(number, answering.await).await;
                        drop(place);
                    });
                }
            }
        }
    }

    async fn reply(&self, number: u64, result: Result<Value>) {
        let frame = |result| encode(&Frame::<()>::Reply(number, result));
        if let Ok(text) = frame(result).or_else(|too_long| frame(Err(too_long))) {
            self.0.outgoing.send(text).await.ok();
        }
    }
}

/// Forgets a question whose asker has stopped waiting.
struct Asking<'a>(&'a Link, u64);

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.0.0.unanswered.lock().remove(&self.1);
    }
}

fn encode(frame: &Frame<impl Serialize>) -> Result<String> {
    let text = serde_json::to_string(frame).map_err(|error| Error::Refused(error.to_string()))?;
    (text.len() <= MAX_MESSAGE_BYTES)
        .then_some(text)
        .ok_or_else(|| Error::Refused("a message is over 16 MiB".to_owned()))
}

async fn write<S: AsyncRead + AsyncWrite + Unpin>(
    mut sink: SplitSink<WebSocketStream<S>, Message>,
    mut queued: mpsc::Receiver<String>,
) -> Option<()> {
    loop {
        let message = match timeout(PING_INTERVAL, queued.recv()).await {
            Ok(text) => Message::text(text?),
            Err(_) => Message::Ping(Default::default()),
        };
        sink.send(message).await.ok()?;
    }
}
