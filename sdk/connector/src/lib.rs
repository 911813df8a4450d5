//! What a connector's definition means. Nothing here does I/O, so the guest and the host share it.
//!
//! A [`Definition`] gives each tool its [`Route`]s. The guest builds a request from a route, and the host
//! admits only a request that fits one.

mod auth;
mod check;
mod definition;
mod example;
mod file;
mod param;
mod path;
mod place;
mod quick_actions;
mod route;
mod template;

pub use auth::{Auth, ClientAuth, Exchange, OAuth, Send};
pub use check::OVERRIDES;
pub use definition::{
    By, Definition, Errors, Field, HeaderValues, Idempotency, Paging, Reset, Returns, Success, Then, Tool,
};
pub use example::{Example, ExampleExchange};
pub use file::Attachment;
pub use param::{Kind, Param};
pub use place::Place;
pub use route::{Request, Route};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

/// How the failure of a call starts if the service no longer takes the token.
pub const EXPIRED: &str = "token expired";
/// How the failure of a call starts if the service has said how many seconds to wait. That number follows.
pub const LIMITED_FOR: &str = "rate limit, for ";
/// The argument that says where a downloaded file goes.
pub const SAVE_AS: &str = "save_as";
/// The argument that lets a downloaded file take the place of another.
pub const OVERWRITE: &str = "overwrite";
/// The most that the files of one call may hold together. In Base64 that fits the limits on a result and a request.
pub const MAX_FILE_BYTES: u64 = 10 << 20;
/// The template's name for the place in a list.
pub const CURSOR: &str = "cursor";
/// The template's name for the number of items to ask for.
pub const PAGE_SIZE: &str = "page_size";
/// The argument that tells a deliberate second write from a repeat of the first.
pub const OCCURRENCE: &str = "occurrence";
/// The most items that one call returns.
pub const MAX_LIMIT: u64 = 500;
/// How many it returns unless it is told.
pub const DEFAULT_LIMIT: u64 = 20;

/// All that a connector's component is given for one call. It holds no credential.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// With only the tools that the call may use.
    pub definition: Definition,
    /// Where the user's service is.
    pub base_url: Url,
    /// The tool that was called.
    pub tool: String,
    /// Checked, and with their defaults.
    pub arguments: Map<String, Value>,
}
