//! Another agent, or any command that the user types, as one long call in a compartment that holds the workspace.

mod confined;
mod profile;

pub use confined::{Confined, Launch};
pub(crate) use profile::AgentSettings;
pub use profile::Profile;

pub use crate::native::resident::Streams;
