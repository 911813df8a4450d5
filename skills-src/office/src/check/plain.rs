//! Checks formats that are text, in the encodings that editors and spreadsheets save.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use roxmltree::{Document, ParsingOptions};
use serde::de::IgnoredAny;
use skillcell_sdk::{Result, serde_json};

use crate::{counted, file};

/// The text, and whether it was Unicode. Legacy encodings are all read as Windows-1252: that garbles their
/// letters, but keeps the quotes, commas and angle brackets, which are all that is looked at.
pub fn decode(content: &[u8]) -> Result<(Cow<'_, str>, bool)> {
    if file::signature(content).is_some() {
        return Err(file::mistaken(content));
    }
    let (encoding, mark) = Encoding::for_bom(content).unwrap_or(match content {
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let (text, is_unicode) = match encoding.decode_without_bom_handling_and_without_replacement(&content[mark..]) {
        Some(text) => (text, true),
        None if encoding == UTF_8 => (WINDOWS_1252.decode_without_bom_handling(&content[mark..]).0, false),
        None => return Err("its UTF-16 is cut short or damaged".into()),
    };
    // Real text has a stray control character now and then; random bytes have one in ten.
    let controls = text.bytes().filter(|byte| matches!(byte, 1..=8 | 14..=25)).count();
    if text.contains('\0') || (!is_unicode && controls * 50 > text.len()) {
        return Err("it is binary data, not text".into());
    }
    if text.trim().is_empty() {
        return Err("it is blank".into());
    }
    Ok((text, is_unicode))
}

pub fn json(content: &[u8]) -> Result<String> {
    let (text, true) = decode(content)? else {
        return Err("it is not UTF-8 or UTF-16".into());
    };
    serde_json::from_str::<IgnoredAny>(&text)?;
    Ok(counted(text.lines().count(), "line"))
}

pub fn svg(content: &[u8]) -> Result<String> {
    let (text, _) = decode(content)?;
    // Drawing programs declare entities, which the parser expands within limits.
    let options = ParsingOptions { allow_dtd: true, nodes_limit: 5_000_000, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&text, options).map_err(|error| format!("broken XML: {error}"))?;
    match document.root_element().tag_name().name() {
        "svg" => Ok(counted(document.descendants().filter(|node| node.is_element()).count(), "element")),
        other => Err(format!("its root element is <{other}>, not <svg>").into()),
    }
}

/// Rows may differ in length: reports have title lines, and spreadsheets open them.
pub fn table(content: &[u8], delimiters: &[u8]) -> Result<String> {
    // The reader forgives a quote that is never closed. Such a quote swallows this last row, and so shows itself.
    const LAST_ROW: &str = "\0";
    let text = format!("{}\n{LAST_ROW}", decode(content)?.0);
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
