//! `tac`. The one in uutils holds each input in memory, and needs `mmap` for a pipe.

use std::io::{self, Read, Seek, SeekFrom, Write};

use lexopt::Arg::{Long, Short, Value};
use memchr::memmem::FinderRev;
use program::{Arguments, Failure};

use crate::streams::{self, BLOCK, Input, Output};

pub const USAGE: &str = "[-b] [-s SEPARATOR] [FILE]...";

/// A stream that is longer than this goes to a scratch file.
const MEMORY: u64 = 8 << 20;

struct Records<'a> {
    separator: FinderRev<'a>,
    /// Whether the separator starts a record. By default it ends one.
    before: bool,
}

pub fn main(arguments: Arguments) -> Result<u8, Failure> {
    let (mut separator, mut before, mut names) = (b"\n".to_vec(), false, Vec::new());
    let mut parser = crate::option_parser(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('b') | Long("before") => before = true,
            Short('s') | Long("separator") => separator = parser.value()?.into_encoded_bytes(),
            Value(name) => names.push(name),
            other => return Err(other.unexpected().into()),
        }
    }
    if separator.is_empty() {
        separator.push(0);
    }
    let records = Records { separator: FinderRev::new(&separator), before };
    streams::each_input("tac", &names, &mut streams::output(), |_, input, output| records.reverse(input, output))
}

impl Records<'_> {
    fn reverse(&self, input: &mut Input, output: &mut Output) -> io::Result<()> {
        if let Some((file, length)) = input.regular() {
            return self.reverse_file(file, length, output);
        }
        let mut start = Vec::new();
        if (input.by_ref().take(MEMORY).read_to_end(&mut start)? as u64) < MEMORY {
            return self.reverse_file(io::Cursor::new(&start), start.len() as u64, output);
        }
        let scratch = streams::scratch_file(None).map_err(|failure| io::Error::other(failure.message))?;
        let mut rest = io::BufReader::with_capacity(BLOCK, start.as_slice().chain(input));
        let length = io::copy(&mut rest, &mut &scratch)?;
        self.reverse_file(&scratch, length, output)
    }

    fn reverse_file(&self, mut file: impl Read + Seek, mut position: u64, output: &mut Output) -> io::Result<()> {
        // `pending` is what has been read and not written. Its last `searched` bytes are past the last separator found.
        let (mut pending, mut searched) = (Vec::new(), 0);
        while position > 0 {
            // Reading as much as is pending keeps a very long record linear.
            let size = position.min(pending.len().max(BLOCK) as u64);
            position -= size;
            let mut text = vec![0; size as usize];
            file.seek(SeekFrom::Start(position))?;
            file.read_exact(&mut text)?;
            text.append(&mut pending);
            let (mut end, mut limit) = (text.len(), text.len() - searched);
            while let Some(found) = self.separator.rfind(&text[..limit]) {
                let start = if self.before { found } else { found + self.separator.needle().len() };
                output.write_all(&text[start..end])?;
                (end, limit) = (start, found);
            }
            text.truncate(end);
            (pending, searched) = (text, end - limit);
        }
        output.write_all(&pending)
    }
}
