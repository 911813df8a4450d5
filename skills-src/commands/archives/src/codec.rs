//! The compression formats, as readers and writers.

use std::io::{self, BufRead, BufReader, Read, Write};

use flate2::bufread::GzDecoder;
use lzma_rust2::{XzOptions, XzReader, XzWriter};

use crate::BUFFER_SIZE;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    Gzip,
    Bzip2,
    Xz,
}

/// How hard to compress.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    pub level: Option<u32>,
    /// xz's `--extreme`.
    pub is_extreme: bool,
}

/// That of `xz -6`. The larger dictionaries of the higher levels would need more memory than a call has.
const LARGEST_DICTIONARY: u32 = 8 << 20;

const CODECS: [Codec; 3] = [Codec::Gzip, Codec::Bzip2, Codec::Xz];

impl Codec {
    pub fn name(self) -> &'static str {
        ["gzip", "bzip2", "xz"][self as usize]
    }

    /// Each ending of a compressed file, with what replaces it on decompression. The usual one is first.
    pub fn endings(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Gzip => &[(".gz", ""), (".tgz", ".tar"), (".GZ", ""), ("-gz", ""), (".z", "")],
            Self::Bzip2 => &[(".bz2", ""), (".tbz2", ".tar"), (".tbz", ".tar"), (".bz", "")],
            Self::Xz => &[(".xz", ""), (".txz", ".tar")],
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        CODECS.into_iter().find(|codec| codec.name() == name)
    }

    pub fn of_file(name: &str) -> Option<Self> {
        CODECS.into_iter().find(|codec| codec.endings().iter().any(|(ending, _)| name.ends_with(ending)))
    }

    /// Tells the format by its first bytes, and gives back the whole input.
    pub fn detect<'a>(mut input: impl Read + 'a) -> io::Result<(Option<Self>, Box<dyn BufRead + 'a>)> {
        let mut start = Vec::new();
        input.by_ref().take(10).read_to_end(&mut start)?;
        let codec = match start[..] {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        };
        Ok((codec, Box::new(BufReader::with_capacity(BUFFER_SIZE, io::Cursor::new(start).chain(input)))))
    }

    pub fn decoder<'a>(self, input: Box<dyn BufRead + 'a>) -> Box<dyn Read + 'a> {
        match self {
            Self::Gzip => Box::new(GzipMembers(Some(GzDecoder::new(input)))),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Xz => Box::new(XzReader::new(input, true)),
        }
    }

    /// Compresses all that `fill` writes. Only gzip uses `header`.
    pub fn encode<T>(
        self,
        Effort { level, is_extreme }: Effort,
        header: flate2::GzBuilder,
        output: &mut dyn Write,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> io::Result<T> {
        const UNIX: u8 = 3;
        match self {
            Self::Gzip => {
                let mut encoder =
                    header.operating_system(UNIX).write(output, flate2::Compression::new(level.unwrap_or(6)));
                fill(&mut encoder).and_then(|result| encoder.finish().map(|_| result))
            }
            Self::Bzip2 => {
                let mut encoder = bzip2::write::BzEncoder::new(output, bzip2::Compression::new(level.unwrap_or(9)));
                fill(&mut encoder).and_then(|result| encoder.finish().map(|_| result))
            }
            Self::Xz => {
                let mut options = XzOptions::with_preset(level.unwrap_or(6));
                let search = &mut options.lzma_options;
                search.dict_size = search.dict_size.min(LARGEST_DICTIONARY);
                if is_extreme {
                    (search.nice_len, search.depth_limit) = (273, 512);
                }
                let mut encoder = XzWriter::new(output, options)?;
                fill(&mut encoder).and_then(|result| encoder.finish().map(|_| result))
            }
        }
    }
}

/// Reads one gzip member after another. Unlike flate2's own reader, it allows the zeros that pad an archive.
struct GzipMembers<R: BufRead>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let mut rest = self.0.take().expect("a member is being read").into_inner();
            while rest.fill_buf()?.first() == Some(&0) {
                rest.consume(1);
            }
            match rest.fill_buf()?.first() {
                Some(0x1f) => self.0 = Some(GzDecoder::new(rest)),
                Some(_) => return Err(io::Error::other("trailing garbage after the compressed data")),
                None => {}
            }
        }
        Ok(0)
    }
}
