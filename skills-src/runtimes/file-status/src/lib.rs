//! What the commands that list, find and change files share: a file's status, and the notations for its mode, times
//! and name.

mod console;
pub mod date;
pub mod field;
pub mod mode;
pub mod name;
mod pattern;
pub mod root;
mod status;
pub mod time;

pub use console::{Console, cannot};
pub use pattern::Pattern;
pub use status::{BLOCK_SIZE, Kind, OWNER, OWNER_ID, Status};
