//! A JSON value, with jq's numbers and jq's order.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use crate::print;

pub type Text = Rc<String>;
pub type Object = indexmap::IndexMap<Text, Value, foldhash::fast::RandomState>;
pub type Error = jaq_core::Error<Value>;
pub type Result<T = Value> = std::result::Result<T, Error>;

/// From this size on, a double cannot hold every integer.
pub const FIRST_INEXACT: f64 = 9_007_199_254_740_992.0;

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    /// An integer as its nearest double and as it was written. It keeps its digits until it is used in arithmetic.
    LargeInteger(f64, Text),
    String(Text),
    Array(Rc<Vec<Value>>),
    Object(Rc<Object>),
}

impl Value {
    pub fn parse_number(text: &str) -> Option<Self> {
        let number: f64 = text.parse().ok()?;
        let digits = text.strip_prefix('-').unwrap_or(text);
        let is_plain = || !digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit());
        let is_large = number.abs() >= FIRST_INEXACT && is_plain();
        Some(if is_large { Self::LargeInteger(number, Rc::new(text.to_owned())) } else { Self::Number(number) })
    }

    pub fn object<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        entries.into_iter().map(|(key, value)| (Rc::new(key.to_owned()), value)).collect::<Object>().into()
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) | Self::LargeInteger(..) => "number",
            Self::String(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
    }

    pub fn is_true(&self) -> bool {
        !matches!(self, Self::Null | Self::Bool(false))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) | Self::LargeInteger(number, _) => Some(*number),
            _ => None,
        }
    }

    pub fn number(&self) -> Result<f64> {
        self.as_number().ok_or_else(|| self.error("number required"))
    }

    pub fn text(&self) -> Result<&str> {
        if let Self::String(text) = self { Ok(text) } else { Err(self.error("is not a string")) }
    }

    pub fn items(&self) -> Result<&[Self]> {
        if let Self::Array(items) = self { Ok(items) } else { Err(self.error("is not an array")) }
    }

    /// A string as it is, and any other value as JSON.
    pub fn to_text(&self) -> Text {
        if let Self::String(text) = self { text.clone() } else { Rc::new(self.to_string()) }
    }

    /// The kind and the start of the value, as jq's errors give them.
    pub fn describe(&self) -> String {
        let json = self.to_string();
        let excerpt = if json.len() > 14 { format!("{}...", &json[..json.floor_char_boundary(11)]) } else { json };
        format!("{} ({excerpt})", self.kind())
    }

    pub fn error(&self, complaint: &str) -> Error {
        Error::str(format_args!("{} {complaint}", self.describe()))
    }

    pub fn error_with(&self, other: &Self, complaint: &str) -> Error {
        Error::str(format_args!("{} and {} {complaint}", self.describe(), other.describe()))
    }

    /// The order of `sort`. Unlike the operators, it takes one NaN to equal another.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::String(left), Self::String(right)) => left.cmp(right),
            (Self::Array(left), Self::Array(right)) => compare_lists(left.iter(), right.iter()),
            (Self::Object(left), Self::Object(right)) => {
                let (left, right) = (sorted(left), sorted(right));
                let keys = left.iter().map(|entry| entry.0).cmp(right.iter().map(|entry| entry.0));
                keys.then_with(|| compare_lists(left.iter().map(|entry| entry.1), right.iter().map(|entry| entry.1)))
            }
            (Self::LargeInteger(number, left), Self::LargeInteger(same, right)) if number == same => {
                let by_size = (left.len(), left).cmp(&(right.len(), right));
                if *number < 0.0 { by_size.reverse() } else { by_size }
            }
            _ => match (self.as_number(), other.as_number()) {
                (Some(left), Some(right)) => left.partial_cmp(&right).unwrap_or(right.is_nan().cmp(&left.is_nan())),
                _ => self.rank().cmp(&other.rank()),
            },
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(truth) => 1 + u8::from(*truth),
            Self::Number(_) | Self::LargeInteger(..) => 3,
            Self::String(_) => 4,
            Self::Array(_) => 5,
            Self::Object(_) => 6,
        }
    }
}

pub fn compare_lists<'a>(
    left: impl ExactSizeIterator<Item = &'a Value>,
    right: impl ExactSizeIterator<Item = &'a Value>,
) -> Ordering {
    let by_length = left.len().cmp(&right.len());
    left.zip(right).map(|(left, right)| left.compare(right)).find(|order| order.is_ne()).unwrap_or(by_length)
}

/// An object's entries in the order of their keys.
pub fn sorted(object: &Object) -> Vec<(&Text, &Value)> {
    let mut entries: Vec<_> = object.iter().collect();
    entries.sort_unstable_by_key(|entry| entry.0);
    entries
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        // In jq, NaN is less than every number, even itself.
        let is_less = self.as_number().is_some_and(f64::is_nan) && other.as_number().is_some();
        Some(if is_less { Ordering::Less } else { self.compare(other) })
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(left), Self::Array(right)) => left == right,
            (Self::Object(left), Self::Object(right)) => left == right,
            _ => self.partial_cmp(other) == Some(Ordering::Equal),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut json = Vec::new();
        print::Style::default().write(&mut json, self, 0).map_err(|_| fmt::Error)?;
        formatter.write_str(&String::from_utf8_lossy(&json))
    }
}

macro_rules! conversions {
    ($($source:ty => |$name:ident| $value:expr,)*) => {$(
        impl From<$source> for Value {
            fn from($name: $source) -> Self {
                $value
            }
        }
    )*};
}

conversions! {
    bool => |truth| Self::Bool(truth),
    f64 => |number| Self::Number(number),
    isize => |number| Self::Number(number as f64),
    usize => |number| Self::Number(number as f64),
    String => |text| Self::String(Rc::new(text)),
    &str => |text| text.to_owned().into(),
    Vec<Value> => |items| Self::Array(Rc::new(items)),
    Object => |object| Self::Object(Rc::new(object)),
    jaq_core::val::Range<Value> => |range| {
        Self::object([("start", range.start.unwrap_or_default()), ("end", range.end.unwrap_or_default())])
    },
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}
