//! Fuzzes the parser of sed's scripts. The length chooses the options.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the guest's parser is run")]

#[path = "../../../skills-src/commands/sed/src"]
mod guest {
    pub mod address;
    pub mod escapes;
    pub mod parser;
    pub mod script;
    pub mod substitution;
    pub mod text;
}

use guest::*;

const BAD_USAGE: u8 = 1;

/// The options that the parser reads.
#[derive(Default)]
struct Options {
    is_extended: bool,
    is_utf8: bool,
    forbids_files: bool,
    terminator: u8,
    width: usize,
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (is_extended, is_utf8) = (bytes.len() & 1 == 0, bytes.len() & 2 == 0);
    parser::parse(bytes, &Options { is_extended, is_utf8, forbids_files: false, terminator: b'\n', width: 70 }).ok();
});
