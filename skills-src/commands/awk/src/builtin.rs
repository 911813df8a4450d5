//! The names of the built-in functions, and the arguments that each takes.

use std::ops::RangeInclusive;

use crate::dialect;

#[derive(Clone, Copy, PartialEq)]
pub enum Builtin {
    And,
    Asort,
    Asorti,
    Atan2,
    Close,
    Compl,
    Cos,
    Exp,
    Fflush,
    Gensub,
    Gsub,
    Index,
    Int,
    Isarray,
    Length,
    Log,
    Lshift,
    Match,
    Mktime,
    Or,
    Patsplit,
    Rand,
    Rshift,
    Sin,
    Split,
    Sprintf,
    Sqrt,
    Srand,
    Strftime,
    Strtonum,
    Sub,
    Substr,
    System,
    Systime,
    Tolower,
    Toupper,
    Typeof,
    Xor,
}

/// How an argument is passed.
#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    Scalar,
    Array,
    /// A scalar or an array.
    Any,
    /// A scalar, or a `/regex/` that stands for itself and is not matched against the record.
    Pattern,
}

impl Builtin {
    /// The function of this name, and how many arguments it takes.
    pub fn named(name: &str) -> Option<(Self, RangeInclusive<usize>)> {
        let extra = usize::from(dialect::is_gawk());
        Some(match name {
            "atan2" => (Self::Atan2, 2..=2),
            "close" => (Self::Close, 1..=1),
            "cos" => (Self::Cos, 1..=1),
            "exp" => (Self::Exp, 1..=1),
            "fflush" => (Self::Fflush, 0..=1),
            "gsub" => (Self::Gsub, 2..=3),
            "index" => (Self::Index, 2..=2),
            "int" => (Self::Int, 1..=1),
            "length" => (Self::Length, 0..=1),
            "log" => (Self::Log, 1..=1),
            "match" => (Self::Match, 2..=2 + extra),
            "mktime" => (Self::Mktime, 1..=1 + extra),
            "rand" => (Self::Rand, 0..=0),
            "sin" => (Self::Sin, 1..=1),
            "split" => (Self::Split, 2..=3 + extra),
            "sprintf" => (Self::Sprintf, 1..=usize::MAX),
            "sqrt" => (Self::Sqrt, 1..=1),
            "srand" => (Self::Srand, 0..=1),
            "strftime" => (Self::Strftime, 0..=3),
            "sub" => (Self::Sub, 2..=3),
            "substr" => (Self::Substr, 2..=3),
            "system" => (Self::System, 1..=1),
            "systime" => (Self::Systime, 0..=0),
            "tolower" => (Self::Tolower, 1..=1),
            "toupper" => (Self::Toupper, 1..=1),
            _ => return Self::gawk_only(name).filter(|_| dialect::is_gawk()),
        })
    }

    pub fn gawk_only(name: &str) -> Option<(Self, RangeInclusive<usize>)> {
        Some(match name {
            "and" => (Self::And, 2..=usize::MAX),
            "asort" => (Self::Asort, 1..=3),
            "asorti" => (Self::Asorti, 1..=3),
            "compl" => (Self::Compl, 1..=1),
            "gensub" => (Self::Gensub, 3..=4),
            "isarray" => (Self::Isarray, 1..=1),
            "lshift" => (Self::Lshift, 2..=2),
            "or" => (Self::Or, 2..=usize::MAX),
            "patsplit" => (Self::Patsplit, 2..=4),
            "rshift" => (Self::Rshift, 2..=2),
            "strtonum" => (Self::Strtonum, 1..=1),
            "typeof" => (Self::Typeof, 1..=1),
            "xor" => (Self::Xor, 2..=usize::MAX),
            _ => return None,
        })
    }

    pub fn parameter(self, position: usize) -> Parameter {
        match (self, position) {
            (Self::Split | Self::Patsplit, 1 | 3) | (Self::Match, 2) | (Self::Asort | Self::Asorti, 0 | 1) => {
                Parameter::Array
            }
            (Self::Split | Self::Patsplit, 2) | (Self::Match, 1) | (Self::Sub | Self::Gsub | Self::Gensub, 0) => {
                Parameter::Pattern
            }
            (Self::Length | Self::Isarray | Self::Typeof, _) => Parameter::Any,
            _ => Parameter::Scalar,
        }
    }
}
