//! Opens the files that a command names.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use program::Failure;

pub const BUFFER_SIZE: usize = 64 * 1024;

pub type Input = BufReader<Box<dyn Read>>;

/// `-` is standard input.
pub fn open(path: impl AsRef<OsStr>) -> Result<Input, Failure> {
    open_at(path.as_ref(), 0)
}

/// Opens a file, and passes over its first `offset` bytes.
pub fn open_at(path: &OsStr, mut offset: u64) -> Result<Input, Failure> {
    let at = |error| Failure::at(path, &error);
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        let mut file = File::open(path).map_err(at)?;
        if offset > 0 && file.metadata().map_err(at)?.is_file() {
            file.seek(SeekFrom::Start(std::mem::take(&mut offset))).map_err(at)?;
        }
        Box::new(file)
    };
    let mut input = BufReader::with_capacity(BUFFER_SIZE, source);
    io::copy(&mut input.by_ref().take(offset), &mut io::sink()).map_err(at)?;
    Ok(input)
}

/// Runs `process` on each file, or on standard input if there is none. A file that fails is reported, the rest are
/// still processed, and the exit code is then 1.
pub fn for_each(
    command: &str,
    files: &[OsString],
    mut process: impl FnMut(&OsStr, &mut Input) -> io::Result<()>,
) -> u8 {
    let mut code = 0;
    for file in files.iter().map(OsString::as_os_str).chain(files.is_empty().then_some("-".as_ref())) {
        let result =
            open(file).and_then(|mut input| process(file, &mut input).map_err(|error| Failure::at(file, &error)));
        if let Err(failure) = result {
            eprintln!("{command}: {}", failure.message);
            code = 1;
        }
    }
    code
}

/// Passes the whole input to `process`, piece by piece.
pub fn for_each_piece(input: &mut dyn BufRead, mut process: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    loop {
        let piece = input.fill_buf()?;
        if piece.is_empty() {
            return Ok(());
        }
        process(piece)?;
        let length = piece.len();
        input.consume(length);
    }
}

/// Replaces `block` with the next `size` bytes, or with fewer at the end. Returns whether there were any.
pub fn read_block(input: &mut impl Read, size: usize, block: &mut Vec<u8>) -> io::Result<bool> {
    block.clear();
    Ok(input.take(size as u64).read_to_end(block)? > 0)
}

/// Reads a number as C does: in decimal, in hexadecimal after `0x`, or in octal after `0`.
pub fn c_number(text: &str) -> Result<u64, Failure> {
    let (digits, base) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, base).map_err(|_| Failure::new(1, format!("'{text}' is not a number")))
}
