//! The builtins for arrays and objects.

use jaq_core::ValT;

use super::{Builtin, native};
use crate::value::{Error, Result, Value, sorted};

pub fn all() -> Vec<Builtin> {
    let mut all = functions! {
        "type" => |input| Ok(input.kind().into()),
        "length" => |input| length(&input),
        "keys" => |input| match &input {
            Value::Object(object) => Ok(sorted(object).into_iter().map(|(key, _)| Value::String(key.clone())).collect()),
            _ => keys(&input),
        },
        "keys_unsorted" => |input| keys(&input),
        "has" => |input, key| has(&input, &key).map(Value::from),
        "contains" => |input, part| match input.kind() == part.kind() {
            true => Ok(contains(&input, &part).into()),
            false => Err(input.error_with(&part, "cannot have their containment checked")),
        },
        "indices" => |input, part| indices(&input, part),
        "reverse" => |input| match &input {
            Value::Null => Ok(Vec::new().into()),
            Value::String(text) => Ok(text.chars().rev().collect::<String>().into()),
            _ => Ok(input.items()?.iter().rev().cloned().collect()),
        },
        "flatten" => |input, depth| match depth.number()? {
            ..0.0 => Err(Error::str("flatten depth must not be negative")),
            depth => {
                let mut flat = Vec::new();
                flatten(input, depth, &mut flat).map(|()| flat.into())
            }
        },
        "bsearch" => |input, item| match input.items()?.binary_search_by(|other| other.compare(&item)) {
            Ok(index) => Ok(index.into()),
            Err(index) => Ok((-1.0 - index as f64).into()),
        },
        "_sort_by" => |input, keys| Ok(sort(&input, &keys)?.into_iter().map(|(item, _)| item.clone()).collect()),
        "_group_by" => |input, keys| {
            let pairs = sort(&input, &keys)?;
            let groups = pairs.chunk_by(|left, right| left.1 == right.1);
            Ok(groups.map(|group| group.iter().map(|pair| pair.0.clone()).collect::<Value>()).collect())
        },
        "_min_by" => |input, keys| {
            Ok(pair(&input, &keys)?.min_by(|left, right| left.1.compare(right.1)).map_or(Value::Null, |pair| pair.0.clone()))
        },
        "_max_by" => |input, keys| {
            Ok(pair(&input, &keys)?.max_by(|left, right| left.1.compare(right.1)).map_or(Value::Null, |pair| pair.0.clone()))
        },
    };
    all.push(native("tostream", "", |(_, input)| Box::new(stream_events(&input).into_iter().map(Ok))));
    all
}

fn length(value: &Value) -> Result {
    match value {
        Value::Null => Ok(0.0.into()),
        Value::Bool(_) => Err(value.error("has no length")),
        Value::Number(number) | Value::LargeInteger(number, _) => Ok(number.abs().into()),
        Value::String(text) => Ok(text.chars().count().into()),
        Value::Array(items) => Ok(items.len().into()),
        Value::Object(object) => Ok(object.len().into()),
    }
}

fn keys(value: &Value) -> Result {
    match value {
        Value::Array(items) => Ok((0..items.len()).map(Value::from).collect()),
        Value::Object(object) => Ok(object.keys().cloned().map(Value::String).collect()),
        _ => Err(value.error("has no keys")),
    }
}

fn has(container: &Value, key: &Value) -> Result<bool> {
    match (container, key) {
        (Value::Null, _) => Ok(false),
        (Value::Object(object), Value::String(key)) => Ok(object.contains_key(key)),
        (Value::Array(items), Value::Number(index)) => Ok((0.0..items.len() as f64).contains(index)),
        _ => Err(Error::str(format_args!("Cannot check whether {} has a {} key", container.kind(), key.kind()))),
    }
}

fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::String(whole), Value::String(part)) => whole.contains(part.as_str()),
        (Value::Array(whole), Value::Array(part)) => {
            part.iter().all(|part| whole.iter().any(|item| contains(item, part)))
        }
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|item| contains(item, part)))
        }
        _ => whole == part,
    }
}

fn indices(whole: &Value, part: Value) -> Result {
    match (whole, &part) {
        // In a string, jq counts these places in bytes.
        (Value::String(text), Value::String(part)) if !part.is_empty() => {
            Ok(memchr::memmem::find_iter(text.as_bytes(), part.as_bytes()).map(Value::from).collect())
        }
        (Value::String(_), Value::String(_)) => Ok(Vec::new().into()),
        (Value::Array(_), part) if part.kind() != "array" => whole.get(&vec![part.clone()].into()),
        _ => whole.get(&part),
    }
}

fn flatten(container: Value, depth: f64, flat: &mut Vec<Value>) -> Result<()> {
    for item in container.values() {
        match item? {
            inner @ Value::Array(_) if depth != 0.0 => flatten(inner, depth - 1.0, flat)?,
            item => flat.push(item),
        }
    }
    Ok(())
}

/// Each item of an array, with its key.
fn pair<'a>(items: &'a Value, keys: &'a Value) -> Result<impl Iterator<Item = (&'a Value, &'a Value)>> {
    Ok(items.items()?.iter().zip(keys.items()?))
}

fn sort<'a>(items: &'a Value, keys: &'a Value) -> Result<Vec<(&'a Value, &'a Value)>> {
    let mut pairs: Vec<_> = pair(items, keys)?.collect();
    pairs.sort_by(|left, right| left.1.compare(right.1));
    Ok(pairs)
}

/// A `[path, leaf]` for each leaf, and the `[path]` of the last member after each array or object.
pub fn stream_events(value: &Value) -> Vec<Value> {
    fn visit(value: Value, path: &mut Vec<Value>, events: &mut Vec<Value>) {
        let mut last_key = None;
        for (key, member) in value.clone().key_values().flatten() {
            path.push(key);
            visit(member, path, events);
            last_key = path.pop();
        }
        events.push(match last_key {
            Some(key) => vec![path.iter().cloned().chain([key]).collect::<Value>()].into(),
            None => vec![Value::from(path.clone()), value].into(),
        });
    }
    let mut events = Vec::new();
    visit(value.clone(), &mut Vec::new(), &mut events);
    events
}
