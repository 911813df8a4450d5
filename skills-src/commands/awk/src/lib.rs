//! `awk`, `mawk`, `nawk` and `gawk`. A program is parsed, compiled to instructions, and run on a stack machine.

mod array;
mod builtin;
mod code;
mod command_line;
mod compiler;
mod dialect;
mod format;
mod machine;
mod number;
mod pattern;
mod random;
mod reader;
mod record;
mod special;
mod splitter;
mod streams;
mod syntax;
mod text;
mod time;
mod value;

use std::fmt::Display;

use program::{Arguments, Failure};

program::commands!(main);

fn main(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    dialect::choose(name);
    let Some(command_line) = command_line::parse(name, arguments)? else { return Ok(0) };
    let code = compiler::compile(syntax::parse(&command_line.source)?)?;
    machine::run(&code, command_line)
}

fn fatal(message: impl Display) -> Failure {
    Failure::new(2, message)
}
