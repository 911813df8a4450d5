//! The `+FORMAT` of `date`: `strftime` with GNU's flags and widths, over bytes.

use std::io::{self, Read, Write};

use super::clock::{Local, SECOND};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// What stands between a `%` and its letter.
#[derive(Clone, Copy, Default)]
struct Style {
    /// The last of the flags `_`, `-`, `0` and `+`.
    padding: Option<u8>,
    upper_case: bool,
    other_case: bool,
    width: Option<usize>,
    colons: usize,
}

pub fn write(output: &mut dyn Write, mut format: &[u8], local: &Local) -> io::Result<()> {
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        output.write_all(&format[..start])?;
        let (style, rest) = Style::parse(&format[start + 1..]);
        let after = rest.get(1..).unwrap_or_default();
        if !directive(output, rest.first().copied().unwrap_or_default(), style, local)? {
            style.text(output, &format[start..format.len() - after.len()])?;
        }
        format = after;
    }
    output.write_all(format)
}

/// Writes one directive, and says whether its letter is known.
fn directive(output: &mut dyn Write, letter: u8, mut style: Style, local: &Local) -> io::Result<bool> {
    let civil = local.civil;
    let (from_sunday, from_monday) = (civil.weekday().to_sunday_zero_offset(), civil.weekday().to_monday_zero_offset());
    let (weekday, month) = (WEEKDAYS[from_sunday as usize], MONTHS[civil.month() as usize - 1]);
    let week = |into_week: i8| (civil.day_of_year() + 6 - i16::from(into_week)) / 7;
    let iso_year = i128::from(civil.iso_week_date().year()) + local.added_years;
    if matches!(letter, b'e' | b'k' | b'l') {
        style.padding.get_or_insert(b'_');
    }
    style.upper_case |= style.other_case && b"aAbBh".contains(&letter);
    if letter == b'P' || style.other_case && b"pZ".contains(&letter) {
        style.upper_case = false;
    }
    let meridian = if civil.hour() < 12 { "AM" } else { "PM" };
    match letter {
        b'z' if style.colons <= 3 => style.offset(output, local.offset.seconds()),
        _ if style.colons > 0 => return Ok(false),
        b'%' => style.text(output, b"%"),
        b'n' => style.text(output, b"\n"),
        b't' => style.text(output, b"\t"),
        b'a' => style.text(output, &weekday.as_bytes()[..3]),
        b'A' => style.text(output, weekday.as_bytes()),
        b'b' | b'h' => style.text(output, &month.as_bytes()[..3]),
        b'B' => style.text(output, month.as_bytes()),
        b'p' if !style.other_case => style.text(output, meridian.as_bytes()),
        b'p' | b'P' => style.text(output, meridian.to_ascii_lowercase().as_bytes()),
        b'Z' if style.other_case => style.text(output, local.abbreviation.to_ascii_lowercase().as_bytes()),
        b'Z' => style.text(output, local.abbreviation.as_bytes()),
        b'c' => style.compound(output, "%a %b %e %T %-Y", local),
        b'D' if style.padding == Some(b'-') => style.compound(output, "%m/%d/%-y", local),
        b'D' | b'x' => style.compound(output, "%m/%d/%y", local),
        b'r' => style.compound(output, "%I:%M:%S %p", local),
        b'R' => style.compound(output, "%H:%M", local),
        b'T' | b'X' => style.compound(output, "%H:%M:%S", local),
        b'F' => {
            // The flags and the width are those of the year.
            let width = style.width.map(|width| width.saturating_sub(6));
            let padding = style.padding.or(width.is_none().then_some(b'+'));
            let width = if style.padding.is_some() { width.or(Some(0)) } else { width };
            Style { padding, width, ..style }
                .year(output, local.year(), 4)
                .and_then(|()| write(output, b"-%m-%d", local))
        }
        b'Y' => style.year(output, local.year(), 4),
        b'G' => style.year(output, iso_year, 4),
        b'C' => style.year(output, local.year() / 100, 2),
        b'y' => style.year(output, local.year().abs() % 100, 2),
        b'g' => style.year(output, iso_year.abs() % 100, 2),
        b'd' | b'e' => style.number(output, civil.day(), 2),
        b'H' | b'k' => style.number(output, civil.hour(), 2),
        b'I' | b'l' => style.number(output, (civil.hour() + 11) % 12 + 1, 2),
        b'j' => style.number(output, civil.day_of_year(), 3),
        b'm' => style.number(output, civil.month(), 2),
        b'M' => style.number(output, civil.minute(), 2),
        b'q' => style.number(output, (civil.month() + 2) / 3, 1),
        b's' => style.number(output, local.moment.div_euclid(SECOND), 1),
        b'S' => style.number(output, civil.second(), 2),
        b'u' => style.number(output, from_monday + 1, 1),
        b'w' => style.number(output, from_sunday, 1),
        b'U' => style.number(output, week(from_sunday), 2),
        b'W' => style.number(output, week(from_monday), 2),
        b'V' => style.number(output, civil.iso_week_date().week(), 2),
        b'N' => style.fraction(output, civil.subsec_nanosecond()),
        _ => return Ok(false),
    }?;
    Ok(true)
}

