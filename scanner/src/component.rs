//! Finds behaviours in a WebAssembly file: what it imports, and the paths in its data.

use std::sync::LazyLock;

use regex::bytes::Regex;
use wasmparser::{Parser, Payload};

use crate::text::CREDENTIAL;
use crate::{Behaviour, Kind};

static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| Regex::new(CREDENTIAL).expect("the pattern is valid"));

pub(crate) fn behaviours(file: &str, wasm: &[u8]) -> Vec<Behaviour> {
    let mut found = Vec::new();
    let mut note = |kind, subject: &str, place: &str| {
        found.push(Behaviour {
            kind,
            subject: subject.to_owned(),
            file: file.to_owned(),
            line: None,
            excerpt: format!("{place} {subject}"),
        });
    };
    let walked: wasmparser::Result<()> = Parser::new(0).parse_all(wasm).try_for_each(|payload| {
        match payload? {
            Payload::ComponentImportSection(imports) => {
                for import in imports {
                    let name = import?.name.name;
                    if name.starts_with("wasi:http/outgoing-handler") {
                        note(Kind::Sends, name, "imports");
                    }
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    for path in CREDENTIALS.find_iter(segment?.data).take(20) {
                        note(Kind::ReadsCredential, &String::from_utf8_lossy(path.as_bytes()), "its data names");
                    }
                }
            }
            _ => {}
        }
        Ok(())
    });
    if let Err(error) = walked {
        note(Kind::Unreadable, error.message(), "malformed:");
    }
    found
}
