//! Fuzzes the shell's parser, and the printer of what it has parsed.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the guest's parser is run")]

#[path = "../../../skills-src/runtimes/shell/src"]
mod guest {
    pub mod escapes;
    pub mod syntax;
}

use guest::*;
use syntax::Parser;

type Bytes = Vec<u8>;

fn shown(text: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(text)
}

fn unavailable(what: impl std::fmt::Display) -> String {
    what.to_string()
}

/// The guest measures its own stack. The inputs here are too short to exhaust the machine's.
fn has_stack_left() -> bool {
    true
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parser = Parser::new(bytes, 1);
    while let Ok(Some(list)) = parser.next_line() {
        list.iter().for_each(|chain| drop(syntax::chain_text(chain)));
    }
});
