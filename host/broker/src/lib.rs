//! The one path of an install and of a tool call: decide, ask, run, record.

mod approval;
mod attempt;
pub mod audit;
mod broker;
mod bundled;
mod call;
mod catalog;
mod command;
mod command_guard;
mod config;
mod connectors;
mod consent;
mod diff;
mod difference;
mod dropped;
mod error;
mod exec;
mod explain;
mod functions;
mod grants;
mod install;
mod no_effects;
mod observer;
mod own_tool;
mod pack;
mod provision;
mod rehearsal;
mod remove;
mod report;
mod runtimes;
mod secrets;
mod serving;
mod session;
mod shell;
mod transfer;
mod turn;
mod undo;

pub use approval::{Answer, Approver, Question};
pub use attempt::own_name;
pub use broker::{Broker, Setup};
pub use bundled::Bundled;
pub use call::CallRequest;
pub use catalog::qualified_name;
pub use command::{HOST_COMMAND, host_command_spec};
pub use connectors::{BundledConnectors, Flow, Logic, Prompt, SignIn};
pub use consent::Change;
pub use difference::{Changes, Difference};
pub use dropped::Dropped;
pub use error::Error;
pub use exec::ExecRequest;
pub use install::{Acceptance, Candidate, Inspected};
pub use rehearsal::{Rehearsal, StandIn};
pub use report::{CallReport, Outcome};
pub use runtimes::{Interpreter, Interpreters, Progress, Readiness};
pub use serving::Serving;
pub use session::{Session, SessionOptions};
pub use skillcell_library::Record;
pub use skillcell_sandbox::{Channel, Console, Content, Failure, Reply, ambient_post, serve_compile};
pub use transfer::Transfer;
pub use undo::{Direction, KeptCall, ReplayPlan, Replayed, Selection};

/// Locks state that no panic can leave half-changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// A short name for a call or a session.
pub fn new_id() -> String {
    hex::encode(rand::random::<[u8; 6]>())
}
