//! `touch`. uutils' crate reads a date with a time of day as UTC, whatever `TZ` says.

use std::fs::File;
use std::io::{self, ErrorKind};

use file_status::time::{self, SignedDuration, Timestamp, civil};
use file_status::{Console, Kind, cannot, root};
use lexopt::prelude::*;
use program::Failure;

use crate::options::{invalid_value, require_operand, text, value};

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let (mut sets_accessed, mut sets_modified, mut creates, mut follows) = (false, false, true, true);
    let (mut date, mut stamp, mut reference, mut paths) = (None, None, None, Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Short('a') => sets_accessed = true,
            Short('m') => sets_modified = true,
            Long("time") => match value(parser)?.as_str() {
                "access" | "atime" | "use" => sets_accessed = true,
                "modify" | "mtime" => sets_modified = true,
                other => return Err(invalid_value("--time", other)),
            },
            Short('c') | Long("no-create") => creates = false,
            Short('h') | Long("no-dereference") => follows = false,
            Short('d') | Long("date") => date = Some(value(parser)?),
            Short('t') => stamp = Some(value(parser)?),
            Short('r') | Long("reference") => reference = Some(value(parser)?),
            // GNU's `touch` ignores it too.
            Short('f') => {}
            Value(path) if path == "-" => return Err(Failure::unavailable("touching standard output")),
            Value(path) => paths.push(text(path)?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    require_operand(&paths)?;
    let mut times = match (&stamp, &reference) {
        (Some(stamp), None) if date.is_none() => {
            [parse_stamp(stamp).ok_or_else(|| Failure::new(1, format_args!("invalid date format '{stamp}'")))?; 2]
        }
        (Some(_), _) => return Err(Failure::new(1, "cannot specify times from more than one source")),
        (None, Some(path)) => {
            let status = root::status(path, follows).map_err(cannot("get the attributes of", path))?;
            [status.accessed, status.modified]
        }
        (None, None) => [Timestamp::now(); 2],
    };
    if let Some(date) = &date {
        times = [time::parse(date, times[0])?, time::parse(date, times[1])?];
    }
    let is_now = date.is_none() && stamp.is_none() && reference.is_none();
    let times = [(times[0], sets_accessed || !sets_modified), (times[1], sets_modified || !sets_accessed)];
    let [accessed, modified] = times.map(|(time, is_set)| is_set.then_some(time));

    let touch = |path: &str| -> io::Result<()> {
        let set = || match is_now {
            true => root::set_times_to_now(path, follows, accessed.is_some(), modified.is_some()),
            false => root::set_times(path, follows, accessed, modified),
        };
        match set() {
            Err(error) if error.kind() == ErrorKind::NotFound && !creates => Ok(()),
            Err(error) if error.kind() == ErrorKind::NotFound && follows && !path.is_empty() => {
                File::options().write(true).create(true).truncate(false).open(path)?;
                if is_now { Ok(()) } else { set() }
            }
            result => result,
        }
    };
    // The host's devices have no times.
    let is_device = |path| root::status(path, true).is_ok_and(|status| status.kind == Kind::Device);
    for path in paths.iter().filter(|path| !(path.starts_with("/dev/") && is_device(path))) {
        console.check(touch(path).map_err(cannot("touch", path)));
    }
    Ok(())
}

/// Reads `[[CC]YY]MMDDhhmm[.ss]`.
fn parse_stamp(stamp: &str) -> Option<Timestamp> {
    let (digits, second) = stamp.split_once('.').unwrap_or((stamp, "00"));
    if second.len() != 2 || !digits.bytes().chain(second.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (year, rest) = digits.split_at(digits.len().checked_sub(8)?);
    let year = match (year.len(), year.parse::<i16>()) {
        (0, _) => time::local(Timestamp::now()).year(),
        (2, Ok(year)) => year + if year < 69 { 2000 } else { 1900 },
        (4, Ok(year)) => year,
        _ => return None,
    };
    let pair = |place: usize| rest[place..place + 2].parse().ok();
    let minute = time::from_local(civil::DateTime::new(year, pair(0)?, pair(2)?, pair(4)?, pair(6)?, 0, 0).ok()?)?;
    minute.checked_add(SignedDuration::from_secs(second.parse::<i64>().ok().filter(|&second| second <= 60)?)).ok()
}
