//! Only Linux has the namespaces that a compartment is made of, so elsewhere no native program runs.

use std::convert::Infallible;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillcell_engine::{Exit, Failure, Process, Watch};

use crate::{Error, Installed, ResidentRequest};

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

/// A program that stays. None can be started here, so no value of this type exists.
pub struct Resident(Infallible);

#[allow(missing_docs, reason = "each is as on Linux")]
impl Resident {
    pub async fn start(
        _: Arc<Compartment>,
        _: Arc<Watch>,
        _: ResidentRequest,
    ) -> Result<(Self, Option<OwnedFd>), Error> {
        Err(Error::Confine(CAUSE.to_owned()))
    }

    pub async fn open_call(&self, _: &Arc<Watch>) -> Result<(), Error> {
        match self.0 {}
    }

    pub fn close_call(&self) {}

    pub async fn settle(&self, _: &Watch) -> Result<Exit, Error> {
        match self.0 {}
    }

    pub async fn has_changed(&self) -> Result<(), Error> {
        match self.0 {}
    }

    pub fn code(&self) -> Option<u8> {
        match self.0 {}
    }

    pub async fn ended(&self) -> u8 {
        match self.0 {}
    }

    pub fn failure(&self) -> Option<Failure> {
        match self.0 {}
    }

    pub fn terminate(&self) {}
}

/// Exits, since no helper is ever started here.
pub fn serve_compartment() -> ! {
    std::process::exit(2)
}

/// Says why no program can be confined.
pub fn try_out(_helper: &Path, _scratch: &Path) -> Result<(), String> {
    Err(CAUSE.to_owned())
}
