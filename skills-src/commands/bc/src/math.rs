//! The functions of `bc -l`, by their Taylor series.
//!
//! The last digit of a result depends on how the argument is reduced and on how many guard digits each step keeps,
//! so both are the same as in GNU's bc.

use crate::notation;
use crate::number::{Number, power_of_ten};

/// Takes the arguments and the scale.
pub type Routine = fn(&[Number], u32) -> Option<Number>;

/// Each function's name, its number of arguments, and its routine, which gives `None` if the order is too large.
pub const LIBRARY: [(&str, usize, Routine); 6] = [
    ("e", 1, |arguments, scale| Some(exponential(&arguments[0], scale))),
    ("l", 1, |arguments, scale| Some(logarithm(&arguments[0], scale))),
    ("s", 1, |arguments, scale| Some(sine(&arguments[0], scale))),
    ("c", 1, |arguments, scale| Some(cosine(&arguments[0], scale))),
    ("a", 1, |arguments, scale| Some(arctangent(&arguments[0], scale))),
    ("j", 2, |arguments, scale| bessel(arguments[0].to_i64(), &arguments[1], scale)),
];

const KNOWN_DECIMALS: u32 = 60;
const ARCTANGENT_OF_ONE: &[u8] = b".785398163397448309615660845819875721049292349843776455243736";
const ARCTANGENT_OF_A_FIFTH: &[u8] = b".197395559849880758370049765194790293447585103787852101517688";

fn integer(value: i64) -> Number {
    Number::integer(value)
}

/// Adds terms 1, 2, 3 and so on to `first`, until one is zero at the working scale.
fn series(first: Number, term: impl FnMut(i64) -> Number) -> Number {
    (1..).map(term).take_while(|term| !term.is_zero()).fold(first, |sum, term| &sum + &term)
}

/// The sum of `x * ratio^n / (2n + 1)`.
fn odd_series(x: Number, ratio: &Number, scale: u32) -> Number {
    let mut power = x.clone();
    series(x, |n| {
        power = power.times(ratio, scale);
        power.over(&integer(2 * n + 1), scale)
    })
}

/// Halves the argument until it is at most 1, and squares the result as many times.
fn exponential(argument: &Number, scale: u32) -> Number {
    let mut x = argument.abs();
    let integer_digits = Number::new(44, 2).times(&x, scale).to_i64().min(i32::MAX.into()) as u32;
    let working = (scale + 6).saturating_add(integer_digits);
    let mut halvings = 0;
    while x.compare(&integer(1)).is_gt() {
        x = x.over(&integer(2), x.scale + 1);
        halvings += 1;
    }
    let (mut power, mut factorial) = (x.clone(), integer(1));
    let reduced = series(&integer(1) + &x, |n| {
        power = power.times(&x, working);
        factorial.digits *= n + 1;
        power.over(&factorial, working)
    });
    let result = (0..halvings).fold(reduced, |value, _| value.times(&value, working));
    if argument.is_negative() { integer(1).over(&result, scale) } else { result.with_scale(scale) }
}

/// Takes square roots until the argument is between 0.5 and 2, where `l(x)` is twice `atanh((x - 1) / (x + 1))`.
fn logarithm(argument: &Number, scale: u32) -> Number {
    if argument.is_negative() || argument.is_zero() {
        // This stands for minus infinity.
        return Number::integer(1 - power_of_ten(scale)).with_scale(scale);
    }
    let (working, mut x, mut factor) = (scale + 6, argument.clone(), integer(2));
    while x.compare(&integer(2)).is_ge() || x.compare(&Number::new(5, 1)).is_le() {
        x = x.square_root(working);
        factor.digits *= 2;
    }
    let quotient = (&x - &integer(1)).over(&(&x + &integer(1)), working);
    let square = quotient.times(&quotient, working);
    factor.times(&odd_series(quotient, &square, working), working).with_scale(scale)
}

/// Subtracts the nearest multiple of pi.
fn sine(argument: &Number, scale: u32) -> Number {
    let quarter_pi = arctangent(&integer(1), scale + scale / 10 + 2);
    let half_turns = (&argument.abs().over(&quarter_pi, 0) + &integer(2)).over(&integer(4), 0);
    let x = &argument.abs() - &integer(4).times(&half_turns, 0).times(&quarter_pi, 0);
    let working = scale + 2;
    let (ratio, mut term) = (-x.times(&x, working), x.clone());
    let sum = series(x, |n| {
        term = term.times(&ratio.over(&integer(2 * n * (2 * n + 1)), working), working);
        term.clone()
    });
    if argument.is_negative() == half_turns.digits.bit(0) { sum } else { -sum }.with_scale(scale)
}

fn cosine(argument: &Number, scale: u32) -> Number {
    let working = scale + scale / 5;
    let half_pi = arctangent(&integer(1), working).times(&integer(2), working);
    sine(&(argument + &half_pi), working).with_scale(scale)
}

/// Takes away the angle of 0.2 until the argument is at most 0.2.
fn arctangent(argument: &Number, scale: u32) -> Number {
    let (mut x, fifth) = (argument.abs(), Number::new(2, 1));
    let known = [(integer(1), ARCTANGENT_OF_ONE), (fifth.clone(), ARCTANGENT_OF_A_FIFTH)];
    let angle = match known.iter().find(|(tangent, _)| scale <= KNOWN_DECIMALS && x.compare(tangent).is_eq()) {
        Some((_, digits)) => notation::read(digits, 10),
        None => {
            let (working, mut steps) = (scale + 3, 0);
            while x.compare(&fifth).is_gt() {
                x = (&x - &fifth).over(&(&integer(1) + &x.times(&fifth, working)), working);
                steps += 1;
            }
            let step = if steps > 0 { arctangent(&fifth, scale + 5) } else { integer(0) };
            let ratio = -x.times(&x, working);
            &integer(steps).times(&step, scale) + &odd_series(x, &ratio, working)
        }
    };
    if argument.is_negative() { -angle } else { angle }.with_scale(scale)
}

fn bessel(signed_order: i64, x: &Number, scale: u32) -> Option<Number> {
    let (order, coarse) = (signed_order.checked_abs()?, scale + scale / 2);
    let halved = x.power(order, coarse)?.over(&integer(2).power(order, 0)?, coarse);
    let factor = halved.over(&(2..=order).fold(integer(1), |product, n| product.times(&integer(n), 0)), coarse);
    let ratio = -x.times(x, coarse).over(&integer(4), coarse);
    let (working, mut term) = (coarse + factor.length() - factor.scale, integer(1));
    let sum = series(integer(1), |n| {
        term = term.times(&ratio, working).over(&integer(n), working).over(&integer(order + n), working);
        term.clone()
    });
    let result = factor.times(&sum, scale).with_scale(scale);
    Some(if signed_order % 2 == -1 { -result } else { result })
}
