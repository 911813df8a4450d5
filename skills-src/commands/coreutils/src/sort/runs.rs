//! Sorts as much as fits in memory at a time. Each such run but the last goes to a scratch file, to be merged.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use program::Failure;

use super::merge::{self, Source, Writer};
use super::options::Options;
use super::order::Line;
use crate::streams::{self, BLOCK, Input};

/// The memory that a line takes beyond its text: its entry, and half as much again while the entries are sorted.
const LINE_COST: usize = size_of::<Line>() * 3 / 2;

/// The smallest run, whatever `-S` says, since each run needs a buffer during the merge.
const LEAST_MEMORY: usize = 1 << 20;

/// Lines that are not sorted yet. They lie in many blocks, because to grow one buffer takes twice its memory.
#[derive(Default)]
struct Batch {
    /// Each block ends with a delimiter.
    blocks: Vec<Vec<u8>>,
    line_count: usize,
    memory: usize,
}

impl Batch {
    fn push(&mut self, block: Vec<u8>, delimiter: u8) {
        let line_count = memchr::memchr_iter(delimiter, &block).count();
        self.line_count += line_count;
        self.memory += block.capacity() + line_count * LINE_COST;
        self.blocks.push(block);
    }

    fn sorted(&self, options: &Options) -> Vec<Line<'_>> {
        let mut lines = Vec::with_capacity(self.line_count);
        for block in &self.blocks {
            let mut start = 0;
            for end in memchr::memchr_iter(options.delimiter, block) {
                lines.push(options.order.line(&block[start..end]));
                start = end + 1;
            }
        }
        lines.sort_by(|left, right| options.order.compare(left, right));
        lines
    }
}

/// Reads a block of whole lines. `carried` holds the start of a line from one call to the next.
fn read_block(input: &mut Input, carried: &mut Vec<u8>, delimiter: u8) -> io::Result<Option<Vec<u8>>> {
    let mut block = std::mem::take(carried);
    loop {
        let start = block.len();
        block.resize(start + BLOCK, 0);
        let length = streams::fill(input, &mut block[start..])?;
        block.truncate(start + length);
        if let Some(end) = memchr::memrchr(delimiter, &block[start..]) {
            *carried = block.split_off(start + end + 1);
        } else if length > 0 {
            continue;
        } else if block.is_empty() {
            return Ok(None);
        } else {
            block.push(delimiter);
        }
        block.shrink_to_fit();
        return Ok(Some(block));
    }
}

/// One run in the scratch file. All runs share the file, so their number is not bound by the limit on open files.
struct Run<'a> {
    file: &'a File,
    position: u64,
    end: u64,
}

impl Read for Run<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.position))?;
        let length = self.file.take(self.end - self.position).read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

pub fn sort(options: &Options) -> Result<(), Failure> {
    let (mut batch, mut scratch, mut bounds) = (Batch::default(), None, vec![0]);
    for name in &options.inputs {
        let (mut input, mut carried) = (Input::open(name)?, Vec::new());
        while let Some(block) =
            read_block(&mut input, &mut carried, options.delimiter).map_err(|error| Failure::at(name, &error))?
        {
            if batch.memory >= options.memory.max(LEAST_MEMORY) {
                let file = match &mut scratch {
                    Some(file) => file,
                    None => scratch.insert(streams::scratch_file(options.scratch_folder.as_ref())?),
                };
                Writer::new(file, options).write_all(&batch.sorted(options))?;
                bounds.push(file.metadata()?.len());
                batch = Batch::default();
            }
            batch.push(block, options.delimiter);
        }
    }
    let lines = batch.sorted(options);
    let mut output = super::open_output(options)?;
    let writer = Writer::new(&mut output, options);
    let Some(file) = &scratch else { return Ok(writer.write_all(&lines)?) };
    let runs = bounds.windows(2).map(|bounds| Run { file, position: bounds[0], end: bounds[1] });
    let runs = runs.map(|run| Source::Stream(Box::new(BufReader::with_capacity(BLOCK, run))));
    Ok(merge::merge(runs.chain([Source::Memory(lines.iter())]).collect(), writer)?)
}
