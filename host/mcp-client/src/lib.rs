//! Speaks MCP to a server that is not trusted, over its standard streams or through a call's egress.
//!
//! The server is offered nothing: no model to sample, no roots, and no way to ask the user. Whether it may run, and with
//! which tools, is the caller's decision.

mod client;
mod guard;
mod http;
mod result;
mod stdio;

pub use client::{Client, Listing, Opening, Refusal};
pub use http::Remote;
