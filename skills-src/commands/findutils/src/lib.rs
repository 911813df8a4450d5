//! `find`, `xargs` and `tree`. The `findutils` crate needs Oniguruma, which is C, and `std::process`.

mod find;
mod tree;
mod xargs;

use file_status::Console;
use program::{Arguments, Failure};

program::commands!(main);

/// The most bytes in the arguments of one command that `find` or `xargs` builds, each with its NUL. GNU's is the same.
const COMMAND_LINE_SIZE: usize = 128 << 10;

type Command = fn(Arguments, &mut Console) -> Result<(), Failure>;

fn main(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    let (command, usage): (Command, _) = match name {
        "find" => (find::run, "[-H] [-L] [-P] [PATH]... [EXPRESSION]"),
        "tree" => (tree::run, "[-acdfghinpqrstuvDFJNQU] [-L LEVEL] [-I PATTERN] [-P PATTERN] [DIRECTORY]..."),
        "xargs" => (xargs::run, "[-0rtx] [-a FILE] [-d DELIMITER] [-I TEXT] [-L|-n|-P|-s NUMBER] [COMMAND]..."),
        _ => return Err(Failure::unavailable(name)),
    };
    Console::run(name, |console| {
        if arguments == ["--version"] {
            let likeness = if name == "tree" { "" } else { ", compatible with GNU findutils" };
            writeln!(console, "{name} (Skillcell{likeness}) {}", env!("CARGO_PKG_VERSION"));
        } else if arguments == ["--help"] {
            writeln!(console, "Usage: {name} {usage}");
        } else {
            // The code 2 of a bad option is not one of theirs.
            let as_gnu =
                |failure: Failure| Failure { code: if failure.code == 2 { 1 } else { failure.code }, ..failure };
            return command(arguments, console).map_err(as_gnu);
        }
        Ok(())
    })
}
