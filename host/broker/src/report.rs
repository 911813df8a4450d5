//! How a call ended.

use std::path::PathBuf;

use skillcell_engine::{Content, Failure};
use skillcell_journal::Outcome;
use skillcell_policy::{Denial, Effect};

/// All that is known of a call that ran.
#[derive(Debug)]
pub struct CallReport {
    /// Its name in the audit log.
    pub id: String,
    /// What the tool returned.
    pub result: Result<Vec<Content>, Failure>,
    /// What it changed or sent, in order, as the host saw it.
    pub effects: Vec<Effect>,
    /// What it was refused.
    pub denials: Vec<Denial>,
    /// The files whose earlier content was too large to keep for undo.
    pub not_kept: Vec<PathBuf>,
    /// Its changes to files that were rolled back, or that it had not finished, when it was stopped.
    pub taken_back: Vec<Effect>,
    /// Whether `redo` can bring those back.
    pub(crate) can_be_redone: bool,
    /// Whether it ran into another's change and left no trace, so that running it again is as good as a first run.
    pub(crate) can_be_repeated: bool,
    /// Its log messages, standard output and standard error.
    pub logs: String,
}

impl CallReport {
    /// The report of a call that left nothing but its effects and denials.
    pub(crate) fn new(
        id: String,
        result: Result<Vec<Content>, Failure>,
        effects: Vec<Effect>,
        denials: Vec<Denial>,
    ) -> Self {
        let (not_kept, taken_back, logs) = Default::default();
        Self { id, result, effects, denials, not_kept, taken_back, can_be_redone: false, can_be_repeated: false, logs }
    }

    /// How it ended.
    pub fn outcome(&self) -> Outcome {
        match &self.result {
            Ok(_) => Outcome::Ok,
            Err(Failure::Limit(_)) => Outcome::Limit,
            Err(Failure::Cancelled) => Outcome::Cancelled,
            Err(_) if !self.denials.is_empty() => Outcome::Denied,
            Err(Failure::InvalidArguments(_)) => Outcome::Invalid,
            Err(_) => Outcome::Failed,
        }
    }
}
