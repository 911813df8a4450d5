//! Sizes and time spans as they are written in settings.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::{Error, serde_as_text};

/// A number of bytes, written like `256MiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl Size {
    /// So many mebibytes.
    pub const fn mib(count: u64) -> Self {
        Self(count << 20)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let has_unit = text.trim_end().ends_with(char::is_alphabetic);
        match text.trim().parse::<bytesize::ByteSize>() {
            Ok(size) if has_unit && size.as_u64() > 0 => Ok(Self(size.as_u64())),
            _ => Err(Error::value(text, "a size above zero with its unit, such as 256MiB")),
        }
    }
}

impl fmt::Display for Size {
    /// Exact, so that the text reads back as the same size.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB"), (1_000_000, "MB"), (1000, "KB")];
        let (factor, unit) = units.into_iter().find(|(factor, _)| self.0.is_multiple_of(*factor)).unwrap_or((1, "B"));
        write!(f, "{}{unit}", self.0 / factor)
    }
}

serde_as_text!(Size);

/// A length of time, written like `30s` or `2m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

impl Span {
    /// So many seconds.
    pub const fn secs(count: u64) -> Self {
        Self(Duration::from_secs(count))
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        match humantime::parse_duration(text.trim()) {
            Ok(span) if !span.is_zero() && span <= YEAR => Ok(Self(span)),
            _ => Err(Error::value(text, "a time above zero and within a year, with its unit, such as 30s")),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

serde_as_text!(Span);
