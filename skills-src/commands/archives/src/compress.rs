//! `gzip`, `bzip2` and `xz`, which share a command line.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use flate2::GzBuilder;
use lexopt::prelude::*;
use program::{Arguments, Failure, modes};

use crate::codec::{Codec, Effort};
use crate::walk::Walk;
use crate::{BUFFER_SIZE, copy, extract, time};

/// gzip's exit code for a file that it left alone.
const WARNING: u8 = 2;

#[derive(Default)]
struct Options {
    decompresses: bool,
    tests: bool,
    lists: bool,
    writes_to_output: bool,
    forces: bool,
    keeps: bool,
    omits_name: bool,
    recurses: bool,
    is_verbose: bool,
    is_quiet: bool,
    effort: Effort,
    suffix: Option<String>,
}

pub fn run(codec: Codec, name: &str, arguments: Arguments, output: &mut dyn Write) -> Result<u8, Failure> {
    let mut options =
        Options { decompresses: name != codec.name(), writes_to_output: name.ends_with("cat"), ..Options::default() };
    let (mut parser, mut files, is_gzip) = (lexopt::Parser::from_args(arguments), Vec::new(), codec == Codec::Gzip);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('d') | Long("decompress" | "uncompress") => options.decompresses = true,
            Short('z') | Long("compress") if !is_gzip => options.decompresses = false,
            Short('t') | Long("test") => (options.tests, options.decompresses) = (true, true),
            Short('l') | Long("list") if is_gzip => (options.lists, options.decompresses) = (true, true),
            Short('c') | Long("stdout" | "to-stdout") => options.writes_to_output = true,
            Short('f') | Long("force") => options.forces = true,
            Short('k') | Long("keep") => options.keeps = true,
            Short('n') | Long("no-name") if is_gzip => options.omits_name = true,
            Short('r') | Long("recursive") if is_gzip => options.recurses = true,
            Short('v') | Long("verbose") => (options.is_verbose, options.is_quiet) = (true, false),
            Short('q') | Long("quiet") => (options.is_verbose, options.is_quiet) = (false, true),
            Short('S') | Long("suffix") => options.suffix = Some(parser.value()?.string()?),
            Short(digit @ '0'..='9') if digit != '0' || codec == Codec::Xz => options.effort.level = digit.to_digit(10),
            Long("fast") => options.effort.level = Some(1),
            Long("best") => options.effort.level = Some(9),
            Short('e') | Long("extreme") if codec == Codec::Xz => options.effort.is_extreme = true,
            // This is only an upper limit, and there is one thread.
            Short('T') | Long("threads") if codec == Codec::Xz => drop(parser.value()?),
            Value(file) => files.push(file.string()?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if options.lists && options.is_verbose {
        return Err(Failure::unavailable("--list with --verbose"));
    }
    if files.is_empty() {
        files.push("-".to_owned());
    }
    let mut job = Job { codec, options, output, listed: Vec::new() };
    let mut failures = Vec::new();
    for file in files {
        if job.options.recurses && Path::new(&file).is_dir() {
            let mut walk = Walk { recurses: true, ..Walk::default() };
            walk.visit(Path::new(""), &file, &|_| false);
            failures.extend(walk.failures);
            for found in walk.found.iter().filter(|found| found.metadata.is_file()) {
                if job.decompressed_name(&found.name).is_some() == job.options.decompresses {
                    failures.extend(job.process(&found.name).err());
                }
            }
        } else {
            failures.extend(job.process(&file).err());
        }
    }
    if job.listed.len() > 1 {
        let totals = job.listed.iter().fold([0; 2], |sums, sizes| [sums[0] + sizes[0], sums[1] + sizes[1]]);
        job.list([totals[0], totals[1], job.listed[job.listed.len() - 1][2]], "(totals)")?;
    }
    for failure in failures.iter().filter(|failure| !job.options.is_quiet || failure.code == 1) {
        eprintln!("{name}: {}", failure.message);
    }
    Ok(failures.iter().map(|failure| failure.code).filter(|&code| code != 0).min().unwrap_or(0))
}

struct Job<'a> {
    codec: Codec,
    options: Options,
    output: &'a mut dyn Write,
    /// For each file that has been listed: its size, its size when decompressed, and the size of gzip's own framing.
    listed: Vec<[u64; 3]>,
}

