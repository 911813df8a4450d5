//! Package managers. They can run a script here, and never install anything.

use lexopt::Arg;
use program::{Failure, bytes, process};

use super::{env, parser, rest};
use crate::shell::Shell;
use crate::{Bytes, NOT_FOUND, base_name, shown, system, unavailable};

const INSTALLERS: [&[u8]; 9] = [b"pip", b"pip3", b"pipx", b"uv", b"npm", b"pnpm", b"yarn", b"bun", b"playwright"];

/// These options of `uv run` only choose packages and interpreters, which were settled when the skill was installed.
const UV_VALUED: [&str; 12] = [
    "with",
    "with-requirements",
    "with-editable",
    "python",
    "project",
    "package",
    "extra",
    "group",
    "index",
    "index-url",
    "extra-index-url",
    "cache-dir",
];
const UV_FLAGS: [&str; 13] = [
    "no-project",
    "no-sync",
    "frozen",
    "locked",
    "isolated",
    "quiet",
    "offline",
    "active",
    "all-extras",
    "dev",
    "no-dev",
    "no-cache",
    "no-config",
];

/// The host's answer to a command line that would install packages, if this is one.
pub fn answer_install(line: &[Bytes]) -> Option<Result<String, String>> {
    let name = base_name(&line[0]);
    let may_install = INSTALLERS.contains(&name) || name.starts_with(b"python");
    may_install.then(|| process::answer_install(&line.iter().map(|word| shown(word).into()).collect::<Vec<_>>()))?
}

pub fn uv(shell: &mut Shell, words: &[Bytes]) -> Result<u8, Failure> {
    let (mut parser, mut is_run, mut prefix) = (parser(words), false, Vec::new());
    let only_run = || Failure::new(NOT_FOUND, "only `uv run COMMAND` is available in the sandbox");
    let line = loop {
        match parser.next()?.ok_or_else(only_run)? {
            Arg::Value(verb) if !is_run => is_run = (verb == "run").then_some(true).ok_or_else(only_run)?,
            Arg::Value(name) => break rest(&name, &mut parser)?,
            Arg::Short('m') | Arg::Long("module") => prefix = vec!["python3".into(), "-m".into()],
            Arg::Short('s') | Arg::Long("script") => prefix = vec!["python3".into()],
            Arg::Long("directory") => env::enter(shell, bytes(&parser.value()?))?,
            Arg::Short('w' | 'p') => _ = parser.value()?,
            Arg::Long(name) if UV_VALUED.contains(&name) => _ = parser.value()?,
            Arg::Short('q') => {}
            Arg::Long(name) if UV_FLAGS.contains(&name) => {}
            other => return Err(other.unexpected().into()),
        }
    };
    if prefix.is_empty() && (line[0] == b"-" || line[0].ends_with(b".py")) {
        prefix.push("python3".into());
    }
    Ok(shell.run_program([prefix, line].concat(), shell.environment()))
}

pub fn npx(shell: &mut Shell, words: &[Bytes]) -> Result<u8, Failure> {
    let mut parser = parser(words);
    let mut line = loop {
        match parser
            .next()?
            .ok_or_else(|| Failure::new(NOT_FOUND, "only bun, tsx and ts-node are available in the sandbox"))?
        {
            Arg::Short('y' | 'q') | Arg::Long("yes" | "no" | "no-install" | "quiet") => {}
            Arg::Value(package) => break rest(&package, &mut parser)?,
            other => return Err(other.unexpected().into()),
        }
    };
    let name = line[0].split(|byte| *byte == b'@').next().unwrap_or_default().to_vec();
    if !system::is_interpreter(&name) && !process::has_native(&shown(&name), false) {
        // The real npx could fetch the package.
        process::has_native("npx", true);
        shell.say(unavailable(shown(&line[0])));
        return Ok(NOT_FOUND);
    }
    line[0] = name;
    Ok(shell.run_program(line, shell.environment()))
}
