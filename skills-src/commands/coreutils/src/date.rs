//! `date`. The one in uutils cannot be built without ICU's calendars, and reads some dates unlike GNU's.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::time::SystemTime;

use file_status::date::clock::{self, Local, Moment};
use file_status::date::{self, format};
use lexopt::Arg::{Long, Short, Value};
use program::{Arguments, Failure, bytes};

use crate::streams::{self, Input};

pub const USAGE: &str = "[-u] [-d DATE | -f FILE | -r FILE] [+FORMAT | -I[PRECISION] | -R | --rfc-3339=PRECISION]";

const ISO_8601: [(&str, &str); 5] = [
    ("date", "%Y-%m-%d"),
    ("hours", "%Y-%m-%dT%H%:z"),
    ("minutes", "%Y-%m-%dT%H:%M%:z"),
    ("seconds", "%Y-%m-%dT%T%:z"),
    ("ns", "%Y-%m-%dT%T,%N%:z"),
];
const RFC_3339: [(&str, &str); 3] = [("date", "%Y-%m-%d"), ("seconds", "%Y-%m-%d %T%:z"), ("ns", "%Y-%m-%d %T.%N%:z")];

enum Source {
    Text(OsString),
    Lines(OsString),
    Modified(OsString),
}

pub fn main(arguments: Arguments) -> Result<u8, Failure> {
    let (mut sources, mut formats, mut zone) = (Vec::new(), Vec::new(), std::env::var("TZ").unwrap_or_default());
    let mut parser = crate::option_parser(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('d') | Long("date") => sources.push(Source::Text(parser.value()?)),
            Short('f') | Long("file") => sources.push(Source::Lines(parser.value()?)),
            Short('r') | Long("reference") => sources.push(Source::Modified(parser.value()?)),
            Short('I') | Long("iso-8601" | "iso") => {
                formats.push(choose(&ISO_8601, parser.optional_value().unwrap_or("date".into()))?)
            }
            Long("rfc-3339") => formats.push(choose(&RFC_3339, parser.value()?)?),
            Short('R') | Long("rfc-email" | "rfc-2822" | "rfc-822") => formats.push(b"%a, %d %b %Y %T %z".to_vec()),
            Short('u') | Long("utc" | "universal" | "uct") => zone = "UTC0".into(),
            Short('s') | Long("set") => return Err(Failure::unavailable("setting the clock")),
            Value(operand) => match bytes(&operand) {
                [b'+', format @ ..] => formats.push(format.to_vec()),
                _ => {
                    return Err(Failure::new(
                        1,
                        format_args!("the argument '{}' lacks a leading '+'", operand.display()),
                    ));
                }
            },
            other => return Err(other.unexpected().into()),
        }
    }
    if formats.len() > 1 {
        return Err(Failure::new(1, "multiple output formats specified"));
    }
    if sources.windows(2).any(|pair| std::mem::discriminant(&pair[0]) != std::mem::discriminant(&pair[1])) {
        return Err(Failure::new(1, "only one of -d, -f and -r may be given"));
    }
    let format = formats.pop().unwrap_or_else(|| b"%a %b %e %T %Z %Y".to_vec());
    let (zone, now) = (clock::zone(&zone), clock::moment(SystemTime::now()));
    let (mut output, mut code) = (streams::output(), 0);
    let mut show = |moment: Result<Moment, Failure>| {
        let local = moment
            .and_then(|moment| Local::at(moment, &zone).ok_or_else(|| Failure::new(1, "the time is out of range")));
        match local {
            Ok(local) => format::write(&mut output, &format, &local).and_then(|()| output.write_all(b"\n")),
            Err(failure) => {
                eprintln!("date: {}", failure.message);
                code = 1;
                Ok(())
            }
        }
    };
    let parse = |text: &[u8]| date::parse(&String::from_utf8_lossy(text), now, &zone);
    match sources.pop() {
        None => show(Ok(now))?,
        Some(Source::Text(text)) => show(parse(bytes(&text)))?,
        Some(Source::Modified(path)) => {
            let modified = std::fs::metadata(&path).and_then(|metadata| metadata.modified());
            show(modified.map(clock::moment).map_err(|error| Failure::at(&path, &error)))?;
        }
        Some(Source::Lines(path)) => {
            for line in BufReader::new(Input::open(&path)?).split(b'\n') {
                show(parse(&line.map_err(|error| Failure::at(&path, &error))?))?;
            }
        }
    }
    output.flush()?;
    Ok(code)
}

/// The format for a precision, whose name may be cut short.
fn choose(formats: &[(&str, &str)], precision: OsString) -> Result<Vec<u8>, Failure> {
    let found =
        formats.iter().find(|(name, _)| !precision.is_empty() && name.as_bytes().starts_with(bytes(&precision)));
    let invalid = || Failure::new(1, format_args!("invalid precision '{}'", precision.display()));
    found.map(|(_, format)| format.as_bytes().to_vec()).ok_or_else(invalid)
}
