//! `printf` and `sprintf`.

use std::io::Write;

use program::Failure;

use crate::number;
use crate::text::{count_characters, first_characters};
use crate::value::Value;
use crate::{dialect, fatal};

/// No `f64` has more digits than this, so all that follow are zeros.
const MOST_DIGITS: usize = 1100;
/// The widest field. A 32-bit memory could not hold one much wider.
const MAX_WIDTH: usize = 1 << 30;

#[derive(Default)]
struct Conversion {
    is_left_aligned: bool,
    pads_with_zeros: bool,
    is_alternate: bool,
    /// What goes before a number that is not negative.
    plus: Option<u8>,
    width: usize,
    precision: Option<usize>,
}

pub fn write(output: &mut Vec<u8>, template: &[u8], values: &[Value], fraction_format: &[u8]) -> Result<(), Failure> {
    let invalid =
        |problem: &str| fatal(format_args!("{problem} in the format {:?}", String::from_utf8_lossy(template)));
    let missing = || invalid("more conversions than arguments");
    let (mut rest, mut unused) = (template, values.iter());
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        output.extend_from_slice(&rest[..percent]);
        let start = &rest[percent..];
        rest = &start[1..];
        let position = take_position(&mut rest);
        let conversion = Conversion::read(&mut rest, &mut unused).ok_or_else(missing)?;
        let size = take_one_of(&mut rest, b"hlL");
        let letter = rest.split_off_first().copied().unwrap_or(0);
        let is_plain_integer = b"diouxX".contains(&letter);
        let is_in_mawk =
            is_plain_integer || (size.is_none() && b"cseEfgG".contains(&letter)) || start.starts_with(b"%%");
        if !is_in_mawk && !dialect::is_gawk() {
            return Err(invalid("an unknown conversion"));
        }
        if conversion.width.max(conversion.precision.filter(|_| letter != b's').unwrap_or(0)) > MAX_WIDTH {
            return Err(Failure::unavailable(format_args!("a field wider than {MAX_WIDTH}")));
        }
        let mut argument = || position.map_or_else(|| unused.next(), |at| values.get(at)).ok_or_else(missing);
        match letter {
            b'%' => output.push(b'%'),
            b's' => {
                let text = argument()?.bytes(fraction_format);
                conversion.text(output, first_characters(&text, conversion.precision.unwrap_or(usize::MAX)));
            }
            b'c' => conversion.text(output, &character(argument()?)),
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => conversion.float(output, letter, argument()?.number()),
            b'a' | b'A' => return Err(Failure::unavailable("printf's %a")),
            _ if is_plain_integer => conversion.integer(output, letter, argument()?.number()),
            _ => output.extend_from_slice(&start[..start.len() - rest.len()]),
        }
    }
    output.extend_from_slice(rest);
    Ok(())
}

fn take_one_of(rest: &mut &[u8], bytes: &[u8]) -> Option<u8> {
    rest.first().filter(|byte| bytes.contains(byte))?;
    rest.split_off_first().copied()
}

