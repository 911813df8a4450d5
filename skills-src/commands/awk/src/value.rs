//! Values, and how they convert and compare.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::array::Array;
use crate::text::{self, Text};
use crate::{dialect, number};

#[derive(Clone, Default)]
pub enum Value {
    /// Both 0 and the empty string.
    #[default]
    Unset,
    Number(f64),
    /// The number of a `/regex/` in the program. It exists only as an argument.
    Regex(usize),
    String(Text),
    /// A string from outside the program, which counts as a number if it looks like one.
    Input(Text),
    Array(Array),
}

impl Value {
    pub fn string(bytes: impl Into<Text>) -> Self {
        Self::String(bytes.into())
    }

    pub fn input(bytes: impl Into<Text>) -> Self {
        Self::Input(bytes.into())
    }

    #[inline]
    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::String(text) | Self::Input(text) => number::leading(text),
            _ => 0.0,
        }
    }

    /// The number, if the value counts as one in a comparison.
    #[inline]
    pub fn numeric(&self) -> Option<f64> {
        match self {
            Self::Unset => Some(0.0),
            Self::Number(number) => Some(*number),
            Self::Input(text) => number::whole(text),
            _ => None,
        }
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        match self {
            Self::Number(number) => *number != 0.0,
            Self::String(text) => !text.is_empty(),
            Self::Input(text) => number::whole(text).map_or(!text.is_empty(), |number| number != 0.0),
            _ => false,
        }
    }

    #[inline]
    pub fn write(&self, output: &mut Vec<u8>, fraction_format: &[u8]) {
        match self {
            Self::Number(number) => number::write(output, *number, fraction_format),
            Self::String(text) | Self::Input(text) => output.extend_from_slice(text),
            _ => {}
        }
    }

    #[inline]
    pub fn bytes(&self, fraction_format: &[u8]) -> Cow<'_, [u8]> {
        if let Self::String(text) | Self::Input(text) = self {
            return Cow::Borrowed(text);
        }
        let mut bytes = Vec::new();
        self.write(&mut bytes, fraction_format);
        Cow::Owned(bytes)
    }

    #[inline]
    pub fn into_text(self, fraction_format: &[u8]) -> Text {
        match self {
            Self::String(text) | Self::Input(text) => text,
            other => other.bytes(fraction_format).into_owned().into(),
        }
    }

    /// Compares as numbers if both values count as numbers, and otherwise as strings.
    pub fn compare(&self, other: &Self, fraction_format: &[u8], ignores_case: bool) -> Option<Ordering> {
        if !matches!(other, Self::String(_))
            && let Some(left) = self.numeric()
            && let Some(right) = other.numeric()
        {
            // To mawk, NaN equals every number.
            return left.partial_cmp(&right).or((!dialect::is_gawk()).then_some(Ordering::Equal));
        }
        let (left, right) = (self.bytes(fraction_format), other.bytes(fraction_format));
        Some(if ignores_case { text::lowercase(&left).cmp(&text::lowercase(&right)) } else { left.cmp(&right) })
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Number(u8::from(truth).into())
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}
