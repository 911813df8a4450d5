//! The units in which `ls` and `du` show sizes.

use program::Failure;
use uucore::parser::parse_size::parse_size_non_zero_u64;

use crate::options::invalid_value;

#[derive(Clone)]
pub enum Unit {
    /// The largest power of this base that fits, with its letter.
    Human(u64),
    /// Blocks of this many bytes, with a suffix.
    Blocks(u64, String),
}

impl Unit {
    pub const BYTES: Self = Self::Blocks(1, String::new());
    pub const KIBIBYTES: Self = Self::Blocks(1 << 10, String::new());

    /// Reads the value of `--block-size`. A unit with no number, such as `M`, is also shown.
    pub fn parse(text: &str) -> Result<Self, Failure> {
        let suffix = match text.trim_start_matches('\'') {
            "human-readable" => return Ok(Self::Human(1024)),
            "si" => return Ok(Self::Human(1000)),
            size if size.starts_with(|first: char| first.is_ascii_digit()) => String::new(),
            unit => unit.to_uppercase().replace('I', "i").replace("KB", "kB"),
        };
        let size = parse_size_non_zero_u64(text.trim_start_matches('\''));
        Ok(Self::Blocks(size.map_err(|_| invalid_value("--block-size", text))?, suffix))
    }

    /// The unit that the command's own variable, or else `BLOCK_SIZE`, asks for.
    pub fn from_environment(variable: &str) -> Option<Self> {
        Self::parse(&std::env::var(variable).or_else(|_| std::env::var("BLOCK_SIZE")).ok()?).ok()
    }

    /// Shows a number of bytes, rounded up.
    pub fn show(&self, bytes: u64) -> String {
        let base = match self {
            Self::Blocks(size, suffix) => return format!("{}{suffix}", bytes.div_ceil(*size)),
            Self::Human(base) if bytes < *base => return bytes.to_string(),
            Self::Human(base) => u128::from(*base),
        };
        let (bytes, mut unit, mut power) = (u128::from(bytes), base, 0);
        while bytes.div_ceil(unit) >= base {
            (unit, power) = (unit * base, power + 1);
        }
        let letter = char::from(if base == 1000 { b"kMGTPE" } else { b"KMGTPE" }[power]);
        match (bytes * 10).div_ceil(unit) {
            tenths @ ..100 => format!("{}.{}{letter}", tenths / 10, tenths % 10),
            _ => format!("{}{letter}", bytes.div_ceil(unit)),
        }
    }
}
