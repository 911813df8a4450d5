//! JSON-RPC, a message a line, with a program that is not trusted.

use std::collections::HashMap;

use futures::StreamExt;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};

const MAX_MESSAGE_BYTES: usize = 16 << 20;
const NO_SUCH_METHOD: i64 = -32601;

pub(super) struct Rpc {
    input: Sender,
    output: FramedRead<Receiver, LinesCodec>,
    requests: u64,
    /// The result of each of our requests that has one, or the words of its error, by the request's number.
    pub(super) responses: HashMap<u64, Result<Value, String>>,
}

/// A message from the program.
pub(super) enum Message {
    /// It has been put among the `responses`.
    Response,
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
}

/// Why no more messages can pass.
pub(super) enum Broken {
    Closed,
    Unreadable(String),
}

impl Rpc {
    pub(super) fn new(input: Sender, output: Receiver) -> Self {
        Self {
            input,
            output: FramedRead::new(output, LinesCodec::new_with_max_length(MAX_MESSAGE_BYTES)),
            requests: 0,
            responses: HashMap::new(),
        }
    }

    /// Returns the request's number.
    pub(super) async fn request(&mut self, method: &str, params: Value) -> Result<u64, Broken> {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params})).await.map(|()| self.requests)
    }

    pub(super) async fn notify(&mut self, method: &str, params: Value) -> Result<(), Broken> {
        self.send(json!({"method": method, "params": params})).await
    }

    /// Without a `result`, the program is told that there is no such method.
    pub(super) async fn respond(&mut self, id: Value, result: Option<Value>) -> Result<(), Broken> {
        let refusal = || json!({"id": id, "error": {"code": NO_SUCH_METHOD, "message": "Method not found"}});
        self.send(result.map_or_else(refusal, |result| json!({"id": id, "result": result}))).await
    }

    async fn send(&mut self, mut message: Value) -> Result<(), Broken> {
        message["jsonrpc"] = "2.0".into();
        self.input.write_all(format!("{message}\n").as_bytes()).await.map_err(|_| Broken::Closed)
    }

    /// The next message. A line that is none is passed over, since some programs print greetings. Dropping the future loses nothing.
    pub(super) async fn next(&mut self) -> Result<Message, Broken> {
        loop {
            tokio::task::consume_budget().await;
            let line = self.output.next().await.ok_or(Broken::Closed)?.map_err(|error| match error {
                LinesCodecError::MaxLineLengthExceeded => {
                    Broken::Unreadable(format!("it is over {} MiB", MAX_MESSAGE_BYTES >> 20))
                }
                LinesCodecError::Io(error) => Broken::Unreadable(error.to_string()),
            })?;
            let Ok(mut message @ Value::Object(_)) = serde_json::from_str(&line) else { continue };
            let [id, method, params, result, error] =
                ["id", "method", "params", "result", "error"].map(|key| message[key].take());
            return Ok(match (method, id.as_u64()) {
                (Value::String(method), _) if id.is_null() => Message::Notification { method, params },
                (Value::String(method), _) => Message::Request { id, method, params },
                (_, Some(number)) if number <= self.requests => {
                    let data = Some(&error["data"]).filter(|data| !data.is_null()).map(|data| format!(" {data}"));
                    let words = error["message"].as_str().unwrap_or("an error").to_owned() + &data.unwrap_or_default();
                    self.responses.insert(number, if error.is_null() { Ok(result) } else { Err(words) });
                    Message::Response
                }
                _ => continue,
            });
        }
    }
}
