//! Undo and redo: what each call's files held before, and exchanging that with what they hold now.
//!
//! `recorder` writes a `journal` of `step`s while a call runs, and `history` holds those. `replay` passes over a
//! journal's steps, `exchange` undoes or redoes one, and `recover` settles the one that a kill interrupted.
//! `repositories` orders the undoing of git's files.

mod all_or_nothing;
mod exchange;
mod history;
mod journal;
mod kept;
mod mark;
mod plan;
mod recorder;
mod recover;
mod replay;
mod repositories;
mod step;
mod version_1;

pub use history::{UndoBounds, UndoHistory, spare_name};
pub use plan::{KeptCall, ReplayPlan, Selection};
pub use recorder::{Ending, Recorded, UndoRecorder};
pub use replay::{Direction, Replayed};
