//! Fuzzes what reads a model's words: the names of files in an answer, a second opinion, and a call's arguments.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the parsers are run")]

// The real crate would bring in the sandbox.
extern crate self as skillcell_agent;

#[path = "../../../host/agent/src/verify"]
mod verify {
    mod denials;
    mod endings;
    mod names;
    mod shape;

    fn pattern(text: &str) -> regex::Regex {
        regex::Regex::new(text).unwrap()
    }

    pub fn read(answer: &str) {
        names::of(answer);
    }
}

#[path = "../../../host/review/src/answer.rs"]
mod opinion;

/// The fields that the reader of opinions uses.
struct Reply {
    text: String,
    is_cut: bool,
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    verify::read(text);
    opinion::read(&Reply { text: text.to_owned(), is_cut: false }, &mut Vec::new()).ok();
    if let Ok((schema, mut arguments)) = serde_json::from_str(text) {
        skillcell_format::ToolSpec::new("sample", "", schema).mend(&mut arguments);
    }
});
