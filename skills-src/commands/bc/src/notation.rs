//! Reads numbers in `ibase`, and writes them in `obase`.

use num_bigint::{BigInt, BigUint, Sign};

use crate::number::{Number, power_of_ten};

/// Reads digits and capitals with at most one point. A digit too large for the base counts as its largest digit,
/// unless it stands alone, so that `ibase = A` always means ten.
pub fn read(text: &[u8], base: u32) -> Number {
    let (whole, fraction) =
        text.iter().position(|&byte| byte == b'.').map_or((text, &[][..]), |at| (&text[..at], &text[at + 1..]));
    let whole = &whole[whole.iter().take_while(|&&digit| digit == b'0').count()..];
    let value = |digit: &u8| char::from(*digit).to_digit(36).unwrap_or(0);
    let integer = |digits: &[u8]| {
        let digits: Vec<_> = digits.iter().map(|digit| value(digit).min(base - 1) as u8).collect();
        Number::integer(BigInt::from_radix_be(Sign::Plus, &digits, base).unwrap_or_default())
    };
    let whole = match whole {
        [digit] if fraction.is_empty() || base != 10 => Number::integer(value(digit)),
        _ => integer(whole),
    };
    let scale = fraction.len() as u32;
    if scale == 0 {
        whole
    } else {
        &whole + &integer(fraction).over(&Number::integer(BigInt::from(base).pow(scale)), scale)
    }
}

pub fn write(number: &Number, base: u32) -> String {
    if number.is_zero() {
        return "0".to_owned();
    }
    let unit = power_of_ten(number.scale).into_parts().1;
    let (whole, fraction) = (number.digits.magnitude() / &unit, number.digits.magnitude() % &unit);
    let mut text = if number.is_negative() { "-" } else { "" }.to_owned() + &digits(whole, base, 0);
    if number.scale > 0 {
        // The fraction gets the fewest digits that are at least as fine as its decimals.
        let estimate = (f64::from(number.scale) / f64::from(base).log10()) as u32;
        let mut count = estimate.saturating_sub(1);
        while BigUint::from(base).pow(count) < unit {
            count += 1;
        }
        text.push('.');
        text += digits(fraction * BigUint::from(base).pow(count) / unit, base, count as usize).trim_start();
    }
    text
}

/// At least `count` digits. Above base 16, each is a space and a decimal number.
fn digits(mut integer: BigUint, base: u32, count: usize) -> String {
    if base <= 16 {
        let text = if integer == BigUint::ZERO { String::new() } else { integer.to_str_radix(base).to_uppercase() };
        return "0".repeat(count.saturating_sub(text.len())) + &text;
    }
    let (width, mut digits) = ((base - 1).to_string().len(), Vec::new());
    while integer != BigUint::ZERO || digits.len() < count {
        digits.push(format!(" {:0width$}", &integer % base));
        integer /= base;
    }
    digits.into_iter().rev().collect()
}
