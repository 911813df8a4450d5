//! Writes values as jq does.

use std::cell::RefCell;
use std::io::{self, BufWriter, Stdout, Write};

use crate::value::{FIRST_INEXACT, Text, Value, sorted};

thread_local! {
    /// Standard output. The reader of the inputs flushes it before it waits.
    pub static OUTPUT: RefCell<BufWriter<Stdout>> = RefCell::new(BufWriter::with_capacity(64 * 1024, io::stdout()));
}

pub fn flush() -> io::Result<()> {
    OUTPUT.with_borrow_mut(Write::flush)
}

const RESET: &str = "\x1b[0m";
const BRACKET_COLOUR: &str = "\x1b[1;39m";
const KEY_COLOUR: &str = "\x1b[34;1m";

/// The default is compact JSON.
#[derive(Default)]
pub struct Style {
    /// One level of indentation. If it is empty, everything is on one line.
    pub indent: String,
    pub sorts_keys: bool,
    pub is_ascii: bool,
    pub has_colour: bool,
}

impl Style {
    pub fn write(&self, output: &mut impl Write, value: &Value, depth: usize) -> io::Result<()> {
        self.paint(
            output,
            match value {
                Value::Null => "\x1b[1;30m",
                Value::String(_) => "\x1b[0;32m",
                Value::Array(_) | Value::Object(_) => BRACKET_COLOUR,
                _ => "\x1b[0;39m",
            },
        )?;
        match value {
            Value::Null => output.write_all(b"null"),
            Value::Bool(truth) => write!(output, "{truth}"),
            Value::Number(number) => write_number(output, *number),
            Value::LargeInteger(_, digits) => output.write_all(digits.as_bytes()),
            Value::String(text) => self.write_string(output, text),
            Value::Array(items) => self.write_members(output, b"[]", &mut items.iter().map(|item| (None, item)), depth),
            Value::Object(object) => {
                let entries = if self.sorts_keys { sorted(object) } else { object.iter().collect() };
                self.write_members(output, b"{}", &mut entries.into_iter().map(|(key, item)| (Some(key), item)), depth)
            }
        }?;
        self.paint(output, RESET)
    }

    fn write_members(
        &self,
        output: &mut impl Write,
        brackets: &[u8; 2],
        members: &mut dyn ExactSizeIterator<Item = (Option<&Text>, &Value)>,
        depth: usize,
    ) -> io::Result<()> {
        if members.len() == 0 {
            return output.write_all(brackets);
        }
        for (index, (key, value)) in members.enumerate() {
            output.write_all(if index == 0 { &brackets[..1] } else { b"," })?;
            self.break_line(output, depth + 1)?;
            if let Some(key) = key {
                self.paint(output, RESET)?;
                self.paint(output, KEY_COLOUR)?;
                self.write_string(output, key)?;
                self.paint(output, RESET)?;
                self.paint(output, BRACKET_COLOUR)?;
                output.write_all(if self.indent.is_empty() { b":" } else { b": " })?;
                self.paint(output, RESET)?;
            }
            self.write(output, value, depth + 1)?;
            self.paint(output, BRACKET_COLOUR)?;
        }
        self.break_line(output, depth)?;
        self.paint(output, BRACKET_COLOUR)?;
        output.write_all(&brackets[1..])
    }

    fn paint(&self, output: &mut impl Write, colour: &str) -> io::Result<()> {
        if self.has_colour { output.write_all(colour.as_bytes()) } else { Ok(()) }
    }

    fn break_line(&self, output: &mut impl Write, depth: usize) -> io::Result<()> {
        if self.indent.is_empty() {
            return Ok(());
        }
        output.write_all(b"\n")?;
        (0..depth).try_for_each(|_| output.write_all(self.indent.as_bytes()))
    }

    fn write_string(&self, output: &mut impl Write, mut rest: &str) -> io::Result<()> {
        let is_escaped = |byte: u8| matches!(byte, ..b' ' | b'"' | b'\\' | 0x7f) || (self.is_ascii && byte > 0x7f);
        output.write_all(b"\"")?;
        loop {
            let (plain, tail) = rest.split_at(rest.bytes().position(is_escaped).unwrap_or(rest.len()));
            output.write_all(plain.as_bytes())?;
            let Some(letter) = tail.chars().next() else { return output.write_all(b"\"") };
            match "\"\\\x08\x0c\n\r\t".find(letter) {
                Some(index) => output.write_all(&[b'\\', b"\"\\bfnrt"[index]])?,
                None => letter.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(output, "\\u{unit:04x}"))?,
            }
            rest = &tail[letter.len_utf8()..];
        }
    }
}

/// Writes the fewest digits that read back as this number. JSON has neither NaN nor infinity.
fn write_number(output: &mut impl Write, number: f64) -> io::Result<()> {
    if number.is_nan() {
        return output.write_all(b"null");
    }
    let number = number.clamp(f64::MIN, f64::MAX);
    if number == 0.0 || (1e-4..FIRST_INEXACT).contains(&number.abs()) {
        return write!(output, "{number}");
    }
    let scientific = format!("{number:e}");
    let (mantissa, exponent) = scientific.split_once('e').expect("the format has an exponent");
    let exponent: i32 = exponent.parse().expect("an exponent is an integer");
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    if (0..digits + 15).contains(&exponent) {
        write!(output, "{number}")
    } else {
        write!(output, "{mantissa}e{exponent:+03}")
    }
}