impl Job<'_> {
    fn suffix(&self) -> &str {
        self.options.suffix.as_deref().unwrap_or(self.codec.endings()[0].0)
    }

    fn decompressed_name(&self, file: &str) -> Option<String> {
        let mut endings = [(self.suffix(), "")].into_iter().chain(self.codec.endings().iter().copied());
        endings.find_map(|(ending, replacement)| Some(format!("{}{replacement}", file.strip_suffix(ending)?)))
    }

    fn process(&mut self, file: &str) -> Result<(), Failure> {
        let suffixed = format!("{file}{}", self.suffix());
        let is_misnamed = || file != "-" && !Path::new(file).exists() && Path::new(&suffixed).exists();
        let file =
            if self.options.decompresses && self.codec == Codec::Gzip && is_misnamed() { &suffixed } else { file };
        let at = |error| Failure::at(file, &error);
        if file != "-" && Path::new(file).is_dir() {
            let code = if self.codec == Codec::Bzip2 { 1 } else { WARNING };
            Err(Failure::new(code, format!("{file} is a directory -- ignored")))
        } else if self.options.lists {
            let sizes = measure(file).map_err(at)?;
            self.list(sizes, &self.decompressed_name(file).unwrap_or(file.to_owned()))?;
            self.listed.push(sizes);
            Ok(())
        } else if self.options.tests {
            convert(self.codec, &self.options, file, &mut io::sink()).map_err(at)?;
            if self.options.is_verbose {
                eprintln!("{file}:\t OK");
            }
            Ok(())
        } else if self.options.writes_to_output || file == "-" {
            convert(self.codec, &self.options, file, self.output).map_err(at)
        } else {
            self.replace(file)
        }
    }

    /// Writes the result beside the file, with the same mode and time, and then removes the file.
    fn replace(&self, file: &str) -> Result<(), Failure> {
        let (options, at) = (&self.options, |error| Failure::at(file, &error));
        let metadata = if options.forces { fs::metadata(file) } else { fs::symlink_metadata(file) }.map_err(at)?;
        if !metadata.is_file() {
            return Err(Failure::new(WARNING, format!("{file} is not a regular file -- ignored")));
        }
        let target = match (self.decompressed_name(file), options.decompresses) {
            (Some(target), true) => target,
            (None, true) if self.codec == Codec::Bzip2 => format!("{file}.out"),
            (None, true) if self.codec == Codec::Gzip && options.is_quiet => return Ok(()),
            (None, true) => return Err(Failure::new(WARNING, format!("{file}: unknown suffix -- ignored"))),
            (Some(_), false) if !options.forces => {
                let code = u8::from(self.codec != Codec::Gzip);
                return Err(Failure::new(code, format!("{file} already has {} suffix -- unchanged", self.suffix())));
            }
            (_, false) => format!("{file}{}", self.suffix()),
        };
        if !options.forces && fs::symlink_metadata(&target).is_ok() {
            let code = if self.codec == Codec::Gzip { WARNING } else { 1 };
            return Err(Failure::new(code, format!("{target} already exists; not overwritten")));
        }
        let (mode, modified) = (modes::get(file).map_err(at)?, metadata.modified().map_err(at)?);
        let written = extract::write_file(target.as_ref(), mode, Some(modified), |created| {
            let mut buffered = BufWriter::with_capacity(BUFFER_SIZE, created);
            convert(self.codec, options, file, &mut buffered).and_then(|()| buffered.flush())
        });
        written.map_err(|error| Failure::at(format!("{file} to {target}"), &error))?;
        if !options.keeps {
            fs::remove_file(file).map_err(at)?;
        }
        if options.is_verbose {
            eprintln!("{file}: {} {target}", if options.keeps { "created" } else { "replaced with" });
        }
        Ok(())
    }

    fn list(&mut self, [compressed, size, framing]: [u64; 3], name: &str) -> io::Result<()> {
        if self.listed.is_empty() {
            writeln!(self.output, "{:>19} {:>19}  ratio uncompressed_name", "compressed", "uncompressed")?;
        }
        let saved = if size == 0 { 0.0 } else { 100.0 * (1.0 - (compressed - framing) as f64 / size as f64) };
        writeln!(self.output, "{compressed:19} {size:19} {saved:5.1}% {name}")
    }
}

fn measure(file: &str) -> io::Result<[u64; 3]> {
    let mut decoder = flate2::read::MultiGzDecoder::new(File::open(file)?);
    let name_size = decoder.header().and_then(|header| header.filename()).map_or(0, |name| name.len() + 1);
    Ok([fs::metadata(file)?.len(), copy(&mut decoder, &mut io::sink())?, 18 + name_size as u64])
}

fn convert(codec: Codec, options: &Options, file: &str, output: &mut dyn Write) -> io::Result<()> {
    let mut input: Box<dyn Read> = if file == "-" { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    if !options.decompresses {
        let mut header = GzBuilder::new();
        if file != "-" && !options.omits_name {
            let modified = time::seconds(&fs::metadata(file)?).try_into().unwrap_or(0);
            header = header.filename(file.rsplit('/').next().unwrap_or(file)).mtime(modified);
        }
        return codec.encode(options.effort, header, output, |encoder| copy(&mut input, encoder).map(drop));
    }
    match Codec::detect(input)? {
        (Some(found), input) if found == codec => copy(&mut codec.decoder(input), output).map(drop),
        (_, mut input) if options.forces && options.writes_to_output => copy(&mut input, output).map(drop),
        _ => Err(io::Error::other(format!("not in {} format", codec.name()))),
    }
}