fn take_digits(rest: &mut &[u8]) -> usize {
    let digits = std::iter::from_fn(|| take_one_of(rest, b"0123456789"));
    digits.fold(0, |sum: usize, digit| sum.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
}

/// Reads gawk's `2$`, which chooses an argument.
fn take_position(rest: &mut &[u8]) -> Option<usize> {
    let mut after = *rest;
    let position = take_digits(&mut after).checked_sub(1).filter(|_| dialect::is_gawk())?;
    *rest = after.strip_prefix(b"$")?;
    Some(position)
}

/// What `%c` prints.
fn character(value: &Value) -> Vec<u8> {
    match value.numeric().map(|code| code as i32) {
        Some(code) => match char::from_u32(code as u32).filter(|_| dialect::is_utf8()) {
            Some(character) => character.to_string().into_bytes(),
            None => vec![code as u8],
        },
        None => match first_characters(&value.bytes(number::DEFAULT_FORMAT), 1) {
            [] => vec![0],
            first => first.to_vec(),
        },
    }
}

impl Conversion {
    /// Reads the flags, the width and the precision. Returns `None` if a `*` has no argument.
    fn read(rest: &mut &[u8], values: &mut std::slice::Iter<Value>) -> Option<Self> {
        let mut conversion = Self::default();
        while let Some(flag) = take_one_of(rest, b"-0#+ '") {
            match flag {
                b'-' => conversion.is_left_aligned = true,
                b'0' => conversion.pads_with_zeros = true,
                b'#' => conversion.is_alternate = true,
                b'+' | b' ' => conversion.plus = conversion.plus.max(Some(flag)),
                // The C locale does not group digits.
                _ => {}
            }
        }
        let mut count = |rest: &mut &[u8]| match take_one_of(rest, b"*") {
            Some(_) => Some(values.next()?.number().trunc()),
            None => Some(take_digits(rest) as f64),
        };
        let width = count(rest)?;
        conversion.is_left_aligned |= width < 0.0;
        conversion.width = width.abs() as usize;
        if take_one_of(rest, b".").is_some() {
            conversion.precision = Some(count(rest)?).filter(|&it| it >= 0.0).map(|it| it as usize);
        }
        Some(conversion)
    }

    fn text(&self, output: &mut Vec<u8>, text: &[u8]) {
        let start = output.len();
        output.extend_from_slice(text);
        if self.width > 0 {
            self.pad(output, start, count_characters(text), None);
        }
    }

    /// Widens what was written from `start` on. Zeros, if they are allowed, go at `digits_start`.
    fn pad(&self, output: &mut Vec<u8>, start: usize, length: usize, digits_start: Option<usize>) {
        let (at, filler) = match digits_start {
            _ if self.is_left_aligned => (output.len(), b' '),
            Some(digits_start) if self.pads_with_zeros => (digits_start, b'0'),
            _ => (start, b' '),
        };
        insert(output, at, filler, self.width.saturating_sub(length));
    }

    fn integer(&self, output: &mut Vec<u8>, letter: u8, number: f64) {
        let is_signed = matches!(letter, b'd' | b'i');
        let number = number.trunc();
        if !number.is_finite() || (!is_signed && !(i64::MIN as f64..=u64::MAX as f64).contains(&number)) {
            return self.float(output, b'g', number);
        }
        let start = output.len();
        if is_signed {
            output.extend(if number < 0.0 { Some(b'-') } else { self.plus });
        } else if self.is_alternate && number != 0.0 && matches!(letter, b'x' | b'X') {
            output.extend([b'0', letter]);
        }
        let digits_start = output.len();
        let bits = if number < 0.0 { number as i64 as u64 } else { number as u64 };
        _ = match letter {
            _ if number == 0.0 && self.precision == Some(0) => Ok(()),
            b'o' => write!(output, "{bits:o}"),
            b'x' => write!(output, "{bits:x}"),
            b'X' => write!(output, "{bits:X}"),
            b'u' => write!(output, "{bits}"),
            _ if number.abs() < 1e18 => write!(output, "{}", number.abs() as u64),
            _ => write!(output, "{:.0}", number.abs()),
        };
        let needs_zero = letter == b'o' && self.is_alternate && output.get(digits_start) != Some(&b'0');
        let zeros = self.precision.unwrap_or(0).saturating_sub(output.len() - digits_start);
        insert(output, digits_start, b'0', zeros.max(needs_zero.into()));
        self.pad(output, start, output.len() - start, self.precision.is_none().then_some(digits_start));
    }

    fn float(&self, output: &mut Vec<u8>, letter: u8, number: f64) {
        let start = output.len();
        let plus = if dialect::is_gawk() && !number.is_finite() { Some(b'+') } else { self.plus };
        output.extend(if number.is_sign_negative() { Some(b'-') } else { plus });
        let digits_start = output.len();
        if number.is_finite() {
            self.digits(output, letter.to_ascii_lowercase(), number.abs());
        } else {
            output.extend_from_slice(if number.is_nan() { b"nan" } else { b"inf" });
        }
        if letter.is_ascii_uppercase() {
            output[start..].make_ascii_uppercase();
        }
        self.pad(output, start, output.len() - start, number.is_finite().then_some(digits_start));
    }

    fn digits(&self, output: &mut Vec<u8>, letter: u8, number: f64) {
        let start = output.len();
        let precision = self.precision.unwrap_or(6);
        let decimals = if letter == b'g' { precision.saturating_sub(1) } else { precision };
        let computed = decimals.min(MOST_DIGITS);
        let mut exponent = None;
        if letter == b'f' {
            _ = write!(output, "{number:.computed$}");
        } else {
            _ = write!(output, "{number:.computed$e}");
            let mark = output.iter().rposition(|&byte| byte == b'e').expect("the notation has an exponent");
            exponent = Some(number::leading(&output[mark + 1..]) as isize);
            output.truncate(mark);
        }
        if decimals == 0 {
            output.push(b'.');
        }
        insert(output, output.len(), b'0', decimals - computed);
        if let Some(power) = exponent.take_if(|power| letter == b'g' && (-4..=decimals as isize).contains(power)) {
            // The digits are already rounded to the precision, so only the point moves.
            output.remove(start + 1);
            insert(output, start, b'0', power.min(0).unsigned_abs());
            output.insert(start + 1 + power.max(0) as usize, b'.');
        }
        if !self.is_alternate {
            while letter == b'g' && output.pop_if(|last| *last == b'0').is_some() {}
            output.pop_if(|last| *last == b'.');
        }
        if let Some(power) = exponent {
            _ = write!(output, "e{power:+03}");
        }
    }
}

fn insert(output: &mut Vec<u8>, at: usize, filler: u8, count: usize) {
    if count > 0 {
        output.splice(at..at, std::iter::repeat_n(filler, count));
    }
}
