//! `dd`. The one in uutils needs a thread for its report.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::time::Instant;

use program::{Arguments, Failure, bytes, os_string};
use uucore::parser::parse_size::Parser;

use crate::streams::{self, BLOCK, Input};

pub const USAGE: &str =
    "[if=FILE] [of=FILE] [bs|ibs|obs=BYTES] [count|skip|seek=N] [conv|iflag|oflag=LIST] [status=LEVEL]";

/// The values that are implemented. A block is always read in full, and the report comes once, at the end.
const FLAGS: [(&str, &[&str]); 4] = [
    ("conv", &["excl", "fdatasync", "fsync", "lcase", "nocreat", "notrunc", "sync", "ucase"]),
    ("iflag", &["count_bytes", "fullblock", "skip_bytes"]),
    ("oflag", &["append", "seek_bytes"]),
    ("status", &["none", "noxfer", "progress"]),
];

#[derive(Default)]
struct Operands {
    input: Option<OsString>,
    output: Option<OsString>,
    block: Option<u64>,
    input_block: Option<u64>,
    output_block: Option<u64>,
    count: Option<u64>,
    skip: u64,
    seek: u64,
    flags: Vec<String>,
}

impl Operands {
    fn parse(arguments: Arguments) -> Result<Self, Failure> {
        let mut operands = Self::default();
        for argument in arguments {
            let text = argument.to_string_lossy();
            let unknown =
                || Failure::new(1, format_args!("operand '{text}' is unknown, or not available in the sandbox"));
            let (key, value) = text.split_once('=').ok_or_else(unknown)?;
            let path = || Some(os_string(&bytes(&argument)[key.len() + 1..]));
            match key {
                "if" => operands.input = path(),
                "of" => operands.output = path(),
                "bs" => operands.block = Some(number(value, 1)?),
                "ibs" => operands.input_block = Some(number(value, 1)?),
                "obs" => operands.output_block = Some(number(value, 1)?),
                "count" => operands.count = Some(number(value, 0)?),
                "skip" => operands.skip = number(value, 0)?,
                "seek" => operands.seek = number(value, 0)?,
                _ => {
                    let (_, known) = FLAGS.iter().find(|(name, _)| *name == key).ok_or_else(unknown)?;
                    if !value.split(',').all(|flag| known.contains(&flag)) {
                        return Err(unknown());
                    }
                    operands.flags.extend(value.split(',').map(str::to_owned));
                }
            }
            if matches!(key, "count" | "skip" | "seek") && value.ends_with('B') {
                operands.flags.push(format!("{key}_bytes"));
            }
        }
        for (one, other) in [("lcase", "ucase"), ("excl", "nocreat")] {
            if operands.has(one) && operands.has(other) {
                return Err(Failure::new(1, format_args!("cannot combine {one} and {other}")));
            }
        }
        Ok(operands)
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }
}

/// Reads a product of sizes, such as `2x4K`.
fn number(text: &str, least: u64) -> Result<u64, Failure> {
    let factor = |text: &str| {
        let (digits, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let unit = match unit {
            "" | "c" | "B" => 1,
            "w" => 2,
            _ => Parser::default().parse_u64(&format!("1{unit}")).ok()?,
        };
        digits.parse::<u64>().ok()?.checked_mul(unit)
    };
    let product = text.split('x').try_fold(1, |product: u64, text| product.checked_mul(factor(text)?));
    product.filter(|&value| value >= least).ok_or_else(|| Failure::new(1, format_args!("invalid number: '{text}'")))
}

pub fn main(arguments: Arguments) -> Result<u8, Failure> {
    let started = Instant::now();
    let operands = Operands::parse(arguments)?;
    let input_block = operands.block.or(operands.input_block).unwrap_or(512);
    let output_block = operands.block.or(operands.output_block).unwrap_or(512);
    let in_bytes = |count: u64, flag, block| if operands.has(flag) { count } else { count.saturating_mul(block) };

    let mut input = Input::open(operands.input.as_deref().unwrap_or("-".as_ref()))?;
    let file = open_output(&operands, in_bytes(operands.seek, "seek_bytes", output_block))?;
    let skip = in_bytes(operands.skip, "skip_bytes", input_block);
    match input.regular() {
        Some((mut file, _)) => file.seek(SeekFrom::Start(skip))?,
        None => io::copy(&mut input.by_ref().take(skip), &mut io::sink())?,
    };
    let mut input = input.take(operands.count.map_or(u64::MAX, |count| in_bytes(count, "count_bytes", input_block)));
    let mut output: Box<dyn Write> = match &file {
        Some(file) => Box::new(BufWriter::with_capacity(BLOCK, file)),
        None => Box::new(streams::output()),
    };

    let (mut buffer, mut read) = (vec![0; BLOCK], 0);
    while let length @ 1.. = input.read(&mut buffer)? {
        let data = &mut buffer[..length];
        if operands.has("ucase") {
            data.make_ascii_uppercase();
        } else if operands.has("lcase") {
            data.make_ascii_lowercase();
        }
        output.write_all(data)?;
        read += length as u64;
    }
    let written = if operands.has("sync") { read.next_multiple_of(input_block) } else { read };
    io::copy(&mut io::repeat(0).take(written - read), &mut output)?;
    output.flush()?;
    if let Some(file) = &file
        && (operands.has("fsync") || operands.has("fdatasync"))
    {
        file.sync_all()?;
    }

    if !operands.has("none") {
        let records = |total: u64, block: u64| format!("{}+{}", total / block, u8::from(!total.is_multiple_of(block)));
        eprintln!("{} records in\n{} records out", records(read, input_block), records(written, output_block));
        if !operands.has("noxfer") {
            eprintln!("{written} bytes copied, {:.6} s", started.elapsed().as_secs_f64());
        }
    }
    Ok(0)
}

/// Opens the file of `of=`, at `offset`. `None` stands for standard output.
fn open_output(operands: &Operands, offset: u64) -> Result<Option<File>, Failure> {
    let Some(path) = &operands.output else {
        return if offset == 0 { Ok(None) } else { Err(Failure::unavailable("seek= on standard output")) };
    };
    let open = || {
        let truncate = !operands.has("notrunc");
        let mut options = File::options();
        options.write(true).create(!operands.has("nocreat")).create_new(operands.has("excl"));
        let mut file = options.append(operands.has("append")).open(path)?;
        if truncate && file.metadata()?.is_file() {
            file.set_len(offset)?;
        }
        if offset > 0 {
            file.seek(SeekFrom::Start(offset))?;
        }
        Ok(Some(file))
    };
    open().map_err(|error| Failure::at(path, &error))
}
