//! Python: building its runtime, and fetching a skill's packages.
//!
//! The sandbox's packages come through the machine's own pip, and a native Python's through uv. Each gets only text that
//! was parsed here, in an empty folder, and takes only wheels, so nothing of a skill's or of a package's runs unconfined.

mod marker;
mod pip;
mod recipe;
mod requirements;
mod resolver;
mod uv;
mod venv;
mod wanted;
mod wheels;

use std::collections::BTreeSet;

pub use pip::Pip;
pub use recipe::Recipe;
pub use requirements::Requirement;
use serde::{Deserialize, Serialize};
pub use uv::Uv;
pub use venv::Venv;
pub use wanted::{NATIVE_STANDARD_MODULES, Wanted};
pub use wheels::{Fetched, Wheel};

/// What was set up for a skill's Python scripts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    /// The packages that it asks for, or is known to need.
    pub requirements: Vec<Requirement>,
    /// What those were resolved to.
    pub wheels: Vec<Wheel>,
    /// The names under which those can be imported.
    #[serde(default)]
    pub modules: BTreeSet<String>,
    /// Each package that was left out, and why.
    pub left_out: Vec<String>,
    /// The SHA-256 of the unpacked wheels and the bytecode, which are stored like a package.
    pub digest: Option<String>,
    /// Whether a step failed that may work another time.
    pub is_incomplete: bool,
}
