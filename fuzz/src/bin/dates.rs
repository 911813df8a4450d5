//! Fuzzes the parsers of `date -d` and of `chmod`'s modes.

#![no_main]

use file_status::date;
use file_status::mode::ModeChange;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let zone = date::clock::zone("America/New_York");
    date::parse(text, 1_700_000_000 * date::clock::SECOND, &zone).ok();
    if let Ok(change) = ModeChange::parse(text) {
        assert!(change.apply(0o644, false, 0o22) <= 0o7777);
    }
});
