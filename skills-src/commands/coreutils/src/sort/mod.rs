//! `sort`, in the order of bytes. On WASI the one in uutils holds all its input in memory, and needs threads to merge.

mod key;
mod merge;
mod number;
mod options;
mod order;
mod runs;

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use program::{Arguments, Failure};

use crate::streams::{self, BLOCK, Input};
use merge::{Source, Writer};
use options::{Mode, Options};

pub const USAGE: &str = "[-bcCdfghimMnrRsuVz] [-k KEY]... [-t SEPARATOR] [-o FILE] [-S SIZE] [-T FOLDER] [FILE]...";

pub fn main(arguments: Arguments) -> Result<u8, Failure> {
    let done = Options::parse(arguments).and_then(|options| match options.mode {
        Mode::Sort => runs::sort(&options).map(|()| 0),
        Mode::Merge => merge_files(&options).map(|()| 0),
        Mode::Check { quiet } => check(&options, quiet),
    });
    // The code 1 is kept for a check that finds disorder.
    done.map_err(|failure| Failure { code: 2, ..failure })
}

/// Opens the output. The caller must have read all input, since `-o` may name one of the inputs.
fn open_output(options: &Options) -> Result<Box<dyn Write>, Failure> {
    Ok(match &options.output {
        Some(path) => Box::new(File::create(path).map_err(|error| Failure::at(path, &error))?),
        None => Box::new(uucore::io::RawWriter(io::stdout())),
    })
}

fn open_input(name: &OsStr) -> Result<BufReader<Input>, Failure> {
    Ok(BufReader::with_capacity(BLOCK, Input::open(name)?))
}

fn merge_files(options: &Options) -> Result<(), Failure> {
    let sources = options.inputs.iter().map(|name| Ok(Source::Stream(Box::new(open_input(name)?))));
    let sources = sources.collect::<Result<_, Failure>>()?;
    if options.output.is_none() {
        return Ok(merge::merge(sources, Writer::new(&mut open_output(options)?, options))?);
    }
    let mut scratch = streams::scratch_file(options.scratch_folder.as_ref())?;
    merge::merge(sources, Writer::new(&mut scratch, options))?;
    scratch.rewind()?;
    let mut output = BufWriter::with_capacity(BLOCK, open_output(options)?);
    io::copy(&mut scratch, &mut output)?;
    Ok(output.flush()?)
}

fn check(options: &Options, quiet: bool) -> Result<u8, Failure> {
    let ([name], None) = (&options.inputs[..], &options.output) else {
        return Err(Failure::new(2, "-c takes one file, and no -o"));
    };
    let mut previous: Option<Vec<u8>> = None;
    for (index, line) in open_input(name)?.split(options.delimiter).enumerate() {
        let line = line.map_err(|error| Failure::at(name, &error))?;
        let order = &options.order;
        let found = previous.map(|previous| order.compare(&order.line(&previous), &order.line(&line)));
        if found == Some(Ordering::Greater) || options.unique && found == Some(Ordering::Equal) {
            if !quiet {
                eprintln!("sort: {}:{}: disorder: {}", name.display(), index + 1, String::from_utf8_lossy(&line));
            }
            return Ok(1);
        }
        previous = Some(line);
    }
    Ok(0)
}
