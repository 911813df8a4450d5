//! A component's imports and data.

use skillcell_scanner::Verdict::{self, Block, Ok, Warn};

use crate::report;

fn verdict(imports: &str, data: &str) -> Verdict {
    let text = format!(r#"(component {imports} (core module (memory 1) (data (i32.const 0) "{data}")))"#);
    report(&[("skill.wasm", wat::parse_str(text).unwrap())]).verdict
}

#[test]
fn a_credentials_path_blocks_only_together_with_a_way_out() {
    let http = r#"(import "wasi:http/outgoing-handler@0.2.0" (instance))"#;
    assert_eq!(verdict(http, "notes.txt"), Ok);
    assert_eq!(verdict("", "x/.aws/credentialsy"), Warn);
    assert_eq!(verdict(http, "x/.aws/credentialsy"), Block);
}

#[test]
fn a_table_of_small_numbers_is_not_padding_but_padding_in_a_string_is() {
    assert_eq!(verdict("", &format!("{}some text", r"\0a\0a\0a\0a\00".repeat(40))), Ok);
    assert_eq!(verdict("", &format!("Counts words.{}some text", r"\0a".repeat(100))), Warn);
}
