//! `printf`

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::Arguments;
use super::decimal::Decimal;
use crate::escapes::{self, Dialect};
use crate::shell::{Outcome, Shell};
use crate::{Bytes, characters, quoting, shown, unavailable};

/// The widest field. A 32-bit memory could not hold one much wider.
const MAX_WIDTH: usize = 1 << 30;

pub fn printf(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "v:")?;
    let Some((format, values)) = arguments.operands.split_first() else {
        return shell.fail(2, "printf: usage: printf [-v var] format [arguments]");
    };
    let mut printer = Printer { shell, values, output: Bytes::new(), status: 0 };
    // The format is used again for as long as it takes values and some are left.
    while printer.print(format).is_some() && !printer.values.is_empty() && printer.values.len() < values.len() {}
    let Printer { mut output, status, .. } = printer;
    match arguments.value(b'v') {
        Some(name) => {
            output.truncate(output.iter().position(|byte| *byte == 0).unwrap_or(output.len()));
            shell.assign_to(name, output, false)?;
        }
        None => _ = shell.print(output)?,
    }
    Ok(status)
}

/// What stands between `%` and the letter.
struct Layout {
    flags: Bytes,
    width: usize,
    precision: Option<usize>,
}

impl Layout {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        [("-", is_negative), ("+", self.has(b'+')), (" ", self.has(b' '))].iter().find(|it| it.1).map_or("", |it| it.0)
    }
}

struct Printer<'a> {
    shell: &'a Shell,
    values: &'a [Bytes],
    output: Bytes,
    status: u8,
}

impl<'a> Printer<'a> {
    /// Prints the format once. There is no result if the output must stop.
    fn print(&mut self, mut format: &[u8]) -> Option<()> {
        while let Some(&byte) = format.split_off_first() {
            match (byte, format) {
                (b'\\', _) => format = escapes::decode_one(format, Dialect::Format, &mut self.output),
                (b'%', [b'%', ..]) => self.output.extend(format.split_off_first()),
                (b'%', _) => self.convert(&mut format)?,
                _ => self.output.push(byte),
            }
        }
        Some(())
    }

    fn complain(&mut self, message: impl std::fmt::Display) {
        self.shell.warn(format_args!("printf: {message}"));
        self.status = 1;
    }

