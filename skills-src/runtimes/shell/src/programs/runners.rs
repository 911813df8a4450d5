//! Package managers. They can run a script here, and never install anything.

use std::path::Path;

use bashkit::BuiltinContext;

use super::{INTERPRETERS, Outcome, line};
use crate::{internal, script, unavailable};

const INSTALLERS: [&str; 8] = ["pip", "pip3", "pipx", "uv", "npm", "pnpm", "yarn", "bun"];

/// The options of `uv run` that take a value.
const UV_VALUED: [&str; 16] = [
    "--with",
    "-w",
    "--with-requirements",
    "--with-editable",
    "--python",
    "-p",
    "--project",
    "--directory",
    "--package",
    "--extra",
    "--group",
    "--env-file",
    "--index",
    "--index-url",
    "--extra-index-url",
    "--cache-dir",
];

pub fn installs(arguments: &[String]) -> bool {
    let verb =
        arguments.iter().find(|argument| !argument.starts_with('-') && *argument != "pip" && *argument != "tool");
    verb.is_some_and(|verb| matches!(verb.as_str(), "install" | "i" | "ci" | "add" | "sync"))
}

pub fn refuse(name: &str, arguments: &[String]) -> Outcome {
    if INSTALLERS.contains(&name) && installs(arguments) {
        let advice = "a skill's dependencies are set up at `skillcell install`";
        return Outcome::Failure(format!("{name}: installing is not available in the sandbox: {advice}"), 1);
    }
    Outcome::Failure(unavailable(name), 127)
}

pub fn uv(name: &str, context: &BuiltinContext<'_>) -> Outcome {
    let (mut rest, mut is_run, mut is_python, mut folder) = (context.args, false, false, None);
    while let [first, others @ ..] = rest {
        match first.as_str() {
            "run" if !is_run => is_run = true,
            "-m" | "--module" | "-" => {
                is_python = true;
                break;
            }
            "--script" | "-s" => is_python = true,
            "--directory" => folder = others.first().cloned(),
            option if option.starts_with("--directory=") => folder = Some(option["--directory=".len()..].to_owned()),
            option if option.starts_with("--env-file") => return Outcome::Failure(unavailable("uv --env-file"), 2),
            option if option.starts_with('-') => {}
            _ => break,
        }
        rest = others.get(usize::from(UV_VALUED.contains(&first.as_str()))..).unwrap_or_default();
    }
    let command = match rest.first() {
        _ if !is_run && installs(context.args) => return refuse(name, context.args),
        _ if !is_run => return Outcome::Failure("uv: only `uv run` is available in the sandbox".to_owned(), 127),
        None => return Outcome::Failure("uv run: a command or script is needed".to_owned(), 2),
        Some(first) if first == "--module" => [line("python3", &["-m".to_owned()]), rest[1..].to_vec()].concat(),
        Some(first) if is_python || script::by_ending(Path::new(first)) == Some("python3") => line("python3", rest),
        Some(first) if first.contains('/') => line(internal::RUN_FILE, rest),
        Some(_) => rest.to_vec(),
    };
    Outcome::Command(match folder {
        Some(folder) => [line("env", &["-C".to_owned(), folder]), command].concat(),
        None => command,
    })
}

pub fn npx(_name: &str, context: &BuiltinContext<'_>) -> Outcome {
    let start = context.args.iter().position(|argument| !argument.starts_with('-'));
    let Some((package, arguments)) = start.and_then(|start| context.args[start..].split_first()) else {
        return Outcome::Failure("npx: only bun, tsx and ts-node are available in the sandbox".to_owned(), 127);
    };
    match package.split('@').next().filter(|name| INTERPRETERS.contains(name)) {
        Some(interpreter) => Outcome::Command(line(interpreter, arguments)),
        None => Outcome::Failure(unavailable(package), 127),
    }
}
