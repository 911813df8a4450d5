//! Only Linux has the namespaces that a compartment is made of, so elsewhere no native program runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillcell_engine::{Exit, Process, Watch};

use crate::{Error, Installed};

const CAUSE: &str = "native programs can be confined only on Linux";

/// A compartment that refuses every program.
pub struct Compartment;

impl Compartment {
    /// Makes one.
    pub fn new(_helper: PathBuf, _user_home: PathBuf) -> Arc<Self> {
        Arc::new(Self)
    }

    /// Refuses the program.
    pub async fn run(self: &Arc<Self>, _: &Arc<Watch>, _: Process, _: Vec<Installed>) -> Result<Exit, Error> {
        Err(Error::Confine(CAUSE.to_owned()))
    }
}

/// Exits, since no helper is ever started here.
pub fn serve_compartment() -> ! {
    std::process::exit(2)
}

/// Says why no program can be confined.
pub fn try_out(_helper: &Path, _scratch: &Path) -> Result<(), String> {
    Err(CAUSE.to_owned())
}
