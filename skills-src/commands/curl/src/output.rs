//! Names, opens and writes the file that takes a response.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use jiff::fmt::rfc2822::DateTimeParser;
use program::{Failure, modes, reason};

use crate::http::Head;
use crate::options::Options;

pub const CANNOT_WRITE: u8 = 23;

pub fn create(options: &Options, file: &str, appends: bool) -> Result<Box<dyn Write>, Failure> {
    if file == "-" {
        return Ok(Box::new(io::stdout()));
    }
    let open = || File::options().create(true).write(true).append(appends).truncate(!appends).open(file);
    let opened = match (open(), Path::new(file).parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound && options.has("create-dirs") => {
            // curl keeps the folders that it makes from other users.
            let mask = modes::set_umask(modes::umask() | if options.is_wget { 0 } else { 0o027 });
            let created = fs::create_dir_all(folder);
            modes::set_umask(mask);
            created.and_then(|()| open())
        }
        (opened, _) => opened,
    };
    Ok(Box::new(opened.map_err(|error| unwritable(file, &error))?))
}

fn unwritable(file: &str, error: &io::Error) -> Failure {
    Failure::new(CANNOT_WRITE, format!("Failed to write {file}: {}", reason(error)))
}

/// Flushes at once, because the reader of a pipe may be waiting for an event that has just come.
pub fn write(output: &mut dyn Write, bytes: &[u8]) -> Result<(), Failure> {
    output.write_all(bytes).and_then(|()| output.flush()).map_err(|error| unwritable("the output", &error))
}

/// The name that a `Content-Disposition` header suggests, without its folders.
pub fn suggested_name(head: &Head) -> Option<&str> {
    let (_, rest) = head.header("content-disposition")?.split_once("filename=")?;
    let name = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(';').next().map(str::trim),
    };
    name?.rsplit(['/', '\\']).next().filter(|name| !matches!(*name, "" | "." | ".." | "-"))
}

/// The first of `file`, `file.1`, `file.2` and so on that does not exist.
pub fn unused_name(file: &str) -> String {
    let mut names = [file.to_owned()].into_iter().chain((1_u64..).map(|copy| format!("{file}.{copy}")));
    names.find(|name| !Path::new(name).exists()).expect("the names never run out")
}

/// Gives the file the time of the `Last-Modified` header, if there is one.
pub fn set_remote_time(file: &str, head: &Head) -> Result<(), Failure> {
    let Some(Ok(time)) = head.header("last-modified").map(|text| DateTimeParser::new().parse_timestamp(text)) else {
        return Ok(());
    };
    let set = File::options().append(true).open(file).and_then(|opened| opened.set_modified(time.into()));
    set.map_err(|error| unwritable(file, &error))
}
