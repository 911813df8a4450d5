//! The commands that compare files and apply the differences: GNU's diff, cmp and patch.
//!
//! uutils' diffutils 0.6 has no patch, and its diff compares no folders and lacks `-r`, `-N`, `-i`, `-b`, `-w` and
//! `--label`. Its comparison also fills a table of one file's lines by the other's, which large files would overflow.

mod cmp;
mod diff;
mod patch;
mod quoting;

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, StdoutLock, Write};
use std::path::Path;

use program::{Arguments, Failure};

program::commands!(main);

/// Exit code 1 means that files differ or that a hunk was rejected, so every failure has this one.
const TROUBLE: u8 = 2;

type Output = BufWriter<StdoutLock<'static>>;
type Reader = BufReader<Box<dyn Read>>;

fn main(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let result = match name {
        _ if arguments == ["--version"] || arguments == ["-v"] => {
            let model = if name == "patch" { "GNU patch 2.7" } else { "GNU diffutils 3.8" };
            writeln!(output, "{name} (Skillcell) {}, compatible with {model}", env!("CARGO_PKG_VERSION"))?;
            Ok(0)
        }
        _ if arguments == ["--help"] => {
            output.write_all(usage(name).as_bytes())?;
            Ok(0)
        }
        "cmp" => cmp::run(arguments, &mut output),
        "patch" => patch::run(arguments, &mut output),
        _ => diff::run(arguments, &mut output),
    };
    let flushed = output.flush();
    result.and_then(|code| Ok(flushed.map(|()| code)?)).map_err(|failure| Failure { code: TROUBLE, ..failure })
}

fn usage(name: &str) -> &'static str {
    match name {
        "cmp" => "Usage: cmp [-bls] [-i SKIP] [-n LIMIT] FILE1 [FILE2]\n",
        "patch" => "Usage: patch [-bEflNRst] [--dry-run] [-p NUM] [-d DIR] [-i PATCH] [-o FILE] [ORIGFILE [PATCH]]\n",
        _ => "Usage: diff [-abBiNqrswZ] [-c | -e | -u | -U NUM | -y] [-I RE] [-x GLOB] [--label LABEL] FILE1 FILE2\n",
    }
}

fn trouble(message: impl std::fmt::Display) -> Failure {
    Failure::new(TROUBLE, message)
}

/// Opens a file, or standard input for `-`.
fn open(path: &Path) -> Result<Reader, Failure> {
    let reader: Box<dyn Read> = match path == "-" {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).map_err(|error| Failure::at(path, &error))?),
    };
    Ok(BufReader::with_capacity(1 << 16, reader))
}

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut text = Vec::new();
    open(path)?.read_to_end(&mut text).map_err(|error| Failure::at(path, &error))?;
    Ok(text)
}

/// Splits a text into lines, which keep their line breaks.
fn lines_of(text: &[u8]) -> Vec<&[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain([text.len()]);
    ends.map(|end| &text[std::mem::replace(&mut start, end)..end]).filter(|line| !line.is_empty()).collect()
}
