//! The numbers of `-n`, `-h` and `-g`.

use std::cmp::Ordering;

use uucore::extendedbigdecimal::ExtendedBigDecimal;
use uucore::parser::num_parser::ExtendedParser;
use uucore::parser::num_parser::ExtendedParserError::{Overflow, PartialMatch, Underflow};

use super::key::skip_blanks;

/// The number that a key starts with, of any length. A key without one counts as zero.
pub struct Decimal<'a> {
    sign: i8,
    /// The digits before the point, without leading zeros.
    whole: &'a [u8],
    /// The digits after the point, without trailing zeros.
    fraction: &'a [u8],
    rest: &'a [u8],
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

impl<'a> Decimal<'a> {
    pub fn parse(key: &'a [u8]) -> Self {
        let key = skip_blanks(key);
        let (sign, text) = key.strip_prefix(b"-").map_or((1, key), |text| (-1, text));
        let (whole, rest) = split_digits(&text[text.iter().take_while(|&&byte| byte == b'0').count()..]);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        let fraction = &fraction[..fraction.iter().rposition(|&byte| byte != b'0').map_or(0, |last| last + 1)];
        Self { sign: if whole.is_empty() && fraction.is_empty() { 0 } else { sign }, whole, fraction, rest }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let size = (self.whole.len(), self.whole, self.fraction).cmp(&(other.whole.len(), other.whole, other.fraction));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { size.reverse() } else { size })
    }

    /// Packs the sign, the number of whole digits and the first 16 digits, and says whether those are all the digits.
    pub fn rank(&self) -> (u64, bool) {
        const DIGITS: usize = 16;
        const LONGEST: usize = 255;
        let digits = self.whole.iter().chain(self.fraction).chain(std::iter::repeat(&b'0')).take(DIGITS);
        let digits = digits.fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
        let size =
            if self.whole.len() < LONGEST { (self.whole.len() as u64) << 54 | digits } else { (LONGEST as u64) << 54 };
        let rank = if self.sign < 0 { (1 << 63) - size } else { (1 << 63) + size };
        (rank, self.whole.len() + self.fraction.len() <= DIGITS)
    }
}

/// Compares by the unit first, so `2000K` comes before `1M`.
pub fn compare_human(left: &[u8], right: &[u8]) -> Ordering {
    let unit = |number: &Decimal| {
        let letter = number.rest.first().map(|&letter| if letter == b'k' { b'K' } else { letter });
        b"KMGTPEZY".iter().position(|&unit| Some(unit) == letter).map_or(0, |index| index as i8 + 1) * number.sign
    };
    let (left, right) = (Decimal::parse(left), Decimal::parse(right));
    unit(&left).cmp(&unit(&right)).then_with(|| left.compare(&right))
}

/// The number that `strtod` would find at the start of a key.
fn float(key: &[u8]) -> Option<f64> {
    let key = key.trim_ascii_start();
    let unsigned = key.strip_prefix(b"-").or(key.strip_prefix(b"+")).unwrap_or(key);
    let magnitude = match unsigned {
        [b'0', b'x' | b'X', digits @ ..] => hexadecimal(digits),
        [b'i' | b'I' | b'n' | b'N', ..] => str::from_utf8(unsigned.get(..3)?).ok()?.parse().ok()?,
        _ => {
            let rest = split_digits(unsigned).1;
            let rest = rest.strip_prefix(b".").map_or(rest, |rest| split_digits(rest).1);
            let rest = exponent(rest, b'e').map_or(rest, |(_, rest)| rest);
            str::from_utf8(&unsigned[..unsigned.len() - rest.len()]).ok()?.parse().ok()?
        }
    };
    Some(if key.starts_with(b"-") { -magnitude } else { magnitude })
}

/// Reads an exponent such as `e-3`, and returns it with the text after it.
fn exponent(text: &[u8], letter: u8) -> Option<(f64, &[u8])> {
    let signed = text.split_first().filter(|(first, _)| first.eq_ignore_ascii_case(&letter))?.1;
    let rest = split_digits(signed.strip_prefix(b"-").or(signed.strip_prefix(b"+")).unwrap_or(signed)).1;
    Some((str::from_utf8(&signed[..signed.len() - rest.len()]).ok()?.parse().ok()?, rest))
}

fn hexadecimal(mut text: &[u8]) -> f64 {
    let (mut value, mut fraction_digits) = (0.0, None);
    while let [byte, rest @ ..] = text {
        match (char::from(*byte).to_digit(16), fraction_digits) {
            (Some(digit), _) => {
                (value, fraction_digits) = (value * 16.0 + f64::from(digit), fraction_digits.map(|count| count + 1.0))
            }
            (None, None) if *byte == b'.' => fraction_digits = Some(0.0),
            _ => break,
        }
        text = rest;
    }
    value * (exponent(text, b'p').map_or(0.0, |(power, _)| power) - 4.0 * fraction_digits.unwrap_or(0.0)).exp2()
}

/// Text that is no number comes first, then NaN, then the numbers.
pub fn general_rank(key: &[u8]) -> u64 {
    match float(key) {
        None => 0,
        Some(value) if value.is_nan() => 1,
        Some(value) if value < 0.0 => !value.to_bits(),
        Some(value) => value.abs().to_bits() | 1 << 63,
    }
}

/// GNU's `-g` has more precision and range than an `f64`, so numbers that are equal as `f64` are compared exactly.
pub fn compare_general(left: &[u8], right: &[u8]) -> Ordering {
    let exact = |key| match ExtendedBigDecimal::extended_parse(&String::from_utf8_lossy(key)) {
        Ok(value) | Err(PartialMatch(value, _) | Overflow(value) | Underflow(value))
            if !matches!(value, ExtendedBigDecimal::MinusZero) =>
        {
            value
        }
        _ => ExtendedBigDecimal::zero(),
    };
    let rank = general_rank(left);
    rank.cmp(&general_rank(right)).then_with(|| {
        if rank <= 1 || left == right {
            Ordering::Equal
        } else {
            exact(left).partial_cmp(&exact(right)).unwrap_or(Ordering::Equal)
        }
    })
}
