//! The native engine: it runs the machine's programs in a compartment that is made from a call's grant.
//!
//! For each program, `view` plans a file system in which the granted paths are overlays, and `helper` builds it in new
//! namespaces. While the program runs, `proxy` is its only way out and `monitor` holds it to its limits. Afterwards
//! `changes` passes what it wrote through the hook. A `resident` lasts for many calls, and its `mirror`
//! passes changes both ways while it runs. Whether a program may run at all is the caller's decision.

mod error;
mod programs;
mod request;
mod terminal;

pub use error::Error;
pub use programs::{Installed, locate};
pub use request::ResidentRequest;
pub use terminal::{OuterTerminal, Terminal, TerminalSize};

/// The first argument that has Skillcell's own program call [`serve_compartment`].
pub const HELPER_ARGUMENT: &str = "__compartment";

#[cfg(target_os = "linux")]
mod changes;
#[cfg(target_os = "linux")]
mod compartment;
#[cfg(target_os = "linux")]
mod direct;
#[cfg(target_os = "linux")]
mod environment;
#[cfg(target_os = "linux")]
mod git;
#[cfg(target_os = "linux")]
mod helper;
#[cfg(target_os = "linux")]
mod launch;
#[cfg(target_os = "linux")]
mod mirror;
#[cfg(target_os = "linux")]
mod monitor;
#[cfg(target_os = "linux")]
mod proxy;
#[cfg(target_os = "linux")]
mod resident;
#[cfg(target_os = "linux")]
mod trial;
#[cfg(not(target_os = "linux"))]
mod unsupported;
#[cfg(target_os = "linux")]
mod view;

#[cfg(not(target_os = "linux"))]
pub use unsupported::{Compartment, Resident, serve_compartment, try_out};
#[cfg(target_os = "linux")]
pub use {compartment::Compartment, helper::serve_compartment, resident::Resident, trial::try_out};
