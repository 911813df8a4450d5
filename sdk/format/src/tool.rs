//! A tool as its component describes it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A tool's name, description and schemas, read once at install and pinned with the package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// Unique within its skill.
    pub name: String,
    /// What a model is told of it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
    /// The JSON Schema of its result, if that is JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
}

impl ToolSpec {
    /// A tool whose result no schema describes.
    pub fn new(name: &str, description: &str, input_schema: Value) -> Self {
        Self { name: name.to_owned(), description: description.to_owned(), input_schema, output_schema: None }
    }

    /// Its input schema as one object with no references, which every provider and client accepts.
    pub fn portable_input_schema(&self) -> Value {
        crate::schema::portable(&self.input_schema)
    }

    /// Its output schema in the same form, if its result is an object.
    pub fn portable_output_schema(&self) -> Option<Value> {
        crate::schema::portable_output(self.output_schema.as_ref()?)
    }
}
