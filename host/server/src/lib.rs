//! Serves other programs: the broker's tools over MCP, and the background sessions over HTTP.

pub mod api;
mod listener;
pub mod mcp;

pub use listener::{Listener, Security};

/// Why a server could not start or go on.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
