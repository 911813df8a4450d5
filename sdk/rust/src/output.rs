//! What a tool may return.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::Value;

use crate::bindings::exports::skillcell::skill::tools::{self as contract, Content};

/// A tool's result: a string (text), `()` (nothing), a [`Blob`] or a [`Captioned`] one, or any other type that has
/// `Serialize` and `JsonSchema` (JSON).
///
/// ```
/// use skillcell_sdk::{schemars::JsonSchema, serde::Serialize, tool};
///
/// #[derive(Serialize, JsonSchema)]
/// #[serde(crate = "skillcell_sdk::serde")]
/// #[schemars(crate = "skillcell_sdk::schemars")]
/// struct Size {
///     /// This comment goes into the result's schema.
///     lines: usize,
/// }
///
/// /// Measures a text.
/// #[tool]
/// fn measure(text: String) -> Size {
///     Size { lines: text.lines().count() }
/// }
/// # use skillcell_sdk::{serde_json::json, testing};
/// # assert_eq!(testing::call(measure::tool(), json!({"text": "a\nb"})), Ok(json!({"lines": 2})));
/// ```
pub trait Output {
    #[doc(hidden)]
    fn schema() -> Option<Value>;

    #[doc(hidden)]
    fn into_content(self) -> Result<Vec<Content>, String>;
}

impl<T: Serialize + JsonSchema> Output for T {
    fn schema() -> Option<Value> {
        let schema = untitled(settings().for_serialize().into_generator().into_root_schema_for::<T>());
        (!matches!(schema["type"].as_str(), Some("string" | "null"))).then_some(schema)
    }

    fn into_content(self) -> Result<Vec<Content>, String> {
        let value = serde_json::to_value(self).map_err(|error| format!("the result is not JSON: {error}"))?;
        Ok(match value {
            Value::String(text) if Self::schema().is_none() => vec![Content::Text(text)],
            Value::Null if Self::schema().is_none() => Vec::new(),
            value => vec![Content::Json(value.to_string())],
        })
    }
}

/// A result that is not text, such as an image.
///
/// ```
/// use skillcell_sdk::{Blob, Result, tool};
///
/// /// Shows a chart.
/// #[tool]
/// fn chart(path: String) -> Result<Blob> {
///     Ok(Blob { media_type: "image/png".to_owned(), data: std::fs::read(path)? })
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Blob {
    /// Such as `image/png`.
    pub media_type: String,
    /// The content.
    pub data: Vec<u8>,
}

impl Output for Blob {
    fn schema() -> Option<Value> {
        None
    }

    fn into_content(self) -> Result<Vec<Content>, String> {
        Ok(vec![Content::Blob(contract::Blob { media_type: self.media_type, data: self.data })])
    }
}

/// A [`Blob`] with a few words on what it is.
#[derive(Clone, Debug)]
pub struct Captioned {
    /// Such as "page 2 of 5".
    pub caption: String,
    /// What the words are about.
    pub blob: Blob,
}

impl Output for Captioned {
    fn schema() -> Option<Value> {
        None
    }

    fn into_content(self) -> Result<Vec<Content>, String> {
        Ok([Content::Text(self.caption)].into_iter().chain(self.blob.into_content()?).collect())
    }
}

/// The schema of `T` as an input.
pub(crate) fn schema_of<T: JsonSchema>() -> Value {
    untitled(settings().into_generator().into_root_schema_for::<T>())
}

/// Not every model provider follows `$ref` or accepts `$schema`.
fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    })
}

/// The title would be a Rust type's name.
fn untitled(mut schema: schemars::Schema) -> Value {
    schema.remove("title");
    schema.to_value()
}
