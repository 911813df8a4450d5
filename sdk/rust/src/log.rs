//! Messages for the person who runs the skill. A model does not see them.
//!
//! ```
//! skillcell_sdk::log::warn("3 rows have no date, and were skipped");
//! ```

use crate::bindings::skillcell::skill::logging::Level;
#[cfg(target_arch = "wasm32")]
use crate::bindings::skillcell::skill::logging::log;

#[cfg(not(target_arch = "wasm32"))]
fn log(level: Level, message: &str) {
    eprintln!("{level:?}: {message}");
}

/// Detail for the skill's author.
pub fn debug(message: &str) {
    log(Level::Debug, message);
}

/// Progress.
pub fn info(message: &str) {
    log(Level::Info, message);
}

/// Something that went wrong but did not stop the tool.
pub fn warn(message: &str) {
    log(Level::Warn, message);
}

/// Something that failed.
pub fn error(message: &str) {
    log(Level::Error, message);
}
