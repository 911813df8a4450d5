//! Reads a route's parameters, body and reply off its handler's signature, for the OpenAPI document.

use axum::body::Bytes;
use axum::extract::{Path, Query, Request, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::{HeaderMap, StatusCode};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::Problem;

pub(super) const BYTES: &str = "application/octet-stream";
pub(super) const JSON: &str = "application/json";

/// A handler's argument.
pub(super) trait Input {
    fn describe(_operation: &mut Value, _schemas: &mut SchemaGenerator) {}
}

impl<T> Input for State<T> {}
impl<T> Input for Extension<T> {}
impl<T> Input for Path<T> {}
impl Input for HeaderMap {}
impl Input for Request {}

impl<T: JsonSchema> Input for Query<T> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let object = T::json_schema(schemas).to_value();
        let is_required =
            |name: &String| object["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let parameter =
            |(name, schema)| json!({"name": name, "in": "query", "required": is_required(name), "schema": schema});
        if let (Some(parameters), Some(fields)) =
            (operation["parameters"].as_array_mut(), object["properties"].as_object())
        {
            parameters.extend(fields.iter().map(parameter));
        }
    }
}

impl<T: JsonSchema> Input for Json<T> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        operation["requestBody"] =
            json!({"required": true, "content": {JSON: {"schema": schemas.subschema_for::<T>()}}});
    }
}

impl Input for Bytes {
    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        operation["requestBody"] = json!({"required": true, "content": {BYTES: {}}});
    }
}

/// A handler's result.
pub(super) trait Output {
    /// Its responses, by status.
    fn describe(schemas: &mut SchemaGenerator) -> Value;
}

/// A success with nothing to tell.
pub(super) struct Done;

impl IntoResponse for Done {
    fn into_response(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }
}

impl Output for Done {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"204": {"description": "Done."}})
    }
}

impl<T: JsonSchema> Output for Json<T> {
    fn describe(schemas: &mut SchemaGenerator) -> Value {
        json!({"200": {"description": "Done.", "content": {JSON: {"schema": schemas.subschema_for::<T>()}}}})
    }
}

impl<T: Output> Output for Result<T, Problem> {
    fn describe(schemas: &mut SchemaGenerator) -> Value {
        T::describe(schemas)
    }
}

/// A handler whose arguments are `A`.
pub(super) trait Signature<A> {
    fn describe(operation: &mut Value, inputs: &mut SchemaGenerator, outputs: &mut SchemaGenerator);
}

macro_rules! signature {
    ($($argument:ident)*) => {
        impl<H: Fn($($argument),*) -> F, F: Future<Output: Output>, $($argument: Input),*> Signature<($($argument,)*)> for H {
            fn describe(operation: &mut Value, _inputs: &mut SchemaGenerator, outputs: &mut SchemaGenerator) {
                $($argument::describe(operation, _inputs);)*
                operation["responses"] = F::Output::describe(outputs);
            }
        }
    };
}

signature!();
signature!(A);
signature!(A B);
signature!(A B C);
signature!(A B C D);
signature!(A B C D E);
