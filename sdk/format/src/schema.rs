//! Rewrites a tool's schemas into the plain JSON Schema that every provider and client accepts.

use serde_json::{Map, Value, json};

/// References can unfold a small schema into a huge one, or into itself.
const MAX_UNFOLDED: usize = 200;
const ALTERNATIVES: [&str; 3] = ["anyOf", "oneOf", "allOf"];
/// The formats of text that clients know. They warn of any other, such as `uint`.
const FORMATS: [&str; 7] = ["date-time", "date", "time", "email", "uri", "uuid", "hostname"];

pub(crate) fn portable(schema: &Value) -> Value {
    let mut rewrite = Rewrite { root: schema, open: Vec::new(), unfolded: 0, is_input: true };
    let Value::Object(mut top) = rewrite.schema(schema) else {
        return json!({"type": "object", "properties": {}});
    };
    // Arguments are one object, so alternatives at the top become optional properties of it.
    let mut properties = top.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    for branches in ALTERNATIVES.iter().filter_map(|key| top.remove(*key)).collect::<Vec<_>>() {
        let branches = branches.as_array().into_iter().flatten();
        for (name, property) in branches.filter_map(|branch| branch["properties"].as_object()).flatten() {
            let known = properties.entry(name).or_insert_with(|| property.clone());
            let mut kinds = known["anyOf"].as_array().cloned().unwrap_or_else(|| vec![known.clone()]);
            if known != property && !kinds.contains(property) {
                kinds.push(property.clone());
                *known = json!({"anyOf": kinds});
            }
        }
    }
    top.retain(|key, _| !["enum", "not", "const"].contains(&key.as_str()));
    top.insert("type".to_owned(), "object".into());
    top.insert("properties".to_owned(), properties.into());
    top.into()
}

/// A schema that allows all that this one does, if that is an object.
pub(crate) fn portable_output(schema: &Value) -> Option<Value> {
    let plain = Rewrite { root: schema, open: Vec::new(), unfolded: 0, is_input: false }.schema(schema);
    (plain["type"] == "object" && ALTERNATIVES.iter().all(|key| plain[key].is_null())).then_some(plain)
}

struct Rewrite<'a> {
    /// An input's schema may be made narrower, and an output's only wider.
    is_input: bool,
    root: &'a Value,
    /// The references that are being unfolded.
    open: Vec<&'a str>,
    unfolded: usize,
}

impl<'a> Rewrite<'a> {
    fn schema(&mut self, schema: &'a Value) -> Value {
        let Some(keywords) = schema.as_object() else {
            return json!({});
        };
        let mut plain = keywords.get("$ref").and_then(Value::as_str).map(|to| self.unfold(to)).unwrap_or_default();
        for (key, value) in keywords {
            let value = match (key.as_str(), value) {
                ("$schema" | "$id" | "$ref" | "$defs" | "definitions", _) | ("default", Value::Null) => continue,
                ("required", _) if !value.as_array().is_some_and(|names| names.iter().all(Value::is_string)) => {
                    continue;
                }
                (key, _) if !self.is_input && !is_safe_in_output(key, value, keywords) => continue,
                ("format", _) if !FORMATS.iter().any(|format| value == format) => continue,
                ("properties", Value::Object(properties)) => {
                    properties.iter().map(|(name, property)| (name.clone(), self.schema(property))).collect()
                }
                ("items", _) | ("additionalProperties" | "not", Value::Object(_)) => self.schema(value),
                ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(branches)) => {
                    branches.iter().map(|branch| self.schema(branch)).collect()
                }
                // What it refers to is gone.
                _ if value.to_string().contains("\"$ref\"") => continue,
                _ => value.clone(),
            };
            // A reference that is not unfolded allows anything, so two branches could then match.
            plain.insert(if key == "oneOf" && !self.is_input { "anyOf".to_owned() } else { key.clone() }, value);
        }
        if self.is_input {
            without_null(&mut plain);
        }
        let is_array =
            |kind: &Value| kind == "array" || kind.as_array().is_some_and(|all| all.contains(&"array".into()));
        if plain.get("type").is_some_and(is_array) {
            plain.entry("items").or_insert(json!({}));
        }
        plain.into()
    }

    fn unfold(&mut self, reference: &'a str) -> Map<String, Value> {
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let Some(target) = target.filter(|_| self.unfolded < MAX_UNFOLDED && !self.open.contains(&reference)) else {
            return Map::new();
        };
        self.unfolded += 1;
        self.open.push(reference);
        let unfolded = self.schema(target);
        self.open.pop();
        unfolded.as_object().cloned().unwrap_or_default()
    }
}

