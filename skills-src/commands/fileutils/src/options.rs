//! Reads the values of options, and the operands.

use std::ffi::OsString;

use lexopt::Parser;
use program::Failure;

/// An argument as text. WASI has no way to spell a path that is not UTF-8.
pub fn text(argument: OsString) -> Result<String, Failure> {
    argument.into_string().map_err(|name| Failure::unavailable(format_args!("the name {name:?}, which is not UTF-8,")))
}

pub fn value(parser: &mut Parser) -> Result<String, Failure> {
    text(parser.value()?)
}

/// The value of an option that takes one only after `=`.
pub fn optional_value(parser: &mut Parser) -> Result<Option<String>, Failure> {
    parser.optional_value().map(text).transpose()
}

pub fn invalid_value(option: &str, value: &str) -> Failure {
    Failure::new(1, format_args!("the argument '{value}' for '{option}' is invalid, or not available in the sandbox"))
}

pub fn require_operand(operands: &[String]) -> Result<(), Failure> {
    if operands.is_empty() { Err(Failure::new(1, "missing operand")) } else { Ok(()) }
}
