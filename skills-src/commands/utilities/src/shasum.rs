//! `shasum`: prints or checks SHA checksums.

use std::ffi::OsStr;
use std::io::{self, BufRead, Write};
use std::path::Path;

use lexopt::Parser;
use lexopt::prelude::*;
use program::Failure;

use crate::digest::{self, ALGORITHMS, Algorithm};
use crate::{Outcome, Output, input};

#[derive(Default)]
struct Options {
    algorithm: Option<&'static Algorithm>,
    checks: bool,
    is_binary: bool,
    is_tagged: bool,
    hides_successes: bool,
    hides_failures: bool,
    ignores_missing: bool,
    is_strict: bool,
}

pub fn run(mut parser: Parser, output: &mut Output) -> Outcome {
    let (mut options, mut files) = (Options::default(), Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Short('a') | Long("algorithm") => {
                let name = format!("sha{}", parser.value()?.display());
                options.algorithm =
                    Some(digest::find(&name).ok_or(Failure::unavailable(format!("the algorithm {name}")))?);
            }
            Short('c') | Long("check") => options.checks = true,
            Short('b') | Long("binary") => options.is_binary = true,
            Short('t') | Long("text") => options.is_binary = false,
            Long("tag") => options.is_tagged = true,
            Short('q') | Long("quiet") => options.hides_successes = true,
            Short('s') | Long("status") => (options.hides_successes, options.hides_failures) = (true, true),
            Long("ignore-missing") => options.ignores_missing = true,
            Long("strict") => options.is_strict = true,
            Value(file) => files.push(file),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if !options.checks && (options.hides_successes || options.ignores_missing || options.is_strict) {
        return Err(Failure::new(1, "--quiet, --status, --ignore-missing and --strict need --check"));
    }
    Ok(input::for_each("shasum", &files, |file, input| match options.checks {
        true => check(&options, input, output),
        false => print(&options, file, input, output),
    }))
}

fn print(options: &Options, file: &OsStr, input: &mut dyn BufRead, output: &mut Output) -> io::Result<()> {
    let algorithm = options.algorithm.or(digest::find("sha1")).expect("SHA-1 is known");
    let (sum, file) = (digest::hex(&(algorithm.hash)(input, None)?), file.to_string_lossy());
    let name = file.replace('\\', r"\\").replace('\n', r"\n");
    let escape = if name == file { "" } else { "\\" };
    match options.is_tagged {
        true => writeln!(output, "{escape}{} ({name}) = {sum}", algorithm.name.to_ascii_uppercase()),
        false => writeln!(output, "{escape}{sum} {}{name}", if options.is_binary { '*' } else { ' ' }),
    }
}

/// Reads a line in either form that `print` writes, as an algorithm, a sum and a file.
fn parse_line<'a>(options: &Options, line: &'a str) -> Option<(&'static Algorithm, &'a str, String)> {
    let (line, is_escaped) =
        line.trim_start().strip_prefix('\\').map_or((line.trim_start(), false), |rest| (rest, true));
    let (name, sum) = match line.strip_prefix("SHA") {
        Some(tagged) => tagged.split_once(" (")?.1.rsplit_once(") = ")?,
        None => line.split_once([' ', '\t']).and_then(|(sum, name)| Some((name.strip_prefix([' ', '*'])?, sum)))?,
    };
    let mut known =
        ALGORITHMS.iter().filter(|known| options.algorithm.map_or(known.name != "md5", |own| own.name == known.name));
    let algorithm =
        known.find(|known| 2 * known.digest_size == sum.len() && sum.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let unescaped = || name.split(r"\\").map(|piece| piece.replace(r"\n", "\n")).collect::<Vec<_>>().join("\\");
    Some((algorithm, sum, if is_escaped { unescaped() } else { name.to_owned() }))
}

fn check(options: &Options, list: &mut dyn BufRead, output: &mut Output) -> io::Result<()> {
    let (mut checked, mut failed, mut malformed) = (0, 0, 0);
    for line in list.lines() {
        let line = line?;
        let Some((algorithm, sum, file)) = parse_line(options, &line) else {
            malformed += usize::from(!line.starts_with('#'));
            continue;
        };
        if options.ignores_missing && !Path::new(&file).exists() {
            continue;
        }
        let verdict = match input::open(&file).and_then(|mut input| Ok((algorithm.hash)(&mut input, None)?)) {
            Ok(actual) if digest::hex(&actual).eq_ignore_ascii_case(sum) => "OK",
            Ok(_) => "FAILED",
            Err(failure) => {
                eprintln!("shasum: {}", failure.message);
                "FAILED open or read"
            }
        };
        (checked, failed) = (checked + 1, failed + usize::from(verdict != "OK"));
        if !(if verdict == "OK" { options.hides_successes } else { options.hides_failures }) {
            writeln!(output, "{file}: {verdict}")?;
        }
    }
    if checked == 0 || failed > 0 || (malformed > 0 && options.is_strict) {
        return Err(io::Error::other(format!("{checked} checked, {failed} failed, {malformed} improperly formatted")));
    } else if malformed > 0 && !options.hides_failures {
        eprintln!("shasum: WARNING: {malformed} improperly formatted");
    }
    Ok(())
}
