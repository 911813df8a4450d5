//! `ln`, which only says why it cannot work and what to do instead.

use file_status::Console;
use lexopt::prelude::*;
use program::Failure;

pub fn run(parser: &mut lexopt::Parser, _: &mut Console) -> Result<(), Failure> {
    while let Some(argument) = parser.next()? {
        match argument {
            Short('f' | 'n' | 'r' | 's' | 't' | 'T' | 'v') | Long("force" | "relative" | "symbolic") | Value(_) => {}
            _ => return Err(argument.unexpected().into()),
        }
    }
    Err(Failure::new(1, "links are not available in the sandbox; make a copy with cp"))
}