/// A client compiles every output schema as it lists the tools, so one keyword that it rejects would hide them all.
fn is_safe_in_output(key: &str, value: &Value, schema: &Map<String, Value>) -> bool {
    let is_type = |kind: &Value| {
        ["object", "array", "string", "number", "integer", "boolean", "null"].iter().any(|known| kind == known)
    };
    match (key, value) {
        ("type", Value::Array(kinds)) => !kinds.is_empty() && kinds.iter().all(is_type),
        ("type", kind) => is_type(kind),
        ("items", _) => value.is_object() && !schema.contains_key("prefixItems"),
        ("anyOf" | "oneOf" | "allOf" | "enum", Value::Array(all)) => !all.is_empty(),
        _ => matches!(
            (key, value),
            ("properties", Value::Object(_)) | ("description", Value::String(_)) | ("required" | "const", _)
        ),
    }
}

/// "One type or null" is how an optional argument is generated. Leaving it out says the same.
fn without_null(schema: &mut Map<String, Value>) {
    let other = |pair: &Value, is_null: fn(&Value) -> bool| match pair.as_array()?.as_slice() {
        [null, other] | [other, null] if is_null(null) => Some(other.clone()),
        _ => None,
    };
    if let Some(kind) = schema.get("type").and_then(|kinds| other(kinds, |kind| kind == "null")) {
        schema.insert("type".to_owned(), kind);
        schema
            .get_mut("enum")
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|all| all.retain(|one| !one.is_null()));
    }
    if let Some(Value::Object(branch)) = schema.get("anyOf").and_then(|all| other(all, |one| one["type"] == "null")) {
        schema.remove("anyOf");
        *schema = branch.into_iter().chain(std::mem::take(schema)).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_optionals_and_bare_arrays_become_plain() {
        let schema = json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "properties": {
                "limit": {"type": ["integer", "null"], "format": "uint"},
                "format": {"anyOf": [{"$ref": "#/$defs/Tree"}, {"type": "null"}], "description": "Mine."},
                "tags": {"type": "array"},
            },
            "$defs": {"Tree": {"type": "object", "description": "Theirs.", "properties": {"left": {"$ref": "#/$defs/Tree"}}}},
        });
        let properties = json!({
            "limit": {"type": "integer"},
            "format": {"type": "object", "description": "Mine.", "properties": {"left": {}}},
            "tags": {"type": "array", "items": {}},
        });
        assert_eq!(portable(&schema), json!({"type": "object", "properties": properties}));
    }

    #[test]
    fn an_output_keeps_its_nulls_and_nothing_that_a_client_could_reject() {
        let odd = json!({"type": ["string", "null"], "pattern": "(?i)x", "propertyNames": {"$ref": "#/$defs/A"}});
        let schema = json!({"type": "object", "required": true, "properties": {"a": odd, "b": {"type": "text"}}});
        let properties = json!({"a": {"type": ["string", "null"]}, "b": {}});
        assert_eq!(portable_output(&schema), Some(json!({"type": "object", "properties": properties})));
        assert_eq!(portable_output(&json!({"type": "integer"})), None);
    }

    #[test]
    fn alternatives_at_the_top_become_properties() {
        let branch = |kind, name: &str| json!({"properties": {"kind": {"const": kind}, name: {"type": "string"}}});
        let properties =
            json!({"kind": {"anyOf": [{"const": 1}, {"const": 2}]}, "a": {"type": "string"}, "b": {"type": "string"}});
        let merged = portable(&json!({"oneOf": [branch(1, "a"), branch(2, "b")]}));
        assert_eq!(merged, json!({"type": "object", "properties": properties}));
        assert_eq!(portable(&json!(true)), json!({"type": "object", "properties": {}}));
    }
}
