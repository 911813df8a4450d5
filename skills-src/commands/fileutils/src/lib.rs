//! The commands that list, create, copy, move and remove files.
//!
//! WASI has no permission bits, so uutils' crates for most of these would ignore a mode or invent one. Those
//! commands are written here on the host's own interface to modes.

mod chmod;
mod copy;
mod create;
mod du;
mod ln;
mod ls;
mod mkdir;
mod mktemp;
mod options;
mod rm;
mod rmdir;
mod size;
mod stat;
mod sync;
mod touch;
mod uutils;

use file_status::Console;
use lexopt::Parser;
use program::{Arguments, Failure};

program::commands!(main);

type Command = fn(&mut Parser, &mut Console) -> Result<(), Failure>;

fn main(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    if arguments == ["--version"] {
        return Console::run(name, |console| {
            writeln!(console, "{name} (Skillcell, compatible with GNU coreutils) {}", env!("CARGO_PKG_VERSION"));
            Ok(())
        });
    }
    let (command, usage): (Command, _) = match name {
        "chmod" => (chmod::run, "[-cfvR] MODE|--reference=FILE FILE..."),
        "cp" => (copy::cp, "[-abfinprtuvHLPRST] [--backup[=CONTROL]] [--parents] [--preserve[=LIST]] SOURCE... DEST"),
        "du" => (du::run, "[-0abchkmlsHLPS] [-B SIZE] [-d DEPTH] [-t SIZE] [--exclude=PATTERN] [--time] [FILE]..."),
        "install" => (copy::install, "[-bcdptvCDST] [-m MODE] SOURCE... DEST"),
        "ln" => (ln::run, "TARGET NAME (links are not available in the sandbox)"),
        "ls" => (ls::run, "[-1abcdfghiklmnopqrstuvxABCFGHLNQRSUX] [-I PATTERN] [--time-style=STYLE] [FILE]..."),
        "mkdir" => (mkdir::run, "[-pv] [-m MODE] DIRECTORY..."),
        "mktemp" => (mktemp::run, "[-dqtu] [-p DIRECTORY] [--suffix=SUFFIX] [TEMPLATE]"),
        "mv" => (copy::mv, "[-bfintuvST] [--backup[=CONTROL]] SOURCE... DEST"),
        "rm" => (rm::run, "[-dfirvIR] FILE..."),
        "rmdir" => (rmdir::run, "[-pv] [--ignore-fail-on-non-empty] DIRECTORY..."),
        "stat" => (stat::run, "[-L] [-c FORMAT] [--printf=FORMAT] FILE..."),
        "sync" => (sync::run, "[-d] [FILE]..."),
        "touch" => (touch::run, "[-achm] [-d DATE] [-r FILE] [-t STAMP] FILE..."),
        _ => return uutils::run(name, arguments),
    };
    let result = Console::run(name, |console| {
        if arguments == ["--help"] {
            writeln!(console, "Usage: {name} {usage}");
            return Ok(());
        }
        let mut parser = Parser::from_args(arguments);
        parser.set_short_equals(false);
        command(&mut parser, console)
    });
    result.map_err(|failure| Failure { code: if name == "ls" { 2 } else { 1 }, ..failure })
}
