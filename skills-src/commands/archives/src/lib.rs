//! Archivers and compressors: `tar`, `zip`, `unzip`, and the families of `gzip`, `bzip2` and `xz`.

mod codec;
mod compress;
mod extract;
mod pattern;
mod tar;
mod time;
mod unzip;
mod walk;
mod zip;

use std::io::{self, BufWriter, Read, Write};

use program::{Arguments, Failure};

use crate::codec::Codec;

const BUFFER_SIZE: usize = 128 * 1024;

program::commands!(main);

fn main(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    let asks_for_version = match arguments.as_slice() {
        [only] if only == "-v" => matches!(name, "zip" | "unzip"),
        [only] if only == "-V" => !matches!(name, "tar" | "zip" | "unzip"),
        _ => arguments.first().is_some_and(|first| first == "--version"),
    };
    if asks_for_version {
        println!("{name} (Skillcell's own) {}", env!("CARGO_PKG_VERSION"));
        return Ok(0);
    }
    let mut output = BufWriter::with_capacity(BUFFER_SIZE, io::stdout());
    let result = match name {
        "tar" => tar::run(arguments, &mut output),
        "zip" => zip::run(arguments, &mut output),
        "unzip" => unzip::run(arguments, &mut output),
        "gzip" | "gunzip" | "zcat" => compress::run(Codec::Gzip, name, arguments, &mut output),
        "bzip2" | "bunzip2" | "bzcat" => compress::run(Codec::Bzip2, name, arguments, &mut output),
        "xz" | "unxz" | "xzcat" => compress::run(Codec::Xz, name, arguments, &mut output),
        _ => Err(Failure::unavailable(name)),
    };
    output.flush()?;
    result
}

/// Like `io::copy`, whose buffer is so small that calls to the host would take most of the time.
fn copy(source: &mut dyn Read, output: &mut dyn Write) -> io::Result<u64> {
    io::copy(&mut io::BufReader::with_capacity(BUFFER_SIZE, source), output)
}
