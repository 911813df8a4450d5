//! The agent loop: a model, the tools of a [`Toolbox`], and one ordered stream of [`Event`]s.
//!
//! Everything that happens goes into a session's [`Log`], which stores it and then shows it. What the model
//! is sent is worked out from those events, so a resumed session and a live one take the same path.

mod agent;
mod builtins;
mod calls;
mod catalog;
mod compaction;
mod conversation;
mod event;
mod images;
mod jobs;
mod log;
mod model;
mod other_agent;
mod presets;
mod progress;
mod prompt;
mod relevance;
mod settings;
mod steps;
mod store;
mod task;
#[cfg(test)]
mod tests;
mod tool_names;
mod toolbox;
pub mod trace;
mod verify;

pub use agent::Stop;
pub use event::{AgentSetting, Call, Choice, Connection, Ending, Event, LogEntry, Outcome, Reply, Start, Usage};
pub use images::Image;
pub use log::{Log, OpenReason};
pub use model::{Consultation, Model, ModelError, Offer, estimate, offers};
pub use other_agent::{AGENT_PREFIX, Driver, OtherAgent, Transcript};
pub use relevance::ranked;
pub use settings::{AgentSettings, ModelSettings, Settings, TraceSettings};
pub use store::{Bounds, Database, Failure, Note, SessionInfo, Store, StoreError};
pub use task::{Task, run};
pub use tool_names::{DELEGATE, LOAD_SKILL};
pub use toolbox::{Returned, SkillSummary, Tool, Toolbox};
pub use verify::REPORT_TOOL;

/// The first `most` bytes of `text`, or a few less.
fn start_of(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}
