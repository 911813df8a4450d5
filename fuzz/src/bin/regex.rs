//! Fuzzes the parser of POSIX regular expressions. The first line is the pattern, and the length chooses its syntax.

#![no_main]

use posix_regex::{Options, Regex, Syntax};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let pattern = bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let syntax = [Syntax::Basic, Syntax::Extended, Syntax::Egrep, Syntax::Awk][bytes.len() % 4];
    let options =
        Options { syntax, is_utf8: bytes.len() & 4 == 0, ignores_case: bytes.len() & 8 == 0, ..Options::default() };
    // A back-reference can take exponential time, as it does in GNU's.
    if let Some(regex) = Regex::new(pattern, options).ok().filter(|regex| !regex.has_back_references()) {
        let text = &bytes[pattern.len()..];
        assert_eq!(regex.is_match(text), regex.find_at(text, 0).is_some());
    }
});
