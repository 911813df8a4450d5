//! Unit tests of tools, run by `cargo test` on your own machine.
//!
//! Outside WebAssembly, [`kv`](crate::kv) keeps its values in memory, [`log`](crate::log) prints to standard error,
//! and [`http`](crate::http) asks the function given to [`serve`]. That state belongs to the thread, and so to one
//! test. `std::fs` is the real file system, with no sandbox: `skillcell test` is what checks permissions.
//!
//! ```
//! use skillcell_sdk::serde_json::json;
//! use skillcell_sdk::{Result, http, kv, testing, tool};
//!
//! /// Says how warm it is in a city.
//! #[tool]
//! fn temperature(city: String) -> Result<f64> {
//!     kv::set("last city", &city)?;
//!     http::get("https://api.example.com/now").query("city", &city).send()?.error_for_status()?.json()
//! }
//!
//! testing::serve(|request| {
//!     assert_eq!(request.url, "https://api.example.com/now?city=Oslo");
//!     testing::reply(200, "4.5")
//! });
//! assert_eq!(testing::call(temperature::tool(), json!({"city": "Oslo"})), Ok(json!(4.5)));
//! assert_eq!(kv::get::<String>("last city")?.as_deref(), Some("Oslo"));
//!
//! let refused = testing::call(temperature::tool(), json!({"city": 7})).unwrap_err();
//! assert!(refused.starts_with("wrong arguments: `city`"));
//! # Ok::<(), skillcell_sdk::Error>(())
//! ```

pub(crate) mod network;
pub(crate) mod store;

pub use network::{Sent, reply, serve};
use serde_json::{Value, json};

use crate::Tool;
use crate::bindings::exports::skillcell::skill::tools::{Content, Error};

/// Calls a tool as the host does, with its arguments checked. `NAME::tool()` is the tool of the function `NAME`.
///
/// Text comes back as a JSON string, nothing as `null`, and a [`Blob`](crate::Blob) as an object with its
/// `media_type` and `data`.
pub fn call(tool: Tool, arguments: Value) -> Result<Value, String> {
    let name = tool.describe().name;
    let contents = Tool::dispatch(&[tool], &name, &arguments.to_string()).map_err(|error| match error {
        Error::InvalidArguments(cause) => format!("wrong arguments: {cause}"),
        Error::UnknownTool(cause) | Error::Failed(cause) => cause,
    })?;
    match contents.into_iter().next() {
        None => Ok(Value::Null),
        Some(Content::Text(text)) => Ok(text.into()),
        Some(Content::Json(json)) => serde_json::from_str(&json).map_err(|error| error.to_string()),
        Some(Content::Blob(blob)) => Ok(json!({"media_type": blob.media_type, "data": blob.data})),
    }
}
