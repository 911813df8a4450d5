//! What a hub asks of a machine: HTTP requests, in pieces.
//!
//! The hub pulls each piece of a response when its client has taken the one before. So a slow client fills no buffer.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A hub's question.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToMachine {
    /// Adds to the body of a request that is yet to come.
    Upload {
        /// The name that the request will give.
        upload: String,
        /// The next bytes.
        data: Base64,
    },
    /// Has a route answer. The reply is a [`Response`].
    Request(Request),
    /// Asks for the next [`Piece`] of the response body with this number.
    Pull(u64),
    /// Says that the rest of that body is not wanted.
    Close(u64),
}

/// What a person may do with a machine. Each role includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads timelines, approvals and tickets.
    Watch,
    /// Also answers approvals, and stops tasks and tickets.
    Approve,
    /// Also starts and steers tasks, undoes them, and uses files, schedules and terminals.
    Own,
}

/// A request that a person sent to the hub.
#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    /// The person's name and id, for the audit log.
    pub person: String,
    /// What the machine's owner lets that person do.
    pub role: Role,
    /// The HTTP method.
    pub method: String,
    /// The route's path, with its query.
    pub path: String,
    /// The few headers that routes read.
    pub headers: Vec<(String, String)>,
    /// The upload that holds the start of the body, if the body is long.
    pub upload: Option<String>,
    /// The body, or its end.
    pub body: Base64,
}

/// The start of a machine's response.
#[derive(Debug, Serialize, Deserialize)]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// The headers.
    pub headers: Vec<(String, String)>,
    /// The first piece of the body.
    pub first: Piece,
}

/// A piece of a response's body.
#[derive(Debug, Serialize, Deserialize)]
pub struct Piece {
    /// The bytes. There are none if a stream had nothing to say for a while.
    pub data: Base64,
    /// The number by which the next piece is pulled, unless this piece is the last.
    pub more: Option<u64>,
}

/// Bytes, which travel as Base64.
#[derive(Debug, Default)]
pub struct Base64(pub Vec<u8>);

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}
