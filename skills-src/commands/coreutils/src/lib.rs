//! The coreutils that work on text. Most come from uutils, and each of the others says why it does not.

mod basic_regex;
mod date;
mod dd;
mod head;
mod sort;
mod streams;
mod tac;
mod uutils;

use program::{Arguments, Failure};

program::commands!(main);

fn main(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    let (command, usage): (fn(Arguments) -> Result<u8, Failure>, &str) = match name {
        "date" => (date::main, date::USAGE),
        "dd" => (dd::main, dd::USAGE),
        "head" => (head::main, head::USAGE),
        "sort" => (sort::main, sort::USAGE),
        "tac" => (tac::main, tac::USAGE),
        _ => return uutils::run(name, arguments),
    };
    match arguments.first().and_then(|first| first.to_str()) {
        Some("--help") => println!("Usage: {name} {usage}"),
        Some("--version") => println!("{name} (Skillcell) {}", env!("CARGO_PKG_VERSION")),
        _ => return command(arguments),
    }
    Ok(0)
}

/// A parser for which, as for `getopt`, the `=` of `-t=` is the value.
fn option_parser(arguments: Arguments) -> lexopt::Parser {
    let mut parser = lexopt::Parser::from_args(arguments);
    parser.set_short_equals(false);
    parser
}
