//! Indexing, slicing and iterating, which is what jaq's interpreter asks of a value.

use std::iter::once;
use std::ops::Range;
use std::rc::Rc;

use jaq_core::box_iter::BoxIter;
use jaq_core::path::Opt;
use jaq_core::{ValT, ValX, val};

use crate::value::{Error, Object, Result, Value};

pub fn cannot_index(container: &Value, key: &Value) -> Error {
    let name = if matches!(key, Value::String(_)) { format!(" {key}") } else { String::new() };
    Error::str(format_args!("Cannot index {} with {}{name}", container.kind(), key.kind()))
}

/// The place that an index names, which may be past the end. A negative index counts from the end.
pub fn position(index: f64, length: usize) -> Option<usize> {
    let index = if index < 0.0 { index.trunc() + length as f64 } else { index };
    (index >= 0.0).then_some(index as usize)
}

/// The places that a slice covers. In a path, a slice is written `{"start": …, "end": …}`.
pub fn span(slice: &Object, length: usize) -> Result<Range<usize>> {
    let bound = |name: &str| slice.get(&name.to_owned()).ok_or_else(|| Error::str("A slice needs a start and an end"));
    bounds(Some(bound("start")?)..Some(bound("end")?), length)
}

fn bounds(range: val::Range<&Value>, length: usize) -> Result<Range<usize>> {
    let length = length as f64;
    let resolve = |bound: Option<&Value>, default: f64| -> Result<f64> {
        let Some(bound) = bound.filter(|bound| !bound.is_null()) else { return Ok(default) };
        let bound = bound.as_number().ok_or_else(|| Error::str("Start and end indices of a slice must be numbers"))?;
        Ok(if bound < 0.0 { bound + length } else { bound }.clamp(0.0, length))
    };
    let (start, end) = (resolve(range.start, 0.0)?, resolve(range.end, length)?);
    Ok(start as usize..end.max(start).ceil() as usize)
}

impl Value {
    pub fn get(&self, key: &Self) -> Result {
        match (self, key, key.as_number()) {
            (Self::Object(object), Self::String(key), _) => Ok(object.get(key).cloned().unwrap_or_default()),
            (Self::Array(items), _, Some(index)) => {
                let place = position(index, items.len()).filter(|_| index.fract() == 0.0);
                Ok(place.and_then(|place| items.get(place)).cloned().unwrap_or_default())
            }
            (Self::Array(_) | Self::String(_), Self::Object(slice), _) => self.slice(|length| span(slice, length)),
            (Self::Array(_), Self::Array(run), _) if run.is_empty() => Ok(Self::Null),
            (Self::Array(items), Self::Array(run), _) => {
                let windows = items.windows(run.len()).enumerate();
                Ok(windows.filter(|(_, window)| *window == run.as_slice()).map(|(index, _)| index.into()).collect())
            }
            (Self::Null, Self::String(_) | Self::Object(_), _) | (Self::Null, _, Some(_)) => Ok(Self::Null),
            _ => Err(cannot_index(self, key)),
        }
    }

    fn slice(&self, span: impl FnOnce(usize) -> Result<Range<usize>>) -> Result {
        match self {
            Self::Null => Ok(Self::Null),
            Self::Array(items) => Ok(items[span(items.len())?].to_vec().into()),
            Self::String(text) => {
                let span = span(text.chars().count())?;
                Ok(text.chars().skip(span.start).take(span.len()).collect::<String>().into())
            }
            _ => Err(Error::str(format_args!("Cannot index {} with object", self.kind()))),
        }
    }

    fn cannot_iterate(&self) -> Error {
        Error::str(format_args!("Cannot iterate over {}", self.describe()))
    }
}

const NO_UPDATES: &str = "`lowering` turns every assignment into a call, so jaq never updates a value itself";

impl ValT for Value {
    fn from_num(text: &str) -> Result {
        Self::parse_number(text).ok_or_else(|| Error::str(format_args!("{text} is not a number")))
    }

    fn from_map<I: IntoIterator<Item = (Self, Self)>>(entries: I) -> Result {
        let checked = entries.into_iter().map(|(key, value)| match key {
            Self::String(key) => Ok((key, value)),
            _ => Err(Error::str(format_args!("Cannot use {} as object key", key.describe()))),
        });
        checked.collect::<Result<Object>>().map(Self::from)
    }

    fn key_values(self) -> BoxIter<'static, Result<(Self, Self)>> {
        match self {
            Self::Array(items) => Box::new((0..items.len()).map(move |at| Ok((at.into(), items[at].clone())))),
            Self::Object(object) => {
                Box::new(Rc::unwrap_or_clone(object).into_iter().map(|(key, value)| Ok((Self::String(key), value))))
            }
            _ => Box::new(once(Err(self.cannot_iterate()))),
        }
    }

    fn values(self) -> Box<dyn Iterator<Item = Result>> {
        match self {
            Self::Array(items) => Box::new((0..items.len()).map(move |at| Ok(items[at].clone()))),
            Self::Object(object) => Box::new((0..object.len()).map(move |at| Ok(object[at].clone()))),
            _ => Box::new(once(Err(self.cannot_iterate()))),
        }
    }

    fn index(self, key: &Self) -> Result {
        self.get(key)
    }

    fn range(self, range: val::Range<&Self>) -> Result {
        self.slice(|length| bounds(range, length))
    }

    fn map_values<'a, I: Iterator<Item = ValX<'a, Self>>>(self, _: Opt, _: impl Fn(Self) -> I) -> ValX<'a, Self> {
        unreachable!("{NO_UPDATES}")
    }

    fn map_index<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        _: &Self,
        _: Opt,
        _: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        unreachable!("{NO_UPDATES}")
    }

    fn map_range<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        _: val::Range<&Self>,
        _: Opt,
        _: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        unreachable!("{NO_UPDATES}")
    }

    fn as_bool(&self) -> bool {
        self.is_true()
    }

    fn into_string(self) -> Self {
        Self::String(self.to_text())
    }
}
