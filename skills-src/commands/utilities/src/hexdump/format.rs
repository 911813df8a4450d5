//! hexdump's format strings, such as `16/1 "%02x " "\n"`.

use std::io::{self, Write};

use program::Failure;

use crate::Output;

pub struct Format(Vec<Unit>);

/// `count/size "text"`.
pub struct Unit {
    count: Option<usize>,
    pieces: Vec<Piece>,
}

enum Piece {
    Text(String),
    Conversion(Conversion),
}

struct Conversion {
    /// What follows the width and the precision, such as `x` or `_p`.
    name: &'static str,
    /// How many bytes of the input it takes.
    size: usize,
    width: usize,
    /// The fewest digits of a number.
    digits: usize,
    is_left_aligned: bool,
}

const CONVERSIONS: [&str; 15] =
    ["_ad", "_ao", "_ax", "_Ad", "_Ao", "_Ax", "_c", "_p", "c", "d", "i", "o", "u", "x", "X"];

fn take_number(text: &mut &str) -> Option<usize> {
    let digits;
    (digits, *text) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    digits.parse().ok()
}

impl Format {
    pub fn parse(source: &str) -> Result<Self, Failure> {
        let bad = || Failure::new(1, format!("the format {{{source}}} is bad, or not available in the sandbox"));
        let (mut units, mut rest) = (Vec::new(), source.trim());
        while !rest.is_empty() {
            let (count, mut size) = (take_number(&mut rest), None);
            if let Some(after) = rest.trim_start().strip_prefix('/') {
                rest = after.trim_start();
                size = take_number(&mut rest);
            }
            let (text, after) =
                rest.trim_start().strip_prefix('"').and_then(|text| text.split_once('"')).ok_or_else(bad)?;
            units.push(Unit { count, pieces: parse_pieces(text, size).ok_or_else(bad)? });
            rest = after.trim_start();
        }
        Ok(Self(units))
    }

    /// How many bytes of the input it takes.
    pub fn size(&self) -> usize {
        self.0.iter().map(|unit| unit.count.unwrap_or(1) * unit.size()).sum()
    }

    /// Repeats a last unit that has no count of its own, so that the format covers the whole block.
    pub fn stretch(&mut self, block_size: usize) {
        let missing = block_size - self.size();
        if let Some(last) = self.0.last_mut().filter(|last| last.count.is_none()) {
            last.count = Some(1 + missing.checked_div(last.size()).unwrap_or(0));
        }
    }

    /// The unit with `%_A`, which is printed only after all the input.
    pub fn closing_unit(&self) -> Option<&Unit> {
        self.0.iter().find(|unit| unit.is_closing())
    }

    pub fn write(&self, block: &[u8], address: u64, output: &mut Output) -> io::Result<()> {
        let (mut place, mut line) = (0, Vec::new());
        for unit in self.0.iter().take_while(|unit| !unit.is_closing()) {
            let count = unit.count.unwrap_or(1);
            (0..count).try_for_each(|_| unit.write_once(block, &mut place, address, &mut line))?;
            // A repeated unit loses the white space that ends its last round.
            if count > 1 && matches!(unit.pieces.last(), Some(Piece::Text(text)) if text.ends_with([' ', '\t', '\n'])) {
                line.pop();
            }
        }
        output.write_all(&line)
    }
}

fn parse_pieces(text: &str, size: Option<usize>) -> Option<Vec<Piece>> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let Some(mut after) = rest.strip_prefix('%') else {
            let plain;
            (plain, rest) = rest.split_at(rest.find('%').unwrap_or(rest.len()));
            pieces.push(Piece::Text(unescape(plain)));
            continue;
        };
        let is_left_aligned = after.starts_with('-');
        after = after.trim_start_matches('-');
        let (pads_with_zeros, width) = (after.starts_with('0'), take_number(&mut after).unwrap_or(0));
        let mut digits = if pads_with_zeros && !is_left_aligned { width } else { 0 };
        if let Some(precision) = after.strip_prefix('.') {
            after = precision;
            digits = take_number(&mut after)?;
        }
        let name = CONVERSIONS.into_iter().find(|name| after.starts_with(name))?;
        let size = match (name, size) {
            _ if name.len() == 3 => 0,
            ("c" | "_c" | "_p", None | Some(1)) => 1,
            ("c" | "_c" | "_p", _) => return None,
            _ => size.map_or(Some(4), |size| [1, 2, 4, 8].contains(&size).then_some(size))?,
        };
        pieces.push(Piece::Conversion(Conversion { name, size, width, digits, is_left_aligned }));
        rest = &after[name.len()..];
    }
    Some(pieces)
}

fn unescape(text: &str) -> String {
    let (mut plain, mut letters) = (String::new(), text.chars());
    while let Some(letter) = letters.next() {
        let escaped = (letter == '\\').then(|| letters.next()).flatten();
        let control = escaped.and_then(|name| "abtnvfr".find(name)).map(|index| char::from(7 + index as u8));
        plain.push(control.or(escaped).unwrap_or(letter));
    }
    plain
}

impl Unit {
    fn conversions(&self) -> impl Iterator<Item = &Conversion> {
        self.pieces
            .iter()
            .filter_map(|piece| if let Piece::Conversion(conversion) = piece { Some(conversion) } else { None })
    }

    fn size(&self) -> usize {
        self.conversions().map(|conversion| conversion.size).sum()
    }

    fn is_closing(&self) -> bool {
        self.conversions().any(|conversion| conversion.name.starts_with("_A"))
    }

    pub fn write_once(&self, block: &[u8], place: &mut usize, address: u64, output: &mut impl Write) -> io::Result<()> {
        for piece in &self.pieces {
            let conversion = match piece {
                Piece::Text(text) => {
                    output.write_all(text.as_bytes())?;
                    continue;
                }
                Piece::Conversion(conversion) => conversion,
            };
            // Past the end of the input, a conversion leaves its place blank.
            let is_blank = *place >= block.len() && !self.is_closing();
            let text = if is_blank { Vec::new() } else { conversion.render(&block[*place..], address + *place as u64) };
            let padding = b" ".repeat(conversion.width.saturating_sub(text.len()));
            output.write_all(&if conversion.is_left_aligned { [text, padding] } else { [padding, text] }.concat())?;
            *place += conversion.size;
        }
        Ok(())
    }
}

impl Conversion {
    fn render(&self, input: &[u8], address: u64) -> Vec<u8> {
        let value = input.iter().take(self.size).rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        let (number, digits) = (if self.size == 0 { address } else { value }, self.digits);
        match (self.name, value as u8) {
            ("c", byte) | ("_c" | "_p", byte @ b' '..=b'~') => return vec![byte],
            ("_p", _) => ".".to_owned(),
            ("_c", 0) => r"\0".to_owned(),
            ("_c", byte @ 7..=13) => format!("\\{}", char::from(b"abtnvfr"[usize::from(byte - 7)])),
            ("_c", byte) => format!("{byte:03o}"),
            ("d" | "i", _) => {
                let unused_bits = 64 - 8 * self.size;
                format!("{:0digits$}", (value << unused_bits) as i64 >> unused_bits)
            }
            ("o" | "_ao" | "_Ao", _) => format!("{number:0digits$o}"),
            ("x" | "_ax" | "_Ax", _) => format!("{number:0digits$x}"),
            ("X", _) => format!("{number:0digits$X}"),
            _ => format!("{number:0digits$}"),
        }
        .into_bytes()
    }
}
