//! Runs one call of a WASI component under one grant.
//!
//! Each capability is a module: `files`, `http`, `key_value`, `logs`, `memory`, `clock` and `jobs`. Each asks
//! the call's [`Grant`](skillcell_policy::Grant), and passes its effects through the caller's [`Hook`].
//! Access to the host that no grant bounds is spelled `ambient`.

mod cache;
mod call;
mod clock;
mod colours;
mod compile;
mod contract;
mod files;
mod hook;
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
mod store;
mod watch;

pub use self::http::ambient_post;
pub use call::{Call, Finished, Folders};
pub use clock::{Clock, Pause};
pub use compile::{Compiler, serve_compile};
pub use contract::{Content, Failure, checked_specs};
pub use files::{Replacement, is_rewritten_in_place};
pub use hook::{FileChange, Hook, NewBytes, Pending, Reply};
pub use sandbox::{Image, LoadError, Program, Runtimes, Sandbox};
pub use script::{Channel, Console, Script};
pub use stopwatch::{Lap, Stopwatch};

/// Locks state that no panic can leave half-changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
