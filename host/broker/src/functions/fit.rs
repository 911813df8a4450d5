//! Checks a value against the part of JSON Schema that the harnesses write. There are no references in that part.

use serde_json::Value;

/// The comparisons that one check may take, since a guest chooses both the schema and the result.
const MAX_STEPS: usize = 10_000_000;

/// Says what the first misfit is, and where.
pub(super) fn check(value: &Value, schema: &Value) -> Result<(), String> {
    let mut steps = 0;
    match misfit(value, schema, &mut steps) {
        _ if steps > MAX_STEPS => Err("it is too large to check".to_owned()),
        None => Ok(()),
        Some(Misfit { path, cause }) if path.is_empty() => Err(cause.words()),
        Some(Misfit { path, cause }) => Err(format!("`{:.200}`: {}", path.trim_start_matches('.'), cause.words())),
    }
}

/// Models send `null` for an optional argument that they mean to leave out.
pub(super) fn without_needless_nulls(mut arguments: Value, schema: &Value) -> Value {
    if let Some(given) = arguments.as_object_mut() {
        given.retain(|name, value| {
            !value.is_null()
                || required(schema).any(|needed| needed == name)
                || schema["properties"].get(name).is_none_or(|property| check(value, property).is_ok())
        });
    }
    arguments
}

struct Misfit<'a> {
    path: String,
    cause: Cause<'a>,
}

enum Cause<'a> {
    Unlike { value: &'a Value, schema: &'a Value },
    Missing(&'a str),
    Unknown { name: &'a str, schema: &'a Value },
}

impl Cause<'_> {
    fn words(&self) -> String {
        match self {
            Self::Unlike { value, schema } => format!("expected {:.400}, got {:.80}", kinds(schema), value.to_string()),
            Self::Missing(name) => format!("missing field `{name:.80}`"),
            Self::Unknown { name, schema } => {
                let known = schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
                format!("unknown field `{name:.80}`; the fields are [{:.400}]", known.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn kinds(schema: &Value) -> String {
    match (schema["anyOf"].as_array(), schema.get("enum")) {
        (Some(branches), _) => branches.iter().map(kinds).collect::<Vec<_>>().join(" or "),
        (_, Some(values)) => format!("one of {values}"),
        _ => schema["type"].as_str().unwrap_or("anything").to_owned(),
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn misfit<'a>(value: &'a Value, schema: &'a Value, steps: &mut usize) -> Option<Misfit<'a>> {
    let here = |cause| Some(Misfit { path: String::new(), cause });
    *steps += 1 + ["enum", "required"].iter().filter_map(|&key| schema[key].as_array()).map(Vec::len).sum::<usize>();
    let is_same = |other: &Value| other == value || (other.is_number() && other.as_f64() == value.as_f64());
    let is_like = *steps <= MAX_STEPS
        && schema["type"].as_str().is_none_or(|kind| is_of_type(value, kind))
        && schema["enum"].as_array().is_none_or(|values| values.iter().any(is_same))
        && schema["anyOf"].as_array().is_none_or(|all| all.iter().any(|one| misfit(value, one, steps).is_none()));
    if !is_like {
        return here(Cause::Unlike { value, schema });
    }
    let below = |step: String, inner: Misfit<'a>| Misfit { path: step + &inner.path, ..inner };
    match value {
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| {
            misfit(item, &schema["items"], steps).map(|inner| below(format!("[{index}]"), inner))
        }),
        Value::Object(fields) => {
            let wrong = fields.iter().find_map(|(name, field)| {
                match schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]) {
                    Value::Bool(false) => here(Cause::Unknown { name, schema }),
                    own => misfit(field, own, steps).map(|inner| below(format!(".{name:.80}"), inner)),
                }
            });
            wrong.or_else(|| here(Cause::Missing(required(schema).find(|&name| !fields.contains_key(name))?)))
        }
        _ => None,
    }
}

fn is_of_type(value: &Value, kind: &str) -> bool {
    match value {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => {
            kind == "number" || (kind == "integer" && number.as_f64().is_some_and(|number| number.fract() == 0.0))
        }
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_misfit_is_named_with_its_place() {
        let row = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": false});
        let schema = json!({"type": "object", "properties": {"rows": {"type": "array", "items": row}}});
        let cause = |rows| check(&json!({"rows": rows}), &schema).unwrap_err();
        assert_eq!(check(&json!({"rows": [{"n": 1}, {"n": 2.0}]}), &schema), Ok(()));
        assert_eq!(cause(json!([{"n": 1}, {"n": 1.5}])), "`rows[1].n`: expected integer, got 1.5");
        assert_eq!(cause(json!([{}])), "`rows[0]`: missing field `n`");
        assert_eq!(cause(json!([{"m": 1}])), "`rows[0]`: unknown field `m`; the fields are [n]");
    }

    #[test]
    fn a_costly_check_is_given_up() {
        let schema = json!({"items": {"enum": (0..10_000).collect::<Vec<_>>()}});
        assert_eq!(check(&json!(vec![0; 10_000]), &schema), Err("it is too large to check".to_owned()));
    }
}
