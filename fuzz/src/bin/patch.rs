//! Fuzzes the reader of patches.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the guest's parser is run")]

#[path = "../../../skills-src/commands/diffutils/src"]
mod guest {
    pub mod patch {
        pub mod formats;
        pub mod hunk;
        pub mod reader;
    }
    pub mod quoting;
}

/// The one function of `diff` that `patch` uses.
mod diff {
    pub fn counted_span(range: &std::ops::Range<usize>) -> String {
        format!("{},{}", range.start + 1, range.len())
    }
}

use guest::patch::{formats, reader};
use guest::quoting;
use program::Failure;

fn trouble(message: impl std::fmt::Display) -> Failure {
    Failure::new(2, message)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut cursor = formats::Cursor { lines: bytes.split_inclusive(|byte| *byte == b'\n').collect(), at: 0 };
    while let Some(patch) = reader::next(&mut cursor) {
        patch.hunks.iter().for_each(|hunk| hunk.reversed().write(0, &mut Vec::new()));
        for name in patch.versions.iter().filter_map(|version| version.name.as_ref()) {
            reader::strip(name, Some(1));
        }
        if patch.fault.is_some() {
            break;
        }
    }
});
