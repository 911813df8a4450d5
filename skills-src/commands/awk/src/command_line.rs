//! Reads the options, the program's text and the operands.

use std::ffi::OsString;
use std::io::{self, Read};

use lexopt::Arg::{Long, Short, Value};
use program::{Arguments, Failure, bytes, reason};

use crate::syntax::{is_name, unescape};
use crate::{dialect, fatal};

const USAGE: &str = "usage: awk [-F separator] [-v name=value] ['program' | -f file] [file | name=value]...";

#[derive(Default)]
pub struct CommandLine {
    pub source: Vec<u8>,
    /// The variables to set before `BEGIN`.
    pub assignments: Vec<(String, Vec<u8>)>,
    /// What becomes `ARGV`: the command's name and then the operands.
    pub arguments: Arguments,
    pub is_unbuffered: bool,
    /// Whether the output for each input file replaces that file.
    pub edits_in_place: bool,
}

/// Returns `None` if the options only asked for the version or the usage, which it has printed.
pub fn parse(name: &str, arguments: Arguments) -> Result<Option<CommandLine>, Failure> {
    let mut line = CommandLine { arguments: vec![name.into()], ..CommandLine::default() };
    let mut parser = lexopt::Parser::from_args(arguments);
    parser.set_short_equals(false);
    let is_gawk = dialect::is_gawk();
    while let Some(argument) = parser.next()? {
        match argument {
            Value(first) => {
                if line.source.is_empty() {
                    line.add_source(bytes(&first));
                } else {
                    line.arguments.push(first);
                }
                line.arguments.extend(parser.raw_args()?);
            }
            Short('F') | Long("field-separator") => {
                line.assignments.push(("FS".to_owned(), unescape(bytes(&parser.value()?))));
            }
            Short('v') | Long("assign") => {
                let text = parser.value()?;
                let malformed = || fatal(format_args!("-v {}: expected name=value", text.display()));
                line.assignments.push(assignment(bytes(&text)).ok_or_else(malformed)?);
            }
            Short('f') | Long("file") => line.add_source(&read_source(&parser.value()?)?),
            Short('e') | Long("source") if is_gawk => line.add_source(bytes(&parser.value()?)),
            Short('b') | Long("characters-as-bytes") if is_gawk => dialect::count_bytes(),
            // Intervals are always on in gawk.
            Short('r') | Long("re-interval") if is_gawk => {}
            Short('i') | Long("include") if is_gawk => match parser.value()? {
                library if library == "inplace" => line.edits_in_place = true,
                library => return Err(Failure::unavailable(format_args!("-i {}", library.display()))),
            },
            Short('W') => match parser.value()?.to_string_lossy().as_ref() {
                "version" | "v" => return print_version(name),
                "interactive" | "i" => line.is_unbuffered = true,
                other => return Err(Failure::unavailable(format_args!("-W {other}"))),
            },
            Short('V') | Long("version") => return print_version(name),
            Long("help") => {
                println!("{USAGE}");
                return Ok(None);
            }
            other => return Err(other.unexpected().into()),
        }
    }
    if line.source.is_empty() { Err(fatal(USAGE)) } else { Ok(Some(line)) }
}

impl CommandLine {
    fn add_source(&mut self, text: &[u8]) {
        self.source.extend_from_slice(text);
        self.source.push(b'\n');
    }
}

/// Reads `name=value`, whose value has a string's escapes.
pub fn assignment(text: &[u8]) -> Option<(String, Vec<u8>)> {
    let (name, value) = text.split_at(memchr::memchr(b'=', text)?);
    is_name(name).then(|| (String::from_utf8_lossy(name).into_owned(), unescape(&value[1..])))
}

fn read_source(path: &OsString) -> Result<Vec<u8>, Failure> {
    let mut text = Vec::new();
    let read = if path == "-" { io::stdin().read_to_end(&mut text).map(|_| text) } else { std::fs::read(path) };
    read.map_err(|error| fatal(format_args!("cannot open {}: {}", path.display(), reason(&error))))
}

fn print_version(name: &str) -> Result<Option<CommandLine>, Failure> {
    let model = if dialect::is_gawk() { "GNU Awk 5.2" } else { "mawk 1.3.4" };
    println!("{name} (Skillcell) {}, which follows {model}", env!("CARGO_PKG_VERSION"));
    Ok(None)
}
