//! What the two engines share: a call, its hook, its clock, its meters and its own folders.

mod call;
mod clock;
mod ending;
mod environment;
mod hook;
mod native;
mod session_temp;
mod store;
mod watch;

pub use call::{Call, Folders, HOME, NODE_MODULES, PYTHON, SESSION_TEMP, TEMP, VENV, skill_folder};
pub use clock::{Clock, Pause};
pub use ending::{Content, Failure, Finished};
pub use hook::{Hook, Pending};
pub use native::{CommandLine, Exit, NativePrograms, Process};
pub use session_temp::SessionTemp;
pub use store::{ENTRY_COST, Store};
pub use watch::{Meter, Watch};
