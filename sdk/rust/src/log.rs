//! Messages for the person who runs the skill. A model does not see them.

use crate::bindings::skillcell::skill::logging::{Level, log};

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
