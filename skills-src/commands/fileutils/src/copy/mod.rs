//! `cp`, `mv` and `install`, which all put a source at a destination.

mod backup;
mod content;
mod cp;
mod install;
mod mv;
mod placement;

pub use cp::run as cp;
pub use install::run as install;
pub use mv::run as mv;
