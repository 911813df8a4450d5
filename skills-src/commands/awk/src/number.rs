//! Reads numbers from text, and writes them.

use crate::value::Value;
use crate::{dialect, format};

pub const DEFAULT_FORMAT: &[u8] = b"%.6g";

const POWERS_OF_TEN: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The number at the start of a text, or 0.
pub fn leading(text: &[u8]) -> f64 {
    signed(text.trim_ascii_start()).map_or(0.0, |(number, _)| number)
}

/// The number that a text is, apart from blanks around it.
pub fn whole(text: &[u8]) -> Option<f64> {
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t') || (byte.is_ascii_whitespace() && dialect::is_gawk());
    let text = &text[text.iter().position(|byte| !is_blank(byte))?..];
    let (number, length) = signed(text)?;
    // To mawk, a text that ends in a letter is never a number.
    let is_spelled = !dialect::is_gawk() && text[length - 1].is_ascii_alphabetic();
    (text[length..].iter().all(is_blank) && !is_spelled).then_some(number)
}

/// The number at the start of a text, and its length in bytes.
fn signed(text: &[u8]) -> Option<(f64, usize)> {
    let sign = usize::from(matches!(text.first()?, b'+' | b'-'));
    let rest = &text[sign..];
    let (magnitude, length) = match rest {
        [b'0', b'x' | b'X', ..] if !dialect::is_gawk() => with_radix_prefix(rest)?,
        [b'i' | b'I' | b'n' | b'N', _, _, ..] => {
            let is_allowed = !dialect::is_gawk() || (sign == 1 && rest.trim_ascii_end().len() == 3);
            let names = [(b"inf", f64::INFINITY), (b"nan", f64::NAN)];
            (names.iter().find(|(name, _)| is_allowed && rest[..3].eq_ignore_ascii_case(*name))?.1, 3)
        }
        _ => decimal(rest)?,
    };
    Some((if text[0] == b'-' { -magnitude } else { magnitude }, sign + length))
}

/// The unsigned decimal number at the start of a text, and its length in bytes.
pub fn decimal(text: &[u8]) -> Option<(f64, usize)> {
    let (mut mantissa, mut length, mut point) = (0u64, 0, None);
    for &byte in text {
        match byte {
            b'0'..=b'9' => mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')),
            b'.' if point.is_none() => point = Some(length),
            _ => break,
        }
        length += 1;
    }
    let digits = length - usize::from(point.is_some());
    if digits == 0 {
        return None;
    }
    let exponent = exponent_length(&text[length..]);
    if exponent == 0 && digits < POWERS_OF_TEN.len() {
        // Both operands are exact, so the quotient is correctly rounded.
        return Some((mantissa as f64 / POWERS_OF_TEN[point.map_or(0, |point| digits - point)], length));
    }
    Some((str::from_utf8(&text[..length + exponent]).ok()?.parse().ok()?, length + exponent))
}

fn exponent_length(text: &[u8]) -> usize {
    let ([b'e' | b'E', b'+' | b'-', digits @ ..] | [b'e' | b'E', digits @ ..]) = text else { return 0 };
    let count = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if count == 0 { 0 } else { text.len() - digits.len() + count }
}

/// Like `decimal`, but `0x` starts a hexadecimal number and `0` an octal one.
pub fn with_radix_prefix(text: &[u8]) -> Option<(f64, usize)> {
    let in_radix = |radix: u32, prefix: usize| {
        let digits = text[prefix..].iter().map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0.0, prefix), |(sum, length), digit| (sum * f64::from(radix) + f64::from(digit), length + 1))
    };
    match text {
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => Some(in_radix(16, 2)),
        [b'0', ..] if decimal(text)?.1 == in_radix(8, 1).1 => Some(in_radix(8, 1)),
        _ => decimal(text),
    }
}

/// Writes an integer in full, and any other number by `fraction_format`, which is `CONVFMT` or `OFMT`. To mawk, an
/// integer has 32 bits.
pub fn write(output: &mut Vec<u8>, number: f64, fraction_format: &[u8]) {
    let is_integer = number.trunc() == number;
    if is_integer && number.abs() <= i32::MAX.into() {
        write_integer(output, number as i32);
    } else if dialect::is_gawk() && (is_integer || number.is_nan()) {
        write_by(output, number, b"%.0f");
    } else {
        write_by(output, number, fraction_format);
    }
}

fn write_by(output: &mut Vec<u8>, number: f64, template: &[u8]) {
    if format::write(output, template, &[Value::Number(number)], DEFAULT_FORMAT).is_err() {
        unreachable!("a format is checked when it is assigned");
    }
}

pub fn write_integer(output: &mut Vec<u8>, number: i32) {
    let (mut digits, mut rest) = ([0; 10], number.unsigned_abs());
    let mut start = digits.len();
    while rest > 0 || start == digits.len() {
        start -= 1;
        digits[start] = b'0' + (rest % 10) as u8;
        rest /= 10;
    }
    if number < 0 {
        output.push(b'-');
    }
    output.extend_from_slice(&digits[start..]);
}
