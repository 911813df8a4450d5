//! The agent loop: a model, the tools of a [`Toolbox`], and one ordered stream of [`Event`]s.
//!
//! Everything that happens goes into a session's [`Log`], which stores it and then shows it. What the model
//! is sent is worked out from those events, so a resumed session and a live one take the same path.

mod builtins;
mod catalog;
mod compaction;
mod conversation;
mod event;
mod jobs;
mod log;
mod model;
mod progress;
mod prompt;
mod relevance;
mod settings;
mod store;
mod task;
mod toolbox;
pub mod trace;
mod turn;
mod verify;

pub use builtins::DELEGATE;
pub use event::{Call, Ending, Entry, Event, Outcome, Reply, Start, Thought, Usage};
pub use log::{Log, Past, Unfinished};
pub use model::{Consultation, Model, ModelError};
pub use settings::{AgentSettings, ModelSettings, Settings, TraceSettings};
pub use store::{Bounds, Database, Failure, Note, SessionInfo, Store, StoreError};
pub use task::{Task, run};
pub use toolbox::{Returned, SkillSummary, Tool, Toolbox};
pub use verify::REPORT_TOOL;

/// Locks state that no panic can leave half-changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The first `most` bytes of `text`, or a few less.
fn start_of(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}
