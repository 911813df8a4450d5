//! Runs one call of a WASI component under one grant.
//!
//! Each capability is a module: `files`, `http`, `key_value`, `logs`, `memory` and `jobs`. Each asks
//! the call's [`Grant`](skillcell_policy::Grant), and passes its effects through the caller's [`Hook`](skillcell_engine::Hook).
//! Access to the host that no grant bounds is spelled `ambient`.

mod cache;
mod call;
mod colours;
mod compile;
mod contract;
mod files;
mod http;
mod instance;
mod jobs;
mod key_value;
mod logs;
mod memory;
mod pool;
mod sandbox;
mod script;
mod stopwatch;
mod ticker;

pub use compile::{Compiler, precompile, serve_compile};
pub use contract::checked_specs;
pub use sandbox::{Image, LoadError, Program, Runtimes, Sandbox};
pub use script::{Channel, Console, Script};
pub use stopwatch::{Lap, Stopwatch};
