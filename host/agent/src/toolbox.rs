//! All that the loop knows of tools and skills.

use async_trait::async_trait;
use serde_json::Value;
use skillcell_policy::ToolSpec;
use tokio_util::sync::CancellationToken;

/// The tools and skills on offer. It decides what is allowed; the loop does not.
#[async_trait]
pub trait Toolbox: Send + Sync {
    /// The tools, each under a name that holds `__`.
    fn tools(&self) -> Vec<ToolSpec>;

    /// The skills whose instructions can be loaded.
    fn skills(&self) -> Vec<SkillSummary>;

    /// A skill's instructions, or one of its files.
    fn read_skill(&self, name: &str, file: Option<&str>) -> ToolResult;

    /// Calls a tool. It returns promptly once `cancel` fires.
    async fn call(&self, name: &str, arguments: Value, cancel: &CancellationToken) -> ToolResult;
}

/// What a model is told: a result, or an error that it may be able to fix.
pub type ToolResult = Result<String, String>;

/// A skill as the catalog shows it.
#[derive(Clone, Debug)]
pub struct SkillSummary {
    /// The name to load it by.
    pub name: String,
    /// When to use it.
    pub description: String,
}
