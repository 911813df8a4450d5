//! The shell runtime: bash and the everyday commands, as one multi-call program.
//!
//! bashkit is the interpreter and most of the commands. This crate connects it to the sandbox's files,
//! streams, HTTP and other interpreters.

mod corrections;
mod curl;
mod files;
mod input;
mod internal;
mod interpreter;
mod modes;
mod output;
mod programs;
mod script;
mod skill_paths;
mod system;
mod words;

mod bindings {
    wit_bindgen::generate!({ path: "../../../wit", world: "runtime" });
}

use bindings::{Guest, Invocation};

const SHELLS: [&str; 4] = ["bash", "sh", "zsh", "dash"];

struct Shell;

impl Guest for Shell {
    fn run(invocation: Invocation) -> Result<u8, String> {
        let Invocation { mut arguments, environment, folder } = invocation;
        let program = arguments.first().ok_or("no program was named")?.clone();
        let name = base_name(&program);
        let is_file = program.contains('/') && files::resolve(folder.as_ref(), &program).is_file();
        if is_file {
            arguments.insert(0, internal::RUN_FILE.to_owned());
        } else if !system::provides(name) {
            return Err(unavailable(&program));
        } else {
            arguments[0] = name.to_owned();
            if SHELLS.contains(&name)
                && let script::Source::Command(index) = script::source(&arguments[1..])
            {
                arguments[index + 1] = skill_paths::locate(&arguments[index + 1], &environment, &folder);
            }
        }
        Ok(interpreter::run(arguments, environment, folder))
    }
}

bindings::export!(Shell with_types_in bindings);

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn unavailable(what: &str) -> String {
    format!("{what}: not available in the sandbox")
}
