//! The parts of a `printf` format that `stat` and `find` have in common.

use program::Failure;

/// The widest field. It keeps a mistyped width from using up the call's memory.
const MAX_WIDTH: usize = 1 << 20;

/// The flags, width and precision between a `%` and its letter.
#[derive(Clone, Default)]
pub struct Field {
    flags: Vec<u8>,
    width: usize,
    pub precision: Option<usize>,
    /// Whether the precision is a point with no digits after it.
    pub has_bare_point: bool,
}

impl Field {
    /// Reads a field from the start of `format`, and leaves the rest there.
    pub fn parse(format: &mut &[u8]) -> Result<Self, Failure> {
        let flags = take(format, usize::MAX, |byte| b"-+ #0'".contains(byte)).to_vec();
        let width = number(take(format, usize::MAX, u8::is_ascii_digit), 10);
        let has_precision = !take(format, 1, |&byte| byte == b'.').is_empty();
        let has_bare_point = has_precision && !format.first().is_some_and(u8::is_ascii_digit);
        let precision = has_precision.then(|| number(take(format, usize::MAX, u8::is_ascii_digit), 10));
        if width.max(precision.unwrap_or(0)) > MAX_WIDTH {
            return Err(Failure::unavailable(format_args!("a field wider than {MAX_WIDTH}")));
        }
        Ok(Self { flags, width, precision, has_bare_point })
    }

    /// Appends a text, cut to the precision and padded to the width.
    pub fn text(&self, text: &str, output: &mut Vec<u8>) {
        self.pad(&text.as_bytes()[..text.len().min(self.precision.unwrap_or(usize::MAX))], output);
    }

    /// Appends a number's digits. The flag `#` puts `prefix` before them.
    pub fn number(&self, digits: &str, prefix: &str, output: &mut Vec<u8>) {
        let prefix = if self.flags.contains(&b'#') && digits != "0" { prefix } else { "" };
        let is_filled = self.flags.contains(&b'0') && !self.flags.contains(&b'-');
        let least = self.precision.unwrap_or(if is_filled { self.width.saturating_sub(prefix.len()) } else { 0 });
        self.pad([prefix, &"0".repeat(least.saturating_sub(digits.len())), digits].concat().as_bytes(), output);
    }

    /// Appends bytes, padded to the width.
    pub fn pad(&self, bytes: &[u8], output: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(bytes.len());
        let before = if self.flags.contains(&b'-') { 0 } else { padding };
        output.resize(output.len() + before, b' ');
        output.extend(bytes);
        output.resize(output.len() + padding - before, b' ');
    }
}

/// Reads what follows a backslash from the start of `format`: a letter such as `n`, or up to three octal digits.
pub fn unescape(format: &mut &[u8]) -> Option<u8> {
    let digits = take(format, 3, |byte| (b'0'..=b'7').contains(byte));
    if !digits.is_empty() {
        return Some(number(digits, 8) as u8);
    }
    let place = b"abtnvfr\\".iter().position(|letter| Some(letter) == format.first())?;
    *format = &format[1..];
    Some(b"\x07\x08\t\n\x0b\x0c\r\\"[place])
}

/// Reads an `x` and one or two hexadecimal digits from the start of `format`.
pub fn unescape_hex(format: &mut &[u8]) -> Option<u8> {
    *format = format.strip_prefix(b"x").filter(|rest| rest.first().is_some_and(u8::is_ascii_hexdigit))?;
    Some(number(take(format, 2, u8::is_ascii_hexdigit), 16) as u8)
}

fn take<'a>(format: &mut &'a [u8], most: usize, is_wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (taken, rest) = format.split_at(format.iter().take(most).take_while(|byte| is_wanted(byte)).count());
    *format = rest;
    taken
}

fn number(digits: &[u8], radix: u32) -> usize {
    let digits = digits.iter().filter_map(|&digit| char::from(digit).to_digit(radix));
    digits.fold(0, |sum, digit| sum.saturating_mul(radix as usize).saturating_add(digit as usize))
}
