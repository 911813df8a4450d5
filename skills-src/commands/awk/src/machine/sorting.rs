//! gawk's orders for arrays: `PROCINFO["sorted_in"]`, `asort` and `asorti`.

use std::cmp::Ordering;

use super::{Machine, Outcome};
use crate::array::{Array, Key};
use crate::value::Value;
use crate::{fatal, number, special, text};

/// A subscript and its value.
type Element = (Value, Value);

impl Machine<'_> {
    pub(super) fn loop_order(&mut self, array: &Array) -> Outcome<Vec<Key>> {
        let order = self.special_element(special::PROCINFO, &Value::string(b"sorted_in".to_vec()));
        let Some(order) = order.filter(|order| !matches!(&**order, b"" | b"@unsorted")) else {
            return Ok(array.keys());
        };
        let key = |(subscript, _): Element| match subscript {
            Value::Input(text) => Key::Input(Box::from(&*text)),
            other => Key::Bytes(other.bytes(number::DEFAULT_FORMAT).into()),
        };
        Ok(self.sorted(array, &order)?.into_iter().map(key).collect())
    }

    pub(super) fn sort(
        &mut self,
        by_subscript: bool,
        source: Value,
        target: Option<Value>,
        order: Option<Value>,
    ) -> Outcome<usize> {
        let (Value::Array(source), Value::Array(target)) = (&source, target.as_ref().unwrap_or(&source)) else {
            unreachable!("the compiler passes arrays")
        };
        let default: &[u8] = if by_subscript { b"@ind_str_asc" } else { b"@val_type_asc" };
        let order = self.text(order.unwrap_or_default());
        let elements = self.sorted(source, if order.is_empty() { default } else { &order })?;
        target.clear();
        for (number, (subscript, value)) in (1usize..).zip(elements) {
            target.insert(&number.into(), if by_subscript { Value::String(self.text(subscript)) } else { copy(value) });
        }
        Ok(target.len())
    }

    fn sorted(&mut self, array: &Array, order: &[u8]) -> Outcome<Vec<Element>> {
        let (order, mut elements) = (String::from_utf8_lossy(order), array.entries());
        if let Some(function) = self.code.functions.iter().position(|function| function.name == order) {
            return self.merge_sort(elements, function);
        }
        let unknown = || fatal(format_args!("{order} is neither an order nor a function"));
        let (kind, direction) =
            order.rsplit_once('_').filter(|(_, it)| matches!(*it, "asc" | "desc")).ok_or_else(unknown)?;
        let strings = |left: &Value, right: &Value| {
            let (left, right) = (left.bytes(&self.conversion_format), right.bytes(&self.conversion_format));
            let folded = self.patterns.ignores_case.then(|| text::lowercase(&left).cmp(&text::lowercase(&right)));
            folded.unwrap_or(Ordering::Equal).then_with(|| left.cmp(&right))
        };
        // Adding 0 turns -0 into 0.
        let numbers = |left: &Value, right: &Value| (left.number() + 0.0).total_cmp(&(right.number() + 0.0));
        let is_array = |value: &Value| matches!(value, Value::Array(_));
        let types = |left: &Value, right: &Value| match (left.numeric(), right.numeric()) {
            (Some(_), Some(_)) => numbers(left, right),
            (None, None) => strings(left, right),
            (left, right) => left.is_none().cmp(&right.is_none()),
        };
        let numbers_then_strings =
            |left: &Value, right: &Value| numbers(left, right).then_with(|| strings(left, right));
        let compare: &dyn Fn(&Value, &Value) -> Ordering = match kind {
            "@ind_str" | "@val_str" => &strings,
            "@ind_num" | "@val_num" => &numbers_then_strings,
            "@val_type" => &types,
            _ => return Err(unknown().into()),
        };
        let by_value = kind.starts_with("@val");
        elements.sort_by(|left, right| {
            let (first, second) = if by_value { (&left.1, &right.1) } else { (&left.0, &right.0) };
            is_array(first)
                .cmp(&is_array(second))
                .then_with(|| compare(first, second))
                .then_with(|| strings(&left.0, &right.0))
        });
        if direction == "desc" {
            elements.reverse();
        }
        Ok(elements)
    }

    /// Sorts by a function of the program. It may fail or contradict itself, which `sort_by` does not allow.
    fn merge_sort(&mut self, mut elements: Vec<Element>, function: usize) -> Outcome<Vec<Element>> {
        if elements.len() < 2 {
            return Ok(elements);
        }
        let second_half = elements.split_off(elements.len() / 2);
        let mut left = self.merge_sort(elements, function)?.into_iter().peekable();
        let mut right = self.merge_sort(second_half, function)?.into_iter().peekable();
        let mut merged = Vec::new();
        while let (Some(first), Some(second)) = (left.peek(), right.peek()) {
            let is_after = self.call(function, &[&first.0, &first.1, &second.0, &second.1])?.number() > 0.0;
            merged.extend(if is_after { right.next() } else { left.next() });
        }
        merged.extend(left.chain(right));
        Ok(merged)
    }
}

/// A value that shares no array with the original.
fn copy(value: Value) -> Value {
    let Value::Array(original) = value else { return value };
    let array = Array::default();
    for (subscript, element) in original.entries() {
        array.insert(&subscript, copy(element));
    }
    Value::Array(array)
}
