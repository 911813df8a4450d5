//! Reads text and hashes files, without holding a whole file in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use sha2::{Digest, Sha256};
use skillcell_text::{Decoder, Encoding, UTF_8};

pub fn sha256(mut content: impl Read) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut content, &mut hash)?;
    Ok(hex::encode(hash.finalize()))
}

/// The bytes of `text` in a file of this encoding.
pub fn encode(text: &str, encoding: &'static Encoding) -> Result<Vec<u8>, String> {
    skillcell_text::encode(text, encoding).map(Vec::from).map_err(|lost| {
        format!(
            "{} cannot hold {lost:?} (U+{:04X}), so nothing was written; leave that out, or convert the file by \
             writing all of it with `encoding` set to utf-8",
            encoding.name(),
            u32::from(lost)
        )
    })
}

/// A file's lines, each ending in `\n` unless it is the last and had no ending. They stop at the first error.
pub struct Lines {
    /// What its byte-order mark says, if it has one.
    pub marked: Option<&'static Encoding>,
    /// What it is read as.
    pub encoding: &'static Encoding,
    file: BufReader<File>,
    decoder: Decoder,
    /// Text from which the lines before `given` have been taken.
    decoded: String,
    given: usize,
    /// How the reading ended, once it has.
    ending: Option<io::Result<()>>,
}

impl Lines {
    /// `None` if the file is binary.
    pub fn open(path: &Path, named: Option<&'static Encoding>) -> io::Result<Option<Self>> {
        let mut file = BufReader::with_capacity(64 * 1024, File::open(path)?);
        let start = file.fill_buf()?;
        if skillcell_text::is_binary(start, named) {
            return Ok(None);
        }
        let marked = Encoding::for_bom(start).map(|(marked, _)| marked);
        let (encoding, decoder) = (marked.or(named).unwrap_or(UTF_8), Decoder::new(named));
        Ok(Some(Self { marked, encoding, file, decoder, decoded: String::new(), given: 0, ending: None }))
    }

    /// Returns whether the file has more.
    fn decode_more(&mut self) -> io::Result<bool> {
        let part = self.file.fill_buf()?;
        let size = part.len();
        self.decoder.push(part, size == 0, &mut self.decoded).map_err(io::Error::other)?;
        self.file.consume(size);
        Ok(size > 0)
    }

    /// The next line as it is in the file, with its own ending. Unlike `next`, this copies nothing.
    pub fn next_borrowed(&mut self) -> Option<io::Result<&str>> {
        let mut searched = self.given;
        loop {
            if let Some(at) = memchr::memchr(b'\n', &self.decoded.as_bytes()[searched..]) {
                return Some(Ok(self.give(searched + at + 1)));
            }
            if let Some(ending) = &mut self.ending {
                let ending = std::mem::replace(ending, Ok(()));
                let last = self.give(self.decoded.len());
                return ending.map(|()| Some(last).filter(|last| !last.is_empty())).transpose();
            }
            self.decoded.drain(..std::mem::take(&mut self.given));
            searched = self.decoded.len();
            self.ending = match self.decode_more() {
                Ok(true) => None,
                other => Some(other.map(drop)),
            };
        }
    }

    fn give(&mut self, end: usize) -> &str {
        &self.decoded[std::mem::replace(&mut self.given, end)..end]
    }
}

impl Iterator for Lines {
    type Item = io::Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_borrowed()?.map(|line| line.replace("\r\n", "\n")))
    }
}
