//! jq's arithmetic operators, which also work on strings, arrays and objects.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};
use std::rc::Rc;

use crate::value::{Error, Object, Result, Value};

fn numbers(left: &Value, right: &Value, complaint: &str) -> Result<(f64, f64)> {
    left.as_number().zip(right.as_number()).ok_or_else(|| left.error_with(right, complaint))
}

impl Add for Value {
    type Output = Result;

    fn add(mut self, other: Self) -> Result {
        match (&mut self, &other) {
            (Self::Null, _) => return Ok(other),
            (_, Self::Null) => {}
            (Self::String(left), Self::String(right)) => Rc::make_mut(left).push_str(right),
            (Self::Array(left), Self::Array(right)) => Rc::make_mut(left).extend_from_slice(right),
            (Self::Object(left), Self::Object(right)) => {
                Rc::make_mut(left).extend(right.iter().map(|(key, value)| (key.clone(), value.clone())));
            }
            _ => return numbers(&self, &other, "cannot be added").map(|(left, right)| (left + right).into()),
        }
        Ok(self)
    }
}

impl Sub for Value {
    type Output = Result;

    fn sub(self, other: Self) -> Result {
        if let (Self::Array(left), Self::Array(right)) = (&self, &other) {
            return Ok(left.iter().filter(|item| !right.contains(item)).cloned().collect());
        }
        numbers(&self, &other, "cannot be subtracted").map(|(left, right)| (left - right).into())
    }
}

impl Mul for Value {
    type Output = Result;

    fn mul(mut self, other: Self) -> Result {
        if let (Self::Object(left), Self::Object(right)) = (&mut self, &other) {
            merge(Rc::make_mut(left), right);
            return Ok(self);
        }
        match (&self, &other) {
            (Self::String(text), Self::Number(times)) | (Self::Number(times), Self::String(text)) => match *times {
                times if times * text.len() as f64 > f64::from(i32::MAX) => Err(Error::str("the string is too long")),
                times if times > 0.0 => Ok(text.repeat((times as usize).max(1)).into()),
                _ => Ok(Self::Null),
            },
            _ => numbers(&self, &other, "cannot be multiplied").map(|(left, right)| (left * right).into()),
        }
    }
}

fn merge(target: &mut Object, source: &Object) {
    for (key, value) in source {
        match (target.entry(key.clone()).or_default(), value) {
            (Value::Object(inner), Value::Object(added)) => merge(Rc::make_mut(inner), added),
            (slot, _) => *slot = value.clone(),
        }
    }
}

impl Div for Value {
    type Output = Result;

    fn div(self, other: Self) -> Result {
        if let (Self::String(text), Self::String(separator)) = (&self, &other) {
            return Ok(split(text, separator));
        }
        match numbers(&self, &other, "cannot be divided")? {
            (_, 0.0) => Err(self.error_with(&other, "cannot be divided because the divisor is zero")),
            (left, right) => Ok((left / right).into()),
        }
    }
}

pub fn split(text: &str, separator: &str) -> Value {
    if text.is_empty() || separator.is_empty() {
        text.chars().map(|letter| letter.to_string().into()).collect()
    } else {
        text.split(separator).map(Value::from).collect()
    }
}

impl Rem for Value {
    type Output = Result;

    fn rem(self, other: Self) -> Result {
        let (left, right) = numbers(&self, &other, "cannot be divided (remainder)")?;
        if left.is_nan() || right.is_nan() {
            return Ok(f64::NAN.into());
        }
        match right as i64 {
            0 => Err(self.error_with(&other, "cannot be divided (remainder) because the divisor is zero")),
            divisor => Ok(((left as i64).wrapping_rem(divisor) as f64).into()),
        }
    }
}

impl Neg for Value {
    type Output = Result;

    fn neg(self) -> Result {
        match self {
            Self::Number(number) => Ok(Self::Number(-number)),
            Self::LargeInteger(number, digits) => {
                let negated = digits.strip_prefix('-').map_or_else(|| format!("-{digits}"), str::to_owned);
                Ok(Self::LargeInteger(-number, Rc::new(negated)))
            }
            _ => Err(self.error("cannot be negated")),
        }
    }
}
