//! `xxd`: makes a hex dump, or turns one back into bytes.

use std::fs::{self, File};
use std::io::{self, BufRead, BufWriter, Read, Seek, SeekFrom, Write};

use lexopt::{Parser, ValueExt};
use program::Failure;

use crate::input::{self, c_number};
use crate::{Outcome, Output};

#[derive(Clone, Copy, Default, PartialEq)]
enum Style {
    #[default]
    Normal,
    Plain,
    Bits,
    LittleEndian,
    Include,
}

#[derive(Default)]
struct Options {
    style: Style,
    reverts: bool,
    is_upper_case: bool,
    columns: Option<usize>,
    group: Option<usize>,
    length: Option<u64>,
    /// A place in the input, which counts from the end if it starts with `-`.
    seek: Option<String>,
    added_offset: u64,
    name: Option<String>,
    files: Vec<String>,
}

impl Options {
    /// xxd's options are whole words with one dash, and cannot be joined.
    fn parse(mut parser: Parser) -> Result<Self, Failure> {
        let (mut options, mut words) = (Self::default(), parser.raw_args()?.map(ValueExt::string));
        while let Some(word) = words.next().transpose()? {
            let Some(option) = word.strip_prefix('-').filter(|option| !option.is_empty()) else {
                options.files.push(word);
                continue;
            };
            let (name, attached) =
                option.split_at(option.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(option.len()));
            let mut value = || match attached {
                "" => Ok(words.next().ok_or(Failure::new(1, format!("{word} needs a value")))??),
                _ => Ok::<_, Failure>(attached.to_owned()),
            };
            match (name, attached) {
                ("p" | "ps" | "plain" | "postscript", "") => options.style = Style::Plain,
                ("b" | "bits", "") => options.style = Style::Bits,
                ("e", "") => options.style = Style::LittleEndian,
                ("i" | "include", "") => options.style = Style::Include,
                ("r" | "revert", "") => options.reverts = true,
                ("u", "") => options.is_upper_case = true,
                ("c" | "cols", _) => options.columns = Some(c_number(&value()?)? as usize),
                ("g" | "groupsize", _) => options.group = Some(c_number(&value()?)? as usize),
                ("l" | "len", _) => options.length = Some(c_number(&value()?)?),
                ("s" | "seek", _) => options.seek = Some(value()?),
                ("o" | "offset", _) => options.added_offset = c_number(&value()?)?,
                ("n" | "name", _) => options.name = Some(value()?),
                _ => return Err(lexopt::Error::UnexpectedOption(word.clone()).into()),
            }
        }
        Ok(options)
    }
}

pub fn run(parser: Parser, output: &mut Output) -> Outcome {
    let options = Options::parse(parser)?;
    let (source, target) = match &options.files[..] {
        [] => ("-", "-"),
        [source] => (source.as_str(), "-"),
        [source, target] => (source.as_str(), target.as_str()),
        _ => return Err(Failure::new(1, "at most two files can be named")),
    };
    if options.reverts && (options.seek.is_some() || !matches!(options.style, Style::Normal | Style::Plain)) {
        return Err(Failure::unavailable("-r with -s, -b, -e or -i"));
    }
    let start = match options.seek.as_deref().map(|seek| (seek.trim_start_matches('+'), seek.strip_prefix('-'))) {
        Some((_, Some(back))) => {
            let size = fs::metadata(source).map_err(|error| Failure::at(source, &error))?.len();
            size.checked_sub(c_number(back)?).ok_or(Failure::new(4, "Sorry, cannot seek."))?
        }
        Some((forward, None)) => c_number(forward)?,
        None => 0,
    };
    let mut input = input::open_at(source.as_ref(), start)?;
    // `-r` patches a file, and does not truncate it.
    let file =
        (target != "-").then(|| File::options().create(true).write(true).truncate(!options.reverts).open(target));
    let mut file = file.transpose().map_err(|error| Failure::at(target, &error))?.map(BufWriter::new);
    if options.reverts && options.style == Style::Normal {
        revert(&mut input, options.columns.unwrap_or(16), file.as_mut(), output)?;
    } else {
        let output: &mut dyn Write = file.as_mut().map_or(output, |file| file);
        match options.reverts {
            true => revert_plain(&mut input, output)?,
            false => dump(&options, &mut input.take(options.length.unwrap_or(u64::MAX)), source, start, output)?,
        }
    }
    file.map_or(Ok(()), |mut file| file.flush())?;
    Ok(0)
}

