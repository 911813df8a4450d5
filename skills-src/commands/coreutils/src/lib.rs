//! The coreutils that work on text. Most come from uutils, and each of the others says why it does not.

mod basic_regex;
mod cat;
mod date;
mod dd;
mod equals_sign;
mod excerpt;
mod head;
mod nl;
mod sort;
mod streams;
mod tac;
mod tail;
mod uutils;
mod wc;

use program::{Arguments, Failure};

program::commands!(main);

type Command = fn(Arguments) -> Result<u8, Failure>;

fn main(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    let (command, usage): (Command, _) = match name {
        "cat" => (cat::main, cat::USAGE),
        "date" => (date::main, date::USAGE),
        "dd" => (dd::main, dd::USAGE),
        "head" => (head::main, head::USAGE),
        "nl" => (nl::main, nl::USAGE),
        "sort" => (sort::main, sort::USAGE),
        "tac" => (tac::main, tac::USAGE),
        "tail" => (tail::main, tail::USAGE),
        "wc" => (wc::main, wc::USAGE),
        _ => return uutils::run(name, arguments),
    };
    match arguments.first().and_then(|first| first.to_str()) {
        Some("--help") => println!("Usage: {name} {usage}"),
        // Scripts look for the word GNU here to choose between its options and those of BSD.
        Some("--version") => {
            println!("{name} (Skillcell, compatible with GNU coreutils) {}", env!("CARGO_PKG_VERSION"))
        }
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
