//! The shell: bash's language and builtins, on bytes.
//!
//! `syntax` parses a script, `expand` turns words into arguments, and `run` runs commands on a `state`. Every command
//! that is no builtin is a program in an instance of its own, which the host joins to the others with pipes.

mod arithmetic;
mod builtins;
mod characters;
mod escapes;
mod expand;
mod launchers;
mod pattern;
mod quoting;
mod run;
mod script;
mod shell;
mod skill_paths;
mod state;
mod syntax;
mod system;
mod words;

use std::borrow::Cow;
use std::fmt::Display;

use program::Invocation;
use program::bindings::Guest;
use program::child::NOT_FOUND;

use self::run::Lookup;
use self::shell::Shell;

/// The shell's text. It need not be UTF-8.
type Bytes = Vec<u8>;

struct Component;

impl Guest for Component {
    fn run(invocation: Invocation) -> Result<u8, String> {
        let Invocation { arguments: line, environment, folder } = invocation;
        let name = line.first().ok_or("no program was named")?;
        if let [_, option, sent] = &line[..]
            && option == run::RESUME
        {
            return run::resume(sent).ok_or_else(|| "bash: that is not the state of a shell".to_owned());
        }
        let mut shell = Shell::new(script::initial_state(environment, folder));
        let outcome = if system::SHELLS.contains(&&name[..]) {
            shell.run_as_bash(&line)
        } else if let Some(status) = launchers::run(&mut shell, &line) {
            Ok(status)
        } else if system::is_program(name) && builtins::find(name).is_some() {
            shell.run_builtin_or_program(&line)
        } else if let Lookup::Missing = shell.look_up(name) {
            // Python and Node raise this as an error of their own, and a command such as `xargs` prints it.
            return Err(system::refusal(name));
        } else {
            Ok(shell.run_program(line, shell.environment()))
        };
        Ok(shell.end(outcome))
    }
}

program::bindings::export!(Component);

/// Text for a message.
fn shown(text: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(text)
}

fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or(path)
}

fn unavailable(what: impl Display) -> String {
    format!("{what}: not available in the sandbox")
}

/// Whether there is room for one more level of nesting. The stack starts at the bottom of the memory and grows
/// downwards, so a local variable's address is the room that is left.
fn has_stack_left() -> bool {
    let marker = 0u8;
    (&raw const marker).addr() > 64 << 10
}
