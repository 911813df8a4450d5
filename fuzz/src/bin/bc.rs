//! Fuzzes bc's parser.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the guest's parser is run")]

#[path = "../../../skills-src/commands/bc/src"]
mod guest {
    pub mod code;
    pub mod expressions;
    pub mod lexer;
    pub mod math;
    pub mod notation;
    pub mod number;
    pub mod parser;
}

use guest::*;
use parser::{Error, Item, Parser};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut source, mut names) = (bytes, code::Names::default());
    let mut parser = Parser::new(&mut source, &mut names);
    while !matches!(parser.item(), Ok(Item::End) | Err(Error::Quit | Error::Fatal(_))) {}
});