impl Style {
    fn parse(mut text: &[u8]) -> (Self, &[u8]) {
        let mut take = |wanted: &[u8], most: usize| {
            let length = text.iter().take(most).take_while(|byte| wanted.contains(byte)).count();
            text.split_off(..length).unwrap_or_default()
        };
        let flags = take(b"_-0+^#", usize::MAX);
        let width = str::from_utf8(take(b"0123456789", usize::MAX)).ok().and_then(|digits| digits.parse().ok());
        // These ask for a locale's other forms, and the C locale has none.
        take(b"EO", 1);
        let colons = take(b":", usize::MAX).len();
        let padding = flags.iter().rev().copied().find(|flag| !b"^#".contains(flag));
        (Self { padding, upper_case: flags.contains(&b'^'), other_case: flags.contains(&b'#'), width, colons }, text)
    }

    fn pad(self, output: &mut dyn Write, count: usize) -> io::Result<()> {
        let filler = if matches!(self.padding, Some(b'0' | b'+')) { b'0' } else { b' ' };
        if count == 0 || self.padding == Some(b'-') {
            return Ok(());
        }
        io::copy(&mut io::repeat(filler).take(count as u64), output).map(drop)
    }

    fn text(self, output: &mut dyn Write, text: &[u8]) -> io::Result<()> {
        self.pad(output, self.width.unwrap_or(0).saturating_sub(text.len()))?;
        if self.upper_case { output.write_all(&text.to_ascii_uppercase()) } else { output.write_all(text) }
    }

    fn compound(self, output: &mut dyn Write, format: &str, local: &Local) -> io::Result<()> {
        let mut text = Vec::new();
        write(&mut text, format.as_bytes(), local)?;
        self.text(output, &text)
    }

    /// Zeros go after the sign, and spaces before it.
    fn signed(mut self, output: &mut dyn Write, sign: &str, digits: &str, usual_width: usize) -> io::Result<()> {
        let missing = self.width.unwrap_or(usual_width).saturating_sub(sign.len() + digits.len());
        let (before, after) = if *self.padding.get_or_insert(b'0') == b'_' { ("", sign) } else { (sign, "") };
        output.write_all(before.as_bytes())?;
        self.pad(output, missing)?;
        write!(output, "{after}{digits}")
    }

    fn number(self, output: &mut dyn Write, value: impl Into<i128>, usual_width: usize) -> io::Result<()> {
        let value = value.into();
        self.signed(output, if value < 0 { "-" } else { "" }, &value.abs().to_string(), usual_width)
    }

    /// Under the flag `+`, a year that is wider than usual has a sign.
    fn year(self, output: &mut dyn Write, value: i128, usual_width: usize) -> io::Result<()> {
        let digits = value.to_string();
        if self.padding == Some(b'+') && value >= 0 && digits.len().max(self.width.unwrap_or(0)) > usual_width {
            return self.signed(output, "+", &digits, usual_width);
        }
        self.number(output, value, usual_width)
    }

    fn offset(self, output: &mut dyn Write, offset: i32) -> io::Result<()> {
        let (hours, minutes, seconds) = (offset.abs() / 3600, offset.abs() / 60 % 60, offset.abs() % 60);
        let (digits, usual_width) = match (self.colons, minutes, seconds) {
            (0, ..) => ((hours * 100 + minutes).to_string(), 5),
            (3, 0, 0) => (hours.to_string(), 3),
            (1, ..) | (3, _, 0) => (format!("{hours}:{minutes:02}"), 6),
            _ => (format!("{hours}:{minutes:02}:{seconds:02}"), 9),
        };
        self.signed(output, if offset < 0 { "-" } else { "+" }, &digits, usual_width)
    }

    /// The width is the number of digits, and the padding stands for the zeros at their end.
    fn fraction(mut self, output: &mut dyn Write, nanoseconds: i32) -> io::Result<()> {
        let (all, width) = (format!("{nanoseconds:09}"), self.width.unwrap_or(9));
        if self.padding.is_none() || self.padding == Some(b'-') && self.width.is_none() {
            self.padding = Some(b'0');
        }
        let length = all[..width.min(9)].trim_end_matches('0').len().max(1);
        output.write_all(&all.as_bytes()[..length])?;
        self.pad(output, width - length)
    }
}
