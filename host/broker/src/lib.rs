//! The one path of a tool call: decide, ask, run, record.
//!
//! `grants` decides what a call may do, and `observer` asks about its effects. A `Runner` runs it, and its `Attempt`
//! records it.

mod agents;
mod approval;
mod attachments;
mod attempt;
mod body;
mod broker;
mod call;
mod command;
mod config;
mod connector;
mod diff;
mod engine;
mod error;
mod exec;
mod explain;
mod fence;
mod functions;
mod git_hooks;
mod grants;
mod instructions;
mod native;
mod observer;
mod outlook;
mod own_tool;
mod permit;
mod report;
mod runner;
mod servers;
mod session;
mod shell;
mod stand_in;
#[cfg(test)]
mod tests;
mod transfer;
mod ungranted;

pub use agents::{Confined, Launch, Profile, Streams};
pub use approval::{Answer, Approver, Question};
pub use broker::{Broker, Setup};
pub use call::CallRequest;
pub use command::{HOST_COMMAND, host_command_spec};
pub use engine::{Interpreter, Interpreters, Readiness, WasmEngine};
pub use error::{Error, Result};
pub use exec::ExecRequest;
pub use fence::Fence;
pub use grants::own_name;
pub use outlook::{Outlook, Prospect};
pub use report::CallReport;
pub use runner::Stop;
pub use session::{Session, SessionOptions};
pub use skillcell_engine::{Content, Failure};
pub use skillcell_mcp_client::Listing;
pub use skillcell_native::{HELPER_ARGUMENT, Installed, OuterTerminal, Terminal, TerminalSize, serve_compartment};
pub use skillcell_sandbox::{Channel, Console, precompile, serve_compile};
pub use stand_in::StandIn;
pub use transfer::Transfer;
