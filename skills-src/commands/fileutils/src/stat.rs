//! `stat`.

use file_status::field::{Field, unescape, unescape_hex};
use file_status::mode::letters;
use file_status::name::quote;
use file_status::time::{self, FULL_ISO, Timestamp};
use file_status::{BLOCK_SIZE, Console, Kind, OWNER, OWNER_ID, Status, cannot, root};
use lexopt::prelude::*;
use program::{Failure, bytes};

use crate::options::{require_operand, text};

/// What follows the line with the name. The sandbox does not reveal devices.
const DEFAULT_FORMAT: &[u8] = b"  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\n\
    Device: 0,0\tInode: %-11i Links: %h\n\
    Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\n\
    Access: %x\nModify: %y\nChange: %z\n Birth: %w\n";

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let (mut follows, mut format, mut has_escapes, mut paths) = (false, None, false, Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Short('L') | Long("dereference") => follows = true,
            Short('c') | Long("format") => (format, has_escapes) = (Some(parser.value()?), false),
            Long("printf") => (format, has_escapes) = (Some(parser.value()?), true),
            Value(path) if path == "-" => return Err(Failure::unavailable("the status of standard input")),
            Value(path) => paths.push(text(path)?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    require_operand(&paths)?;
    for path in &paths {
        let Some(status) = console.check(root::status(path, follows).map_err(cannot("stat", path))) else { continue };
        let subject = Subject { path, follows, status };
        if format.is_none() {
            let target = subject.target()?.map(|target| format!(" -> {target}"));
            writeln!(console, "  File: {path}{}", target.unwrap_or_default());
        }
        console.write(subject.describe(format.as_ref().map_or(DEFAULT_FORMAT, bytes), has_escapes)?);
        if format.is_some() && !has_escapes {
            console.write("\n");
        }
    }
    Ok(())
}

struct Subject<'a> {
    path: &'a str,
    follows: bool,
    status: Status,
}

impl Subject<'_> {
    fn target(&self) -> Result<Option<String>, Failure> {
        Ok((self.status.kind == Kind::Link).then(|| root::read_link(self.path)).transpose()?)
    }

    fn describe(&self, mut format: &[u8], has_escapes: bool) -> Result<Vec<u8>, Failure> {
        let mut output = Vec::new();
        while let Some(&byte) = format.split_off_first() {
            match byte {
                b'%' => {
                    let field = Field::parse(&mut format)?;
                    self.write_field(&field, *format.split_off_first().unwrap_or(&b'%'), &mut output)?;
                }
                b'\\' if has_escapes => {
                    let known = unescape(&mut format).or_else(|| unescape_hex(&mut format));
                    output.push(known.unwrap_or_else(|| match format.split_off_first() {
                        Some(b'e') => 0x1b,
                        other => *other.unwrap_or(&b'\\'),
                    }));
                }
                _ => output.push(byte),
            }
        }
        Ok(output)
    }

    fn write_field(&self, field: &Field, letter: u8, output: &mut Vec<u8>) -> Result<(), Failure> {
        let Self { path, status, .. } = self;
        let mode = || status.kind.mode_at(path).map_err(cannot("stat", path));
        let mut number = |number: u64| field.number(&number.to_string(), "", output);
        match letter {
            b'b' => number(status.allocated() / 512),
            b'B' => number(512),
            b'g' | b'u' => number(OWNER_ID),
            b'h' => number(status.links),
            b'i' => number(root::inode(path, self.follows)?),
            b'o' => number(BLOCK_SIZE),
            b's' => number(status.size),
            // GNU's `stat` gives these two values where the time of birth is unknown.
            b'W' => number(0),
            b'w' => field.text("-", output),
            b'%' => output.push(b'%'),
            b'a' => field.number(&format!("{:o}", mode()?), "0", output),
            b'A' => field.text(&letters(status.kind, mode()?), output),
            b'f' => field.number(&format!("{:x}", kind_bits(status.kind) | mode()?), "0x", output),
            b'F' => field.text(status.description(), output),
            b'G' | b'U' => field.text(OWNER, output),
            b'n' => field.text(path, output),
            b'N' => {
                field.text(&quote(path), output);
                output.extend(self.target()?.map(|to| format!(" -> {}", quote(&to))).unwrap_or_default().bytes());
            }
            b'x' => field.text(&time::format(status.accessed, FULL_ISO), output),
            b'y' => field.text(&time::format(status.modified, FULL_ISO), output),
            b'z' => field.text(&time::format(status.changed, FULL_ISO), output),
            b'X' => write_seconds(field, status.accessed, output),
            b'Y' => write_seconds(field, status.modified, output),
            b'Z' => write_seconds(field, status.changed, output),
            _ => return Err(Failure::unavailable(format_args!("the directive %{}", letter.escape_ascii()))),
        }
        Ok(())
    }
}

/// The precision is the number of decimals.
fn write_seconds(field: &Field, time: Timestamp, output: &mut Vec<u8>) {
    let mut digits = time.as_second().to_string();
    if let Some(decimals @ 1..) = field.precision.map(|given| if field.has_bare_point { 9 } else { given }) {
        digits.push('.');
        digits.extend(format!("{:09}", time.subsec_nanosecond()).chars().chain(std::iter::repeat('0')).take(decimals));
    }
    let mut whole = field.clone();
    whole.precision = None;
    whole.number(&digits, "", output);
}

/// The bits of a Unix mode that give the kind.
fn kind_bits(kind: Kind) -> u32 {
    match kind {
        Kind::File => 0o100_000,
        Kind::Folder => 0o040_000,
        Kind::Link => 0o120_000,
        Kind::Device => 0o020_000,
        Kind::Special => 0,
    }
}
