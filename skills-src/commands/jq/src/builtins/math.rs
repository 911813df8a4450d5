//! The builtins for numbers, which are those of C's maths library.

use super::Builtin;
use crate::value::{Result, Value};

macro_rules! from_libm {
    ($($unary:ident)*; $($binary:ident)*) => {
        functions! {
            $(stringify!($unary) => |input| Ok(libm::$unary(input.number()?).into()),)*
            $(stringify!($binary) => |_, left, right| Ok(libm::$binary(left.number()?, right.number()?).into()),)*
        }
    };
}

pub fn all() -> Vec<Builtin> {
    let mut all = from_libm! {
        sqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
        erf erfc tgamma lgamma j0 j1 y0 y1 fabs rint;
        pow atan2 hypot fmod fmin fmax fdim remainder copysign nextafter
    };
    all.extend(functions! {
        "floor" => |input| round(input, f64::floor),
        "ceil" => |input| round(input, f64::ceil),
        "round" => |input| round(input, f64::round),
        "trunc" => |input| round(input, f64::trunc),
        "nearbyint" => |input| round(input, f64::round_ties_even),
        "nan" => |_| Ok(f64::NAN.into()),
        "infinite" => |_| Ok(f64::INFINITY.into()),
        "isnan" => |input| Ok(input.as_number().is_some_and(f64::is_nan).into()),
        "isinfinite" => |input| Ok(input.as_number().is_some_and(f64::is_infinite).into()),
        "isnormal" => |input| Ok(input.as_number().is_some_and(f64::is_normal).into()),
        "ldexp" => |_, number, exponent| Ok(libm::ldexp(number.number()?, exponent.number()? as i32).into()),
        "fma" => |_, left, right, addend| Ok(libm::fma(left.number()?, right.number()?, addend.number()?).into()),
        "frexp" => |input| {
            let (fraction, exponent) = libm::frexp(input.number()?);
            Ok([fraction, exponent.into()].into_iter().map(Value::Number).collect())
        },
        "modf" => |input| Ok(<[f64; 2]>::from(libm::modf(input.number()?)).into_iter().map(Value::Number).collect()),
    });
    all
}

/// A large integer is already whole, so it keeps its digits.
fn round(input: Value, round: fn(f64) -> f64) -> Result {
    if matches!(input, Value::LargeInteger(..)) { Ok(input) } else { Ok(round(input.number()?).into()) }
}
