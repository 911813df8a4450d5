//! Prints a number for `%f`, `%e` and `%g`.
//!
//! Bash reads it as an x86 `long double`, so 2.675 is a little more or less than it says, and rounds accordingly. The
//! number is kept here as an exact fraction with those same 64 bits.

use num_bigint::BigUint;

const MANTISSA_BITS: u64 = 64;
/// Past this power of ten a `long double` is infinite or zero.
const MAX_EXPONENT: i32 = 4932;

/// A number that is not negative.
pub struct Decimal {
    numerator: BigUint,
    denominator: BigUint,
}

impl Decimal {
    /// Reads the number at the start of `text`, and gives its length too.
    pub fn parse(text: &[u8]) -> Option<(Self, usize)> {
        let digits = |from: usize| text.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
        let whole = digits(0);
        let fraction = if text.get(whole) == Some(&b'.') { &text[whole + 1..][..digits(whole + 1)] } else { &[] };
        let mut length = whole + usize::from(text.get(whole) == Some(&b'.')) + fraction.len();
        let numerator = BigUint::parse_bytes(&[&text[..whole], fraction].concat(), 10)?;
        let mut exponent = 0;
        let start = length + 1 + usize::from(matches!(text.get(length + 1), Some(b'+' | b'-')));
        if matches!(text.get(length), Some(b'e' | b'E')) && digits(start) > 0 {
            let written = crate::shown(&text[length + 1..start + digits(start)]).parse::<i32>().ok();
            (exponent, length) = (written.filter(|written| written.abs() <= MAX_EXPONENT)?, start + digits(start));
        }
        Some((Self::of(numerator).scaled(10, exponent - fraction.len() as i32).in_binary(), length))
    }

    pub fn of(whole: impl Into<BigUint>) -> Self {
        Self { numerator: whole.into(), denominator: 1u8.into() }
    }

    fn scaled(&self, base: u8, exponent: i32) -> Self {
        let power = |exponent: i32| BigUint::from(base).pow(exponent.max(0) as u32);
        Self { numerator: &self.numerator * power(exponent), denominator: &self.denominator * power(-exponent) }
    }

    fn whole_part(&self) -> BigUint {
        &self.numerator / &self.denominator
    }

    /// A half goes to the even neighbour.
    fn rounded(&self) -> BigUint {
        let (whole, twice_rest) = (self.whole_part(), (&self.numerator % &self.denominator) << 1u8);
        let goes_up = twice_rest > self.denominator || (twice_rest == self.denominator && whole.bit(0));
        whole + u8::from(goes_up)
    }

    fn in_binary(&self) -> Self {
        let mut shift = (MANTISSA_BITS + self.denominator.bits()) as i32 - self.numerator.bits() as i32;
        shift -= i32::from(self.scaled(2, shift).whole_part().bits() > MANTISSA_BITS);
        Self::of(self.scaled(2, shift).rounded()).scaled(2, -shift)
    }

    /// `%f`. With `keeps_point`, a point is printed even if no digit follows it.
    pub fn fixed(&self, places: usize, keeps_point: bool) -> String {
        let digits = self.scaled(10, places as i32).rounded().to_string();
        let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
        let (whole, fraction) = digits.split_at(digits.len() - places);
        format!("{whole}{}{fraction}", if places > 0 || keeps_point { "." } else { "" })
    }

    /// The power of ten of the first digit, after rounding to this many places behind it.
    fn exponent(&self, places: usize) -> i32 {
        if self.numerator.bits() == 0 {
            return 0;
        }
        let estimate = self.numerator.to_string().len() as i32 - self.denominator.to_string().len() as i32;
        let exponent = estimate - i32::from(self.scaled(10, -estimate).whole_part().bits() == 0);
        exponent + i32::from(self.scaled(10, places as i32 - exponent).rounded().to_string().len() > places + 1)
    }

    /// `%e`
    pub fn scientific(&self, places: usize, keeps_point: bool) -> String {
        let exponent = self.exponent(places);
        format!("{}e{exponent:+03}", self.scaled(10, -exponent).fixed(places, keeps_point))
    }

    /// `%g`
    pub fn general(&self, digits: usize, keeps_zeros: bool) -> String {
        let places = digits.max(1) - 1;
        let text = match self.exponent(places) {
            exponent if (-4..=places as i32).contains(&exponent) => {
                self.fixed((places as i32 - exponent) as usize, keeps_zeros)
            }
            _ => self.scientific(places, keeps_zeros),
        };
        let (number, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
        if keeps_zeros || !number.contains('.') {
            return text;
        }
        number.trim_end_matches('0').trim_end_matches('.').to_owned() + exponent
    }
}
