//! The examples beside a tool, which are its tests.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

/// One call, and what must come of it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Example {
    /// What it is called with.
    pub arguments: Map<String, Value>,
    /// The files that are in the workspace, each with its text.
    pub files: BTreeMap<String, String>,
    /// What it returns, less any cursor.
    pub result: Option<String>,
    /// Or else words in its error.
    pub error: Option<String>,
    /// The requests that it sends, in order.
    pub exchanges: Vec<ExampleExchange>,
}

/// A request, and the reply that it gets.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExampleExchange {
    /// The method, and the path and query below the base URL.
    pub request: String,
    /// What is sent. For GraphQL, only the variables.
    pub body: String,
    /// 200 if left out.
    pub status: Option<u16>,
    /// The reply's headers.
    pub headers: BTreeMap<String, String>,
    /// The reply's body.
    pub reply: String,
}
