//! What `head` and `tail` share: the amount to print, and the header before each file.

use std::ffi::OsStr;
use std::io::{self, Write};

use program::{Failure, bytes};
use uucore::parser::parse_size::parse_size_u64_max;

use crate::streams::Output;

pub struct Amount {
    pub count: u64,
    pub in_lines: bool,
    pub sign: Option<char>,
}

impl Amount {
    pub const DEFAULT: Self = Self { count: 10, in_lines: true, sign: None };

    pub fn parse(text: &OsStr, in_lines: bool) -> Result<Self, Failure> {
        let text = text.to_string_lossy();
        let text = text.trim_start();
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        // The size parser would take a leading zero to mean octal.
        let zeros = digits.as_bytes().windows(2).take_while(|pair| pair[0] == b'0' && pair[1].is_ascii_digit()).count();
        let unit = if in_lines { "lines" } else { "bytes" };
        let count = parse_size_u64_max(&digits[zeros..]).ok().filter(|_| !digits.starts_with("0x"));
        let count = count.ok_or_else(|| Failure::new(1, format_args!("invalid number of {unit}: '{text}'")))?;
        Ok(Self { count, in_lines, sign: text.chars().next().filter(|first| matches!(first, '-' | '+')) })
    }

    /// How many lines end in a block, or how many bytes it has.
    pub fn measure(&self, block: &[u8], delimiter: u8) -> u64 {
        (if self.in_lines { memchr::memchr_iter(delimiter, block).count() } else { block.len() }) as u64
    }

    /// The length of the first `count` lines or bytes of a block, or of all of it if it has fewer.
    pub fn length_of_first(&self, count: u64, block: &[u8], delimiter: u8) -> usize {
        match count.min(block.len() as u64) as usize {
            count @ 1.. if self.in_lines => {
                memchr::memchr_iter(delimiter, block).nth(count - 1).map_or(block.len(), |end| end + 1)
            }
            count => count,
        }
    }
}

pub struct Headers {
    are_shown: bool,
    has_written: bool,
}

impl Headers {
    /// `chosen` is what `-q` or `-v` said.
    pub fn new(chosen: Option<bool>, file_count: usize) -> Self {
        Self { are_shown: chosen.unwrap_or(file_count > 1), has_written: false }
    }

    pub fn write(&mut self, name: &OsStr, output: &mut Output) -> io::Result<()> {
        if !self.are_shown {
            return Ok(());
        }
        let gap = if std::mem::replace(&mut self.has_written, true) { "\n" } else { "" };
        let shown = if name == "-" { b"standard input" } else { bytes(name) };
        output.write_all(&[gap.as_bytes(), b"==> ", shown, b" <==\n"].concat())
    }
}