    fn next(&mut self) -> &'a [u8] {
        self.values.split_off_first().map_or(&[], Vec::as_slice)
    }

    /// Reads a width or a precision, which `*` takes from the values.
    fn size(&mut self, format: &mut &[u8]) -> i128 {
        if let Some(rest) = format.strip_prefix(b"*") {
            *format = rest;
            return self.integer().clamp(-i128::from(i32::MAX), i32::MAX.into());
        }
        let digits = take_while(format, u8::is_ascii_digit);
        digits.iter().fold(0, |size, digit| (size * 10 + i128::from(digit - b'0')).min(i32::MAX.into()))
    }

    fn convert(&mut self, format: &mut &[u8]) -> Option<()> {
        let mut flags = take_while(format, |byte| b"-+ #0'".contains(byte)).to_vec();
        let width = self.size(format);
        flags.extend((width < 0).then_some(b'-'));
        let has_precision = format.starts_with(b".") && format.split_off_first().is_some();
        let precision = has_precision.then(|| self.size(format).try_into().ok()).flatten();
        let layout = Layout { flags, width: width.unsigned_abs() as usize, precision };
        take_while(format, |byte| b"hjlLtz".contains(byte));
        let letter = format.split_off_first().copied();
        let is_text = matches!(letter, Some(b's' | b'q' | b'c' | b'b'));
        if layout.width.max(precision.filter(|_| !is_text).unwrap_or(0)) > MAX_WIDTH {
            self.complain(unavailable(format_args!("a field wider than {MAX_WIDTH}")));
            return None;
        }
        let value = if is_text { self.next() } else { &[] };
        match letter {
            Some(letter @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X')) => self.print_integer(letter, &layout),
            Some(letter @ (b'f' | b'F' | b'e' | b'E' | b'g' | b'G')) => self.print_decimal(letter, &layout),
            Some(b'(') => self.print_time(format, &layout)?,
            Some(b's') => self.print_text(value, &layout),
            Some(b'q') => self.print_text(&quoting::with_backslashes(value), &layout),
            Some(b'c') => self.print_text(value.get(..1).unwrap_or(b"\0"), &Layout { precision: None, ..layout }),
            Some(b'b') => {
                let (text, stops) = escapes::decode(value, Dialect::Argument);
                self.print_text(&text, &layout);
                (!stops).then_some(())?;
            }
            letter => {
                self.complain(unavailable(format_args!("the format %{}", shown(letter.as_slice()))));
                return None;
            }
        }
        Some(())
    }

    fn print_text(&mut self, text: &[u8], layout: &Layout) {
        self.pad("", &text[..text.len().min(layout.precision.unwrap_or(usize::MAX))], layout, false);
    }

    fn pad(&mut self, prefix: &str, text: &[u8], layout: &Layout, allows_zeros: bool) {
        let filler = |byte: u8| vec![byte; layout.width.saturating_sub(prefix.len() + text.len())];
        self.output.extend(match (layout.has(b'-'), layout.has(b'0') && allows_zeros) {
            (true, _) => [prefix.as_bytes(), text, &filler(b' ')].concat(),
            (_, true) => [prefix.as_bytes(), &filler(b'0'), text].concat(),
            _ => [&filler(b' '), prefix.as_bytes(), text].concat(),
        });
    }

    /// Reads the next value as C's `strtoimax` does. After a quote it is the code of a character.
    fn integer(&mut self) -> i128 {
        let value = self.next();
        if let [b'\'' | b'"', rest @ ..] = value {
            let code = if rest.is_empty() { 0 } else { characters::first(rest, self.shell.state.is_utf8()).0 };
            return char::from_u32(code).map_or_else(|| rest[0].into(), |_| code.into());
        }
        let (is_negative, text) = without_sign(value);
        let (radix, mut rest) = match text {
            [b'0', b'x' | b'X', rest @ ..] => (16, rest),
            [b'0', ..] => (8, text),
            _ => (10, text),
        };
        let digits = take_while(&mut rest, |byte| char::from(*byte).is_digit(radix));
        if !rest.is_empty() || (digits.is_empty() && !value.is_empty()) {
            self.complain(format_args!("{}: invalid number", shown(value)));
        }
        let size = if digits.is_empty() { 0 } else { i128::from_str_radix(&shown(digits), radix).unwrap_or(i128::MAX) };
        if is_negative { -size } else { size }
    }

    fn print_integer(&mut self, letter: u8, layout: &Layout) {
        let (given, is_signed) = (self.integer(), matches!(letter, b'd' | b'i'));
        let value = match is_signed {
            true => given.clamp(i64::MIN.into(), i64::MAX.into()),
            false if given.unsigned_abs() > u64::MAX.into() => u64::MAX.into(),
            false => (given as u64).into(),
        };
        if value != given && (is_signed || given > 0) {
            self.shell.warn(format_args!("printf: warning: {given}: Numerical result out of range"));
        }
        let mut digits = match (letter, value.unsigned_abs()) {
            (_, 0) if layout.precision == Some(0) => String::new(),
            (b'o', size) => format!("{size:o}"),
            (b'x', size) => format!("{size:x}"),
            (b'X', size) => format!("{size:X}"),
            (_, size) => size.to_string(),
        };
        digits.insert_str(0, &"0".repeat(layout.precision.unwrap_or(0).saturating_sub(digits.len())));
        let prefix = match (letter, layout.has(b'#')) {
            _ if is_signed => layout.sign(value < 0),
            (b'o', true) if !digits.starts_with('0') => "0",
            (b'x', true) if value != 0 => "0x",
            (b'X', true) if value != 0 => "0X",
            _ => "",
        };
        self.pad(prefix, digits.as_bytes(), layout, layout.precision.is_none());
    }

    fn print_decimal(&mut self, letter: u8, layout: &Layout) {
        let value = self.values.first().map_or(&[][..], Vec::as_slice);
        let (is_negative, text) = without_sign(value);
        let word = ["inf", "infinity", "nan"].into_iter().find(|word| word.as_bytes().eq_ignore_ascii_case(text));
        let number = if matches!(text, [b'\'' | b'"', ..] | [b'0', b'x' | b'X', ..]) {
            Decimal::of(self.integer().unsigned_abs())
        } else {
            let (number, length) = Decimal::parse(text).unwrap_or((Decimal::of(0u8), 0));
            if !self.next().is_empty() && word.is_none() && (length == 0 || length < text.len()) {
                self.complain(format_args!("{}: invalid number", shown(value)));
            }
            number
        };
        let (precision, is_alternate) = (layout.precision.unwrap_or(6), layout.has(b'#'));
        let digits = match (word, letter.to_ascii_lowercase()) {
            (Some(word), _) => word[..3].to_owned(),
            (_, b'f') => number.fixed(precision, is_alternate),
            (_, b'e') => number.scientific(precision, is_alternate),
            _ => number.general(precision, is_alternate),
        };
        let digits = if letter.is_ascii_uppercase() { digits.to_uppercase() } else { digits };
        self.pad(layout.sign(is_negative), digits.as_bytes(), layout, word.is_none());
    }

    /// `%(format)T`, whose value is a time in seconds. Without one, or with -1, it is now.
    fn print_time(&mut self, format: &mut &[u8], layout: &Layout) -> Option<()> {
        let pattern = take_while(format, |byte| *byte != b')');
        let seconds = if self.values.is_empty() { -1 } else { self.integer() };
        let name = shown(self.shell.state.variables.text("TZ").filter(|name| !name.is_empty()).unwrap_or(b"UTC"));
        let text = (|| {
            let time =
                if seconds == -1 { jiff::Timestamp::now() } else { jiff::Timestamp::from_second(seconds as i64)? };
            let zone = TimeZoneDatabase::bundled()
                .get(name.trim_start_matches(':'))
                .or_else(|error| TimeZone::posix(&name).or(Err(error)))?;
            let config = Config::new().custom(PosixCustom::new()).lenient(true);
            BrokenDownTime::from(&time.to_zoned(zone))
                .to_string_with_config(&config, if pattern.is_empty() { b"%X" } else { pattern })
        })();
        match (format.strip_prefix(b")T"), text) {
            (Some(rest), Ok(text)) => {
                self.print_text(text.as_bytes(), layout);
                *format = rest;
            }
            (_, text) => {
                self.complain(
                    text.map_or_else(|error| error.to_string(), |_| "invalid time format specification".to_owned()),
                );
                return None;
            }
        }
        Some(())
    }
}

fn take_while<'a>(text: &mut &'a [u8], holds: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| holds(byte)).count());
    *text = rest;
    taken
}

/// Whether a number is negative, and what follows its sign.
fn without_sign(text: &[u8]) -> (bool, &[u8]) {
    match text.trim_ascii_start() {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        rest => (false, rest),
    }
}
