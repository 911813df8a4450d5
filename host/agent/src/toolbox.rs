//! All that the loop knows of tools and skills.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use skillcell_policy::{Denial, Effect, Mode, Risk, ToolSpec};
use tokio_util::sync::CancellationToken;

use crate::{Call, Image, Outcome};

/// The tools and skills on offer. It decides what is allowed; the loop does not.
///
/// Each method that takes `cancel` returns promptly once that fires.
#[async_trait]
pub trait Toolbox: Send + Sync {
    /// The tools.
    fn tools(&self) -> &[Tool];

    /// The skills whose instructions can be loaded.
    fn skills(&self) -> &[SkillSummary];

    /// Where the user's files are.
    fn workspace(&self) -> &Path;

    /// Whether a gate makes an absolute path look absent to the model.
    fn hides(&self, path: &Path) -> bool;

    /// The mode that its calls are held to.
    fn mode(&self) -> Mode;

    /// The same tools in `mode`, or in its own if that is narrower.
    fn narrowed(&self, mode: Mode) -> Arc<dyn Toolbox>;

    /// The worst that a call could do.
    fn risk(&self, name: &str, arguments: &Value) -> Risk;

    /// Whether anything private has been read.
    fn holds_private_data(&self) -> bool;

    /// Notes that the model is given something private.
    fn read_private_data(&self);

    /// How long it has waited for the user's answers or for a compiler, which is no work of the task's.
    fn waited(&self) -> Duration;

    /// A skill's instructions, or one of its files.
    fn read_skill(&self, name: &str, file: Option<&str>) -> Returned;

    /// Calls a tool.
    async fn call(&self, call: &Call, cancel: &CancellationToken) -> Returned;

    /// Whether the notes of other tasks are open to it.
    fn has_memory(&self) -> bool;

    /// Allows a note to be kept or removed.
    async fn allow_memory(&self, effect: &Effect) -> Result<(), Returned>;

    /// The text that the model has given to be posted in place of its answer, if it has.
    fn report(&self) -> Option<String>;

    /// Reopens a file as its format, in the sandbox.
    async fn reopen(&self, path: &Path, cancel: &CancellationToken) -> Returned;

    /// Runs the user's own command line.
    async fn check(&self, line: &str, cancel: &CancellationToken) -> Returned;
}

/// A tool on offer.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Under the name that a model calls it by.
    pub spec: ToolSpec,
    /// The skill that it belongs to, unless it is part of Skillcell.
    pub skill: Option<String>,
}

/// A skill as the catalog shows it.
#[derive(Clone, Debug)]
pub struct SkillSummary {
    /// The name to load it by.
    pub name: String,
    /// When to use it.
    pub description: String,
}

/// What came of a call.
#[derive(Clone, Debug)]
pub struct Returned {
    /// How it ended.
    pub outcome: Outcome,
    /// What the model is told: a result, or an error that it may be able to fix.
    pub text: String,
    /// What the host saw it do.
    pub effects: Vec<Effect>,
    /// What it was refused.
    pub denials: Vec<Denial>,
    /// The images in its result, as the tool gave them.
    pub images: Vec<Image>,
}

impl Returned {
    /// The same, with a last line for the model.
    #[must_use]
    pub fn with_note(mut self, note: Option<String>) -> Self {
        self.text.extend(note.map(|note| format!("\n{note}")));
        self
    }

    /// With no effect and no denial.
    pub fn new(outcome: Outcome, text: impl Into<String>) -> Self {
        Self { outcome, text: text.into(), effects: Vec::new(), denials: Vec::new(), images: Vec::new() }
    }
}

impl<E: ToString> From<Result<String, E>> for Returned {
    fn from(result: Result<String, E>) -> Self {
        result.map_or_else(|error| Self::new(Outcome::Failed, error.to_string()), |text| Self::new(Outcome::Ok, text))
    }
}
