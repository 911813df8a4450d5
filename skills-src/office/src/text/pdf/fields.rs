//! What is filled in on a page's form, and the notes that are stuck to it. Neither is part of the page's drawing.

use lopdf::{Dictionary, Document, Object, ObjectId, decode_text_string};

/// A field's ancestors can form a ring.
const MAX_DEPTH: usize = 32;

/// A line for each field that has a value, and for each note.
pub fn read(document: &Document, page: ObjectId) -> String {
    let mut lines = Vec::new();
    let list = document.get_dictionary(page).and_then(|page| page.get_deref(b"Annots", document)?.as_array());
    for annotation in list.into_iter().flatten().filter_map(|entry| document.dereference(entry).ok()?.1.as_dict().ok())
    {
        let line = match annotation.get(b"Subtype").and_then(Object::as_name) {
            Ok(b"Widget") => field(document, annotation),
            Ok(b"Link" | b"Popup") => None,
            _ => text(document, annotation, b"Contents").map(|note| format!("[note]: {note}\n")),
        };
        // Each button of a group has the group's name and value.
        lines.extend(line.filter(|line| lines.last() != Some(line)));
    }
    lines.concat()
}

fn field(document: &Document, widget: &Dictionary) -> Option<String> {
    let line = std::iter::successors(Some(widget), |child| document.get_dict_in_dict(child, b"Parent").ok());
    let line: Vec<_> = line.take(MAX_DEPTH).collect();
    let name: Vec<_> = line.iter().rev().filter_map(|field| text(document, field, b"T")).collect();
    let value = text(document, line.iter().find(|field| field.has(b"V"))?, b"V")?;
    Some(format!("[field {}]: {value}\n", name.join(".")))
}

/// A string, a name, or a list of those, unless it is blank.
fn text(document: &Document, dictionary: &Dictionary, key: &[u8]) -> Option<String> {
    let one = |object: &Object| match object {
        Object::Name(name) => Some(String::from_utf8_lossy(name).into_owned()),
        string => decode_text_string(string).ok(),
    };
    let text = match dictionary.get_deref(key, document).ok()? {
        Object::Array(items) => items.iter().filter_map(one).collect::<Vec<_>>().join(", "),
        other => one(other)?,
    };
    Some(text.trim().replace("\r\n", "\n").replace('\r', "\n")).filter(|text| !text.is_empty())
}
