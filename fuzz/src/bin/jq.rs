//! Fuzzes jq's grammar, and its readers of JSON and YAML. JSON that it prints must read back as it was.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the guest's parser is run")]

#[path = "../../../skills-src/commands/jq/src"]
mod guest {
    pub mod arithmetic;
    pub mod builtins;
    pub mod command;
    pub mod compile;
    pub mod grammar;
    pub mod indexing;
    pub mod inputs;
    pub mod json;
    pub mod lowering;
    pub mod options;
    pub mod paths;
    pub mod print;
    pub mod value;
    pub mod yaml;
}

use guest::*;
use jaq_core::load::Lexer;

fn printed(value: &value::Value) -> String {
    let mut text = Vec::new();
    print::Style::default().write(&mut text, value, 0).unwrap();
    String::from_utf8(text).unwrap()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(tokens) = Lexer::new(&text).lex() {
        grammar::Grammar::new(&tokens).program().ok();
    }
    yaml::documents(&text).ok();
    let mut reader = json::Reader::new(bytes);
    while let Ok(Some(value)) = reader.next_value() {
        let once = printed(&value);
        assert_eq!(json::parse(&once).map(|again| printed(&again)).ok(), Some(once));
    }
});
