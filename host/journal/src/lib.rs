//! What happened: the audit log of every effect, and the undo history of what each call's files held before.

mod audit;
mod undo;

pub use audit::{AuditEntry, AuditEvent, AuditLog, Chain, Outcome};
pub use undo::{
    Direction, Ending, KeptCall, Recorded, ReplayPlan, Replayed, Selection, UndoBounds, UndoHistory, UndoRecorder,
    spare_name,
};

/// Why an undo or a redo could not be done.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file of the history or of the audit log cannot be read or written.
    #[error(transparent)]
    File(#[from] skillcell_library::Error),
    /// No kept call matches. The fields are the cause, and the command that lists the kept calls.
    #[error("{0}\n  to see what is kept: skillcell {1} --list --all")]
    NothingKept(String, &'static str),
    /// This call's record was pruned after the plan was made.
    #[error("the changes of {0} are no longer kept")]
    NoLongerKept(String),
    /// This call or session is still changing files.
    #[error("{0} is still running; stop it first")]
    StillRunning(String),
}
