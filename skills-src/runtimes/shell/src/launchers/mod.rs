//! The small programs whose job is to start another. They are in this component because they find programs as the
//! shell does.

mod env;
mod packages;
mod timeout;

use lexopt::{Arg, Parser};
pub use packages::answer_install;
use program::{Failure, bytes, os_string};

use crate::run::Lookup;
use crate::shell::Shell;
use crate::{Bytes, shown};

/// What GNU's launchers report of a fault of their own.
const OWN_FAULT: u8 = 125;

/// Runs the launcher that `line` names, if it names one.
pub fn run(shell: &mut Shell, line: &[Bytes]) -> Option<u8> {
    let launcher: fn(&mut Shell, &[Bytes]) -> Result<u8, Failure> = match &line[0][..] {
        b"env" => env::env,
        b"nice" => nice,
        b"nohup" => nohup,
        b"npx" => packages::npx,
        b"timeout" => timeout::timeout,
        b"uv" => packages::uv,
        b"which" => which,
        _ => return None,
    };
    Some(launcher(shell, &line[1..]).unwrap_or_else(|failure| {
        shell.say(format!("{}: {}", shown(&line[0]), failure.message));
        failure.code
    }))
}

fn parser(words: &[Bytes]) -> Parser {
    Parser::from_args(words.iter().cloned().map(os_string))
}

/// The word that ended the options, and all that follows it.
fn rest(first: &std::ffi::OsStr, parser: &mut Parser) -> Result<Vec<Bytes>, Failure> {
    Ok([bytes(first).to_vec()].into_iter().chain(parser.raw_args()?.map(|word| bytes(&word).to_vec())).collect())
}

fn missing_command() -> Failure {
    Failure::new(OWN_FAULT, "missing operand")
}

/// A priority changes no result, and the programs of one call take turns anyway.
fn nice(shell: &mut Shell, words: &[Bytes]) -> Result<u8, Failure> {
    let mut parser = parser(words);
    loop {
        match parser.next()?.ok_or_else(missing_command)? {
            Arg::Short('n') | Arg::Long("adjustment") => _ = lexopt::ValueExt::parse::<i32>(&parser.value()?)?,
            Arg::Value(name) => return Ok(shell.run_program(rest(&name, &mut parser)?, shell.environment())),
            other => return Err(other.unexpected().into()),
        }
    }
}

/// Nothing here hangs up, and no stream is a terminal, so the command simply runs.
fn nohup(shell: &mut Shell, words: &[Bytes]) -> Result<u8, Failure> {
    let mut parser = parser(words);
    match parser.next()?.ok_or_else(missing_command)? {
        Arg::Value(name) => Ok(shell.run_program(rest(&name, &mut parser)?, shell.environment())),
        other => Err(other.unexpected().into()),
    }
}

fn which(shell: &mut Shell, words: &[Bytes]) -> Result<u8, Failure> {
    let (mut parser, mut paths) = (parser(words), Vec::new());
    while let Some(argument) = parser.next()? {
        let Arg::Value(name) = argument else { return Err(argument.unexpected().into()) };
        paths.push(match shell.look_up(bytes(&name)) {
            Lookup::File(path) | Lookup::Provided(path) => Some(path),
            Lookup::Missing => None,
        });
    }
    let is_printed = shell.print_lines(paths.iter().flatten()).is_ok();
    Ok(u8::from(!is_printed || paths.is_empty() || paths.contains(&None)))
}
