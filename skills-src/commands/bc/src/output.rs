//! Standard output, whose long lines are broken with a backslash.

use std::io::{self, BufWriter, Stdout, Write};

const DEFAULT_LINE_LENGTH: i64 = 70;

pub struct Output {
    writer: BufWriter<Stdout>,
    /// How many bytes a line holds before its backslash and line break. `None` never breaks a line.
    width: Option<i64>,
    column: i64,
}

impl Default for Output {
    fn default() -> Self {
        let width = match std::env::var("BC_LINE_LENGTH").map(|text| text.trim().parse().unwrap_or(0)) {
            Ok(0) => None,
            Ok(length @ 3..) => Some(length - 2),
            _ => Some(DEFAULT_LINE_LENGTH - 2),
        };
        Self { writer: BufWriter::with_capacity(64 << 10, io::stdout()), width, column: 0 }
    }
}

impl Output {
    pub fn write(&mut self, text: &[u8]) -> io::Result<()> {
        for &byte in text {
            if byte != b'\n' && Some(self.column) == self.width {
                self.writer.write_all(b"\\\n")?;
                self.column = 0;
            }
            self.column = if byte == b'\n' { 0 } else { self.column + 1 };
            self.writer.write_all(&[byte])?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
