//! The programs of one call, which run side by side, and the channels that join them.
//!
//! Each program is a fresh instance, or a `native` one in a compartment of its own. All have one grant, one clock and one set of meters, and take turns on one
//! task, so dropping that task ends them all.

mod admission;
mod channel;
mod devices;
mod interface;
mod native;
mod pipe;
mod start;
mod streams;
mod table;

pub(crate) use admission::MAX_RUNNING;
pub use channel::Channel;
pub(crate) use channel::{Channels, Device, up_to};
pub(crate) use devices::{Null, Sink, StandardInput, named_device};
pub(crate) use interface::NOT_FOUND;
pub(crate) use start::Program;
pub(crate) use streams::{BROKEN_PIPE, StandardStream, Stream};
pub(crate) use table::Jobs;
