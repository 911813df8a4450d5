//! Joins a typed function to the contract's `list` and `call`.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::bindings::exports::skillcell::skill::tools as contract;
use crate::output::{Output, schema_of};

type Outcome = Result<Vec<contract::Content>, contract::Error>;

/// What `#[tool]` makes of a function.
#[doc(hidden)]
pub struct Tool {
    name: &'static str,
    description: &'static str,
    schemas: fn() -> (Value, Option<Value>),
    run: Box<dyn Fn(&str) -> Outcome>,
}

impl Tool {
    pub fn new<A, O>(name: &'static str, description: &'static str, function: fn(A) -> Result<O, String>) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        O: Output + 'static,
    {
        let run = move |arguments: &str| {
            let output = function(parse(arguments).map_err(contract::Error::InvalidArguments)?);
            output.and_then(O::into_content).map_err(contract::Error::Failed)
        };
        Self { name, description, schemas: || (schema_of::<A>(), O::schema()), run: Box::new(run) }
    }

    pub fn describe(&self) -> contract::Tool {
        let (mut input, output) = (self.schemas)();
        // Some model providers reject an object schema without `properties`.
        if let Some(schema) = input.as_object_mut() {
            schema.entry("properties").or_insert_with(|| serde_json::json!({}));
        }
        contract::Tool {
            name: self.name.to_owned(),
            description: self.description.to_owned(),
            input_schema: input.to_string(),
            output_schema: output.map(|schema| schema.to_string()),
        }
    }

    pub fn dispatch(tools: &[Self], name: &str, arguments: &str) -> Outcome {
        let tool =
            tools.iter().find(|tool| tool.name == name).ok_or_else(|| contract::Error::UnknownTool(name.to_owned()))?;
        // The C library under `std` starts in `/`, whatever the host says.
        #[cfg(target_arch = "wasm32")]
        if let Some(workspace) = wasip2::cli::environment::initial_cwd() {
            std::env::set_current_dir(&workspace)
                .map_err(|error| contract::Error::Failed(format!("cannot enter {workspace}: {error}")))?;
        }
        (tool.run)(arguments)
    }
}

fn parse<A: DeserializeOwned>(arguments: &str) -> Result<A, String> {
    // Going through a `Value` keeps line and column numbers, which mean nothing to a caller, out of errors.
    let value: Value = serde_json::from_str(arguments).map_err(|error| error.to_string())?;
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, cause) = (error.path().to_string(), error.into_inner().to_string());
        if path == "." || cause.starts_with("unknown field") { cause } else { format!("`{path}`: {cause}") }
    })
}
