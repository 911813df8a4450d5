//! Fuzzes awk's parser and compiler.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the guest's parser is run")]

#[path = "../../../skills-src/commands/awk/src"]
mod guest {
    pub mod array;
    pub mod builtin;
    pub mod code;
    pub mod command_line;
    pub mod compiler;
    pub mod dialect;
    pub mod format;
    pub mod machine;
    pub mod number;
    pub mod pattern;
    pub mod random;
    pub mod reader;
    pub mod record;
    pub mod special;
    pub mod splitter;
    pub mod streams;
    pub mod syntax;
    pub mod text;
    pub mod time;
    pub mod value;
}

use guest::*;
use program::Failure;

fn fatal(message: impl std::fmt::Display) -> Failure {
    Failure::new(2, message)
}

libfuzzer_sys::fuzz_target!(init: dialect::choose("gawk"), |bytes: &[u8]| {
    syntax::parse(bytes).and_then(compiler::compile).ok();
});
