//! The parts of `openssl` that need no keys or network: `rand`, `base64` and `dgst`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use lexopt::{Parser, ValueExt};
use program::{Failure, bytes};

use crate::digest::{self, Algorithm};
use crate::{Outcome, Output, input};

/// The bytes that fill one line of Base64.
const LINE_BYTES: usize = 48;

#[derive(Default)]
struct Options {
    algorithm: Option<&'static Algorithm>,
    key: Option<OsString>,
    source: Option<OsString>,
    target: Option<OsString>,
    flags: Vec<String>,
    operands: Vec<OsString>,
}

impl Options {
    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }
}

pub fn run(mut parser: Parser, output: &mut Output) -> Outcome {
    let mut words = parser.raw_args()?;
    let command = words.next().ok_or(Failure::new(1, "a command is needed: rand, base64 or dgst"))?.string()?;
    let mut options = Options { algorithm: digest::find(&command), ..Options::default() };
    let command = if options.algorithm.is_some() { "dgst" } else { command.as_str() };
    if !["rand", "base64", "enc", "dgst", "version"].contains(&command) {
        return Err(Failure::unavailable(format_args!("the command {command}")));
    }
    while let Some(word) = words.next() {
        let Some(option) = word.to_str().and_then(|word| word.strip_prefix('-')).filter(|option| !option.is_empty())
        else {
            options.operands.push(word);
            continue;
        };
        let mut value = || words.next().ok_or(Failure::new(1, format!("-{option} needs a value"))).map(Some);
        match (command, option.trim_start_matches('-')) {
            ("rand" | "base64" | "enc" | "dgst", "out") => options.target = value()?,
            ("base64" | "enc", "in") => options.source = value()?,
            ("dgst", "hmac") => options.key = value()?,
            ("dgst", name) if digest::find(name).is_some() => options.algorithm = digest::find(name),
            ("rand", flag @ ("hex" | "base64"))
            | ("base64" | "enc", flag @ ("a" | "base64" | "A" | "d" | "e"))
            | ("dgst", flag @ ("hex" | "binary" | "r")) => options.flags.push(flag.to_owned()),
            _ => return Err(lexopt::Error::UnexpectedOption(format!("-{option}")).into()),
        }
    }
    let file = options.target.as_ref().map(|path| File::create(path).map_err(|error| Failure::at(path, &error)));
    let mut file = file.transpose()?.map(BufWriter::new);
    let output: &mut dyn Write = file.as_mut().map_or(output, |file| file);
    let mut code = 0;
    match (command, &options.operands[..]) {
        ("dgst", files) => code = print_digests(&options, files, output),
        ("rand", [count]) => print_random(&options, count.parse()?, output)?,
        ("enc", _) if !options.has("a") && !options.has("base64") => {
            return Err(Failure::unavailable("enc without -base64"));
        }
        ("base64" | "enc", []) => {
            let mut input = input::open(options.source.as_deref().unwrap_or("-".as_ref()))?;
            if options.has("d") { decode(&mut input, output) } else { encode(&mut input, !options.has("A"), output) }?;
        }
        ("version", []) => writeln!(output, "openssl (Skillcell's own), with only rand, base64 and dgst")?,
        _ => return Err(Failure::new(1, format!("{command} has the wrong number of operands"))),
    }
    output.flush()?;
    Ok(code)
}

struct Random;

impl Read for Random {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        wasip2::random::random::get_random_bytes(buffer.len() as u64).as_slice().read(buffer)
    }
}

fn print_random(options: &Options, count: std::num::NonZeroU64, output: &mut dyn Write) -> io::Result<()> {
    let mut random = io::BufReader::new(Random.take(count.get()));
    if options.has("hex") {
        input::for_each_piece(&mut random, |piece| output.write_all(digest::hex(piece).as_bytes()))?;
        writeln!(output)
    } else if options.has("base64") {
        encode(&mut random, true, output)
    } else {
        io::copy(&mut random, output).map(drop)
    }
}

fn encode(input: &mut impl Read, breaks_lines: bool, output: &mut dyn Write) -> io::Result<()> {
    let mut block = Vec::new();
    while input::read_block(input, LINE_BYTES, &mut block)? {
        write!(output, "{}{}", BASE64_STANDARD.encode(&block), if breaks_lines { "\n" } else { "" })?;
    }
    Ok(())
}

fn decode(input: &mut input::Input, output: &mut dyn Write) -> io::Result<()> {
    let mut pending = Vec::new();
    input::for_each_piece(input, |piece| {
        pending.extend(piece.iter().filter(|byte| !byte.is_ascii_whitespace()));
        let whole = pending.drain(..pending.len() / 4 * 4);
        output.write_all(&BASE64_STANDARD.decode(whole.as_slice()).map_err(io::Error::other)?)
    })?;
    if pending.is_empty() { Ok(()) } else { Err(io::Error::other("the Base64 input is cut short")) }
}

fn print_digests(options: &Options, files: &[OsString], output: &mut dyn Write) -> u8 {
    let algorithm = options.algorithm.or(digest::find("sha256")).expect("SHA-256 is known");
    let label = options.algorithm.map_or("SHA256", |chosen| chosen.label);
    // openssl says that a result is an HMAC only for a file.
    let prefix = if options.key.is_some() && !files.is_empty() { "HMAC-" } else { "" };
    input::for_each("openssl", files, |file, input| {
        let sum = (algorithm.hash)(input, options.key.as_ref().map(bytes))?;
        let name = if files.is_empty() { "stdin".into() } else { file.to_string_lossy() };
        if options.has("binary") {
            output.write_all(&sum)
        } else if options.has("r") {
            writeln!(output, "{} *{name}", digest::hex(&sum))
        } else {
            writeln!(output, "{prefix}{label}({name})= {}", digest::hex(&sum))
        }
    })
}
