//! The agent loop: a model, the tools of a [`Toolbox`], and one ordered stream of [`Event`]s.

mod event;
mod model;
mod prompt;
mod toolbox;
mod turn;

pub use event::{Ending, Event};
pub use model::{Model, ModelError};
pub use toolbox::{SkillSummary, ToolResult, Toolbox};
pub use turn::{Task, run};
