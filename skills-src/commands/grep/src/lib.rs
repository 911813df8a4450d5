//! The commands that search text: GNU's grep family, and ripgrep.

mod grep;
mod input;
mod perl;
mod rg;

use std::ffi::OsString;

use posix_regex::Syntax;
use program::{Arguments, Failure};

program::commands!(main);

/// Exit code 1 means that nothing matched, so every failure has this one.
const TROUBLE: u8 = 2;

fn main(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    let mut parser = lexopt::Parser::from_args(arguments);
    parser.set_short_equals(name == "rg");
    let result = match name {
        "rg" => rg::run(parser),
        "egrep" => grep::run(parser, Some(Syntax::Egrep)),
        "fgrep" => grep::run(parser, Some(Syntax::Fixed)),
        _ => grep::run(parser, None),
    };
    result.map_err(|failure| Failure { code: TROUBLE, ..failure })
}

fn trouble(message: impl std::fmt::Display) -> Failure {
    Failure::new(TROUBLE, message)
}

/// The meaning of an option's value, which must be one of a few words.
fn choice<T, const N: usize>(word: &OsString, known: [(&str, T); N]) -> Result<T, Failure> {
    let found = known.into_iter().find(|(name, _)| word == name);
    found.map(|(_, value)| value).ok_or_else(|| trouble(format_args!("invalid argument '{}'", word.display())))
}
