//! Reads text as editors save it, and hashes files, without holding a whole file in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use sha2::{Digest, Sha256};

pub fn sha256(mut content: impl Read) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut content, &mut hash)?;
    Ok(hex::encode(hash.finalize()))
}

/// Text has no zero byte near its start, unless a byte-order mark says that it is UTF-16.
pub fn is_binary(start: &[u8]) -> bool {
    Encoding::for_bom(start).is_none() && start.iter().take(8192).any(|&byte| byte == 0)
}

/// A file's lines, each ending in `\n` unless it is the last and had no ending. `None` if it is binary.
pub fn lines(path: &Path) -> io::Result<Option<impl Iterator<Item = io::Result<String>> + use<>>> {
    let mut file = BufReader::with_capacity(64 * 1024, File::open(path)?);
    if is_binary(file.fill_buf()?) {
        return Ok(None);
    }
    let mut text = BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(file));
    Ok(Some(std::iter::from_fn(move || {
        let mut line = Vec::new();
        match text.read_until(b'\n', &mut line) {
            Ok(0) => None,
            read => Some(read.map(|_| String::from_utf8_lossy(&line).replace("\r\n", "\n"))),
        }
    })))
}
