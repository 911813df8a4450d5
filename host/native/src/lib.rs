//! The one place that starts a native program for a model.
//!
//! [`Command::run`] surveys the workspace, runs the program under a [`Confinement`], kills all that it started,
//! sets aside what it made at gated paths, and reports how the workspace differs. Whether the program may run
//! at all is the caller's decision.

#[cfg(target_os = "linux")]
mod bubblewrap;
mod command;
mod confinement;
mod effects;
mod environment;
mod error;
mod git;
mod job;
mod output;
mod process;
mod rules;
mod runs_later;
mod scratch;
mod set_aside;
mod survey;

pub use command::{Command, End, Ran};
pub use confinement::Confinement;
pub use error::Error;
pub use runs_later::{Held, HeldChange, RunsLaterGuard};
