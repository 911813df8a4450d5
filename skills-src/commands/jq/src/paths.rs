//! Changes a value at a path. A value that nothing else holds is changed in place, which keeps loops linear.

use std::collections::HashSet;
use std::mem;
use std::rc::Rc;

use crate::indexing::{cannot_index, position, span};
use crate::value::{Error, Object, Result, Value, compare_lists};

/// jq refuses to grow an array to this length.
const LONGEST_ARRAY: usize = 1 << 29;

/// Moves out what is at `path`, and leaves null in its place. Nothing is created on the way.
pub fn take(target: &mut Value, path: &[Value]) -> Result {
    let Some((key, rest)) = path.split_first() else { return Ok(mem::take(target)) };
    let child = match (&mut *target, key) {
        (Value::Object(object), Value::String(key)) => Rc::make_mut(object).get_mut(key),
        (Value::Array(items), Value::Number(index)) => {
            position(*index, items.len()).and_then(|place| Rc::make_mut(items).get_mut(place))
        }
        _ => None,
    };
    match child {
        Some(child) => take(child, rest),
        None => take(&mut target.get(key)?, rest),
    }
}

/// Puts `value` at `path`, creating objects and arrays in place of nulls on the way.
pub fn set(target: &mut Value, path: &[Value], value: Value) -> Result<()> {
    let Some((key, rest)) = path.split_first() else {
        *target = value;
        return Ok(());
    };
    match (&*target, key) {
        (Value::Null, Value::String(_)) => *target = Object::default().into(),
        (Value::Null, Value::Number(_) | Value::Object(_)) => *target = Vec::new().into(),
        _ => {}
    }
    match (&mut *target, key) {
        (Value::Object(object), Value::String(key)) => {
            set(Rc::make_mut(object).entry(key.clone()).or_default(), rest, value)
        }
        (Value::Array(items), Value::Number(index)) => {
            let items = Rc::make_mut(items);
            let place =
                position(*index, items.len()).ok_or_else(|| Error::str("Out of bounds negative array index"))?;
            if place >= LONGEST_ARRAY {
                return Err(Error::str("Array index too large"));
            }
            items.resize(items.len().max(place + 1), Value::Null);
            set(&mut items[place], rest, value)
        }
        (Value::Array(items), Value::Object(slice)) => {
            let span = span(slice, items.len())?;
            let mut part = Value::from(items[span.clone()].to_vec());
            set(&mut part, rest, value)?;
            let part =
                part.items().map_err(|_| Error::str("A slice of an array can only be assigned another array"))?;
            Rc::make_mut(items).splice(span, part.iter().cloned());
            Ok(())
        }
        _ => Err(cannot_index(target, key)),
    }
}

/// Deletes all of these paths at once, so that one deletion does not shift the index of the next.
pub fn delete(target: &mut Value, mut paths: Vec<&[Value]>) -> Result<()> {
    paths.sort_by(|left, right| compare_lists(left.iter(), right.iter()));
    if paths.first().is_some_and(|path| path.is_empty()) {
        *target = Value::Null;
        return Ok(());
    }
    let mut keys = Vec::new();
    for group in paths.chunk_by(|left, right| left[0] == right[0]) {
        let step = &group[0][..1];
        if group[0].len() == 1 {
            keys.push(&step[0]);
            continue;
        }
        let mut child = take(target, step)?;
        if !child.is_null() {
            delete(&mut child, group.iter().map(|path| &path[1..]).collect())?;
            set(target, step, child)?;
        }
    }
    if keys.is_empty() { Ok(()) } else { delete_keys(target, &keys) }
}

fn delete_keys(target: &mut Value, keys: &[&Value]) -> Result<()> {
    match target {
        Value::Null => {}
        Value::Object(object) => {
            let names = keys.iter().map(|key| key.text()).collect::<Result<HashSet<_>>>()?;
            Rc::make_mut(object).retain(|name, _| !names.contains(name.as_str()));
        }
        Value::Array(items) => {
            let mut kept = vec![true; items.len()];
            for key in keys {
                let span = match key {
                    Value::Object(slice) => span(slice, items.len())?,
                    _ => position(key.number()?, items.len()).map_or(0..0, |place| place..place.saturating_add(1)),
                };
                kept.get_mut(span).unwrap_or_default().fill(false);
            }
            let mut kept = kept.into_iter();
            Rc::make_mut(items).retain(|_| kept.next() == Some(true));
        }
        _ => return Err(Error::str(format_args!("Cannot delete fields from {}", target.kind()))),
    }
    Ok(())
}
