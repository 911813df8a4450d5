//! Checks formats that are text.

use roxmltree::{Document, ParsingOptions};
use serde::de::IgnoredAny;
use skillcell_sdk::{Result, serde_json};
use skillcell_text::{Encoding, declared};

use crate::{counted, file};

pub type Named = Option<&'static Encoding>;

/// The content as text, unless it is blank or something else.
pub fn text(content: &[u8], named: Named) -> Result<String> {
    const BINARY: &str = "it is binary data, not text";

    if file::signature(content).is_some() {
        return Err(file::mistaken(content));
    }
    if skillcell_text::is_binary(content, named) {
        return Err(BINARY.into());
    }
    let text = skillcell_text::decode(content, named)?;
    // Any bytes decode in some encodings. Real text has a stray control character now and then; noise has one in ten.
    let controls = text.bytes().filter(|byte| matches!(byte, 1..=8 | 14..=25)).count();
    if text.contains('\0') || (str::from_utf8(content).is_err() && controls * 50 > text.len()) {
        return Err(BINARY.into());
    }
    if text.trim().is_empty() {
        return Err("it is blank".into());
    }
    Ok(text)
}

pub fn json(content: &[u8], named: Named) -> Result<String> {
    let text = text(content, named)?;
    serde_json::from_str::<IgnoredAny>(&text)?;
    Ok(counted(text.lines().count(), "line"))
}

pub fn svg(content: &[u8], named: Named) -> Result<String> {
    let text = text(content, named.or_else(|| declared::in_xml(content)))?;
    // Drawing programs declare entities, which the parser expands within limits.
    let options = ParsingOptions { allow_dtd: true, nodes_limit: 5_000_000, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&text, options).map_err(|error| format!("broken XML: {error}"))?;
    match document.root_element().tag_name().name() {
        "svg" => Ok(counted(document.descendants().filter(|node| node.is_element()).count(), "element")),
        other => Err(format!("its root element is <{other}>, not <svg>").into()),
    }
}

/// Rows may differ in length: reports have title lines, and spreadsheets open them.
pub fn table(content: &[u8], named: Named, delimiters: &[u8]) -> Result<String> {
    // The reader forgives a quote that is never closed. Such a quote swallows this last row, and so shows itself.
    const LAST_ROW: &str = "\0";
    let text = format!("{}\n{LAST_ROW}", text(content, named)?);
    let start = &text.as_bytes()[..text.len().min(8192)];
    let frequency = |delimiter: &&u8| {
        let unquoted = start.split(|&byte| byte == b'"').step_by(2).flatten();
        unquoted.filter(|byte| byte == delimiter).count()
    };
    let delimiter = *delimiters.iter().rev().max_by_key(frequency).unwrap_or(&b',');
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let (mut record, mut rows, mut columns) = (csv::ByteRecord::new(), 0, 0);
    while reader.read_byte_record(&mut record)? {
        if record.as_slice() == LAST_ROW.as_bytes() {
            return Ok(format!("{}, {}", counted(rows, "row"), counted(columns, "column")));
        }
        (rows, columns) = (rows + 1, columns.max(record.len()));
    }
    Err(format!("a quote in row {rows} is never closed; the file may be cut short").into())
}
