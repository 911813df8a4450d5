//! Fuzzes the parsers of an npm package's name and versions, of a repository's address, and of a declared charset.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the parsers are run")]

#[path = "../../../host/library/src/location.rs"]
mod location;
#[path = "../../../host/library/src/npm/request.rs"]
mod request;

use request::Request;
use skillcell_text::declared;

enum Error {
    Source(String),
}

mod git {
    pub const PROTOCOLS: [&str; 5] = ["https", "http", "ssh", "git", "file"];
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(request) = text.parse::<Request>() {
        let leaves_its_folder = |name: &str| name.split('/').any(|part| part.is_empty() || part.starts_with('.'));
        assert!(!leaves_its_folder(&request.name) && !leaves_its_folder(&request.source));
        request.allows("1.2.3");
    }
    for location in location::readings(&text).into_iter().flatten() {
        assert!(!location.url.starts_with('-'), "git would take it for an option");
    }
    let charset = declared::in_html(bytes).or(declared::in_xml(bytes)).or(declared::in_content_type(&text));
    skillcell_text::decode(bytes, charset).ok();
});