fn dump(
    options: &Options,
    input: &mut impl Read,
    source: &str,
    start: u64,
    output: &mut dyn Write,
) -> Result<(), Failure> {
    let style = options.style;
    let (usual_columns, usual_group) = [(16, 2), (30, 0), (6, 1), (16, 4), (12, 0)][style as usize];
    let columns = options.columns.filter(|&columns| columns > 0).unwrap_or(usual_columns);
    let group = options.group.map_or(usual_group, |group| if group == 0 { columns } else { group }).min(columns);
    if style == Style::LittleEndian && (!group.is_power_of_two() || !columns.is_multiple_of(group)) {
        return Err(Failure::new(1, "with -e, the group size must be a power of 2 that divides the columns"));
    } else if columns > 256 && !matches!(style, Style::Plain | Style::Include) {
        return Err(Failure::new(1, "invalid number of columns (max. 256)."));
    }
    let is_one_line = style == Style::Plain && options.columns == Some(0);
    let variable =
        options.name.as_deref().or((source != "-").then_some(source)).filter(|_| style == Style::Include).map(c_name);
    if let Some(variable) = &variable {
        writeln!(output, "unsigned char {variable}[] = {{")?;
    }
    let digits = if options.is_upper_case { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    let hex = |byte: &u8| [digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]];
    let (mut block, mut line, mut count) = (Vec::new(), Vec::new(), 0);
    while input::read_block(input, columns, &mut block)? {
        line.clear();
        if style == Style::Plain {
            line.extend(block.iter().flat_map(hex).chain((!is_one_line).then_some(b'\n')));
        } else if style == Style::Include {
            for (index, byte) in block.iter().enumerate() {
                let before = if index > 0 {
                    ", "
                } else if count > 0 {
                    ",\n  "
                } else {
                    "  "
                };
                line.extend(before.bytes().chain(if options.is_upper_case { *b"0X" } else { *b"0x" }).chain(hex(byte)));
            }
        } else {
            write!(line, "{:08x}: ", start + options.added_offset + count)?;
            let end = line.len() + columns * if style == Style::Bits { 8 } else { 2 } + columns.div_ceil(group) + 1;
            for bytes in block.chunks(group) {
                match style {
                    Style::Bits => bytes.iter().try_for_each(|byte| write!(line, "{byte:08b}"))?,
                    Style::Normal => line.extend(bytes.iter().flat_map(hex)),
                    _ => line
                        .extend(b"  ".repeat(group - bytes.len()).into_iter().chain(bytes.iter().rev().flat_map(hex))),
                }
                line.push(b' ');
            }
            line.resize(end, b' ');
            line.extend(block.iter().map(|&byte| if matches!(byte, b' '..=b'~') { byte } else { b'.' }).chain([b'\n']));
        }
        output.write_all(&line)?;
        count += block.len() as u64;
    }
    if is_one_line || (style == Style::Include && count > 0) {
        writeln!(output)?;
    }
    Ok(variable.map_or(Ok(()), |variable| writeln!(output, "}};\nunsigned int {variable}_len = {count};"))?)
}

fn c_name(file: &str) -> String {
    let prefix = if file.starts_with(|first: char| first.is_ascii_digit()) { "__" } else { "" };
    prefix
        .chars()
        .chain(file.bytes().map(|byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }))
        .collect()
}

fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

/// White space may split a pair of digits. Anything else discards the digit before it.
fn revert_plain(input: &mut dyn BufRead, output: &mut dyn Write) -> io::Result<()> {
    let mut high = None;
    input::for_each_piece(input, |piece| {
        for &byte in piece.iter().filter(|byte| !byte.is_ascii_whitespace()) {
            match (high.take(), hex_digit(byte)) {
                (Some(high), Some(low)) => output.write_all(&[high << 4 | low])?,
                (_, digit) => high = digit,
            }
        }
        Ok(())
    })
}

/// Writes each line's bytes at its offset, in `file` if there is one.
fn revert(
    input: &mut dyn BufRead,
    columns: usize,
    mut file: Option<&mut BufWriter<File>>,
    output: &mut Output,
) -> io::Result<()> {
    let mut written = 0;
    for line in input.split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        if matches!(line.trim(), "" | "*") {
            continue;
        }
        let malformed = || io::Error::other("a line does not start with an offset and a colon; a plain dump needs -p");
        let (offset, rest) = line.split_once(':').ok_or_else(malformed)?;
        let offset = u64::from_str_radix(offset.trim(), 16).map_err(|_| malformed())?;
        // Two spaces set the text apart from the digits.
        let digits = rest.trim_start().split("  ").next().unwrap_or_default().bytes().filter(|&byte| byte != b' ');
        let digits: Vec<_> = digits.map_while(hex_digit).take(2 * columns).collect();
        let bytes: Vec<_> = digits.chunks_exact(2).map(|pair| pair[0] << 4 | pair[1]).collect();
        if let Some(file) = &mut file {
            if offset != written {
                file.seek(SeekFrom::Start(offset))?;
            }
            file.write_all(&bytes)?;
        } else {
            let gap = offset.checked_sub(written).ok_or_else(|| io::Error::other("Sorry, cannot seek backwards."))?;
            io::copy(&mut io::repeat(0).take(gap).chain(bytes.as_slice()), output)?;
        }
        written = offset + bytes.len() as u64;
    }
    Ok(())
}
