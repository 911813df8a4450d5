//! What happens during a task, in order.

use serde::Serialize;
use serde_json::Value;

/// One thing that happened. Text in it comes from a model or a skill, so it is escaped where it is shown.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A piece of what the model says.
    Text {
        /// It may end in the middle of a word.
        text: String,
    },
    /// The model calls a tool.
    ToolCall {
        /// The model's name for this call.
        id: String,
        /// The tool.
        name: String,
        /// As the model gave them.
        arguments: Value,
    },
    /// A tool's answer goes back to the model.
    ToolResult {
        /// As in the call.
        id: String,
        /// Whether it succeeded.
        ok: bool,
        /// What the model is told.
        text: String,
    },
    /// The last event.
    End {
        /// How the task ended.
        #[serde(flatten)]
        ending: Ending,
        /// How many times the model was asked.
        steps: u32,
    },
}

/// How a task ended.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "ending", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The model answered and called nothing more.
    Finished {
        /// Its last message.
        answer: String,
    },
    /// It was still calling tools at the step cap.
    StepCap,
    /// The user stopped it.
    Cancelled,
    /// The model could not be reached or understood.
    Failed {
        /// Why.
        error: String,
    },
}
