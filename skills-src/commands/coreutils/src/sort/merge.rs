//! Merges sorted sources, and writes sorted lines.

use std::io::{self, BufRead, BufWriter, Write};

use super::options::Options;
use super::order::{Line, Summary};
use crate::streams::BLOCK;

/// A line that outlives the buffer that it was read from.
#[derive(Default)]
struct HeldLine {
    text: Vec<u8>,
    summary: Summary,
}

impl HeldLine {
    fn line(&self) -> Line<'_> {
        Line { text: &self.text, summary: self.summary }
    }

    fn set(&mut self, line: &Line) {
        self.text.clear();
        self.text.extend_from_slice(line.text);
        self.summary = line.summary;
    }
}

/// Writes lines. Under `-u` it writes only the first of those that compare equal.
pub struct Writer<'a> {
    output: BufWriter<&'a mut dyn Write>,
    options: &'a Options,
    previous: Option<HeldLine>,
}

impl<'a> Writer<'a> {
    pub fn new(output: &'a mut dyn Write, options: &'a Options) -> Self {
        Self { output: BufWriter::with_capacity(BLOCK, output), options, previous: None }
    }

    fn write(&mut self, line: &Line) -> io::Result<()> {
        if self.options.unique {
            if self.previous.as_ref().is_some_and(|previous| self.options.order.compare(&previous.line(), line).is_eq())
            {
                return Ok(());
            }
            self.previous.get_or_insert_default().set(line);
        }
        self.output.write_all(line.text)?;
        self.output.write_all(&[self.options.delimiter])
    }

    pub fn write_all(mut self, lines: &[Line]) -> io::Result<()> {
        lines.iter().try_for_each(|line| self.write(line))?;
        self.output.flush()
    }
}

pub enum Source<'a> {
    Stream(Box<dyn BufRead + 'a>),
    Memory(std::slice::Iter<'a, Line<'a>>),
}

impl Source<'_> {
    /// Moves the next line into `held`, and says whether there was one.
    fn advance(&mut self, held: &mut HeldLine, options: &Options) -> io::Result<bool> {
        match self {
            Self::Memory(lines) => Ok(lines.next().map(|line| held.set(line)).is_some()),
            Self::Stream(stream) => {
                held.text.clear();
                let length = stream.read_until(options.delimiter, &mut held.text)?;
                held.text.pop_if(|last| *last == options.delimiter);
                held.summary = options.order.line(&held.text).summary;
                Ok(length > 0)
            }
        }
    }
}

/// Of lines that compare equal, those of an earlier source come first.
pub fn merge(mut sources: Vec<Source>, mut writer: Writer) -> io::Result<()> {
    let options = writer.options;
    let mut heads: Vec<HeldLine> = sources.iter().map(|_| HeldLine::default()).collect();
    // The sources that have a line, with the one whose line comes first at the end.
    let mut queue: Vec<usize> = Vec::new();
    let mut unread = 0..sources.len();
    loop {
        let index = match unread.next() {
            Some(index) => index,
            None => {
                let Some(index) = queue.pop() else { return writer.output.flush() };
                writer.write(&heads[index].line())?;
                index
            }
        };
        if sources[index].advance(&mut heads[index], options)? {
            let line = heads[index].line();
            let is_later =
                |&other: &usize| options.order.compare(&heads[other].line(), &line).then(other.cmp(&index)).is_gt();
            queue.insert(queue.partition_point(is_later), index);
        }
    }
}
