//! `mcp`.

mod approvals;
mod calls;
mod clients;
mod offer;
mod redaction;
