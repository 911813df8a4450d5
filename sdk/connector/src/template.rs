//! Templates of JSON values: filling one in, and telling whether a value could have come from one.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

use crate::{Kind, Param, quick_actions};

pub(crate) type Params = BTreeMap<String, Param>;
pub(crate) const FILTERS: [&str; 8] = ["single", "double", "odata", "html", "base64", "commas", "plain", NO_ACTIONS];
/// The filters that give one of an [`Attachment`](crate::Attachment)'s fields.
pub(crate) const FILE_FILTERS: [&str; 4] = ["name", "type", "size", "base64"];
const NO_ACTIONS: &str = "no_quick_actions";
/// What `$as` calls each element.
const ITEM: &str = "item";

#[derive(Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Hole { name: &'a str, filter: Option<&'a str> },
}

/// A brace that opens no hole is text, so every string is a template.
pub(crate) fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let is_name = |inner: &&str| {
        !inner.is_empty() && inner.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | ':' | '+' | '%'))
    };
    let mut pieces = Vec::new();
    while let Some(at) = text.find('{') {
        let after = &text[at + 1..];
        match after.split_once('}').map(|(inner, _)| inner).filter(is_name) {
            Some(inner) => {
                pieces.extend((at > 0).then(|| Piece::Text(&text[..at])));
                let (name, filter) = inner.split_once(':').map_or((inner, None), |(name, filter)| (name, Some(filter)));
                pieces.push(Piece::Hole { name, filter });
                text = &after[inner.len() + 1..];
            }
            None => {
                pieces.push(Piece::Text(&text[..=at]));
                text = after.strip_prefix('{').unwrap_or(after);
            }
        }
    }
    pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
    pieces
}

/// What a template is.
pub(crate) enum Shape<'a> {
    /// One argument, with its type.
    Argument(&'a str),
    Text(Vec<Piece<'a>>),
    Each {
        list: &'a str,
        element: &'a Value,
    },
    Json(&'a Value),
    Table(&'a Map<String, Value>),
    Array(&'a [Value]),
    Literal,
}

pub(crate) fn shape(template: &Value) -> Shape<'_> {
    match template {
        Value::String(text) => match pieces(text)[..] {
            [Piece::Hole { name, filter: None }] => Shape::Argument(name),
            _ => Shape::Text(pieces(text)),
        },
        Value::Array(items) => Shape::Array(items),
        Value::Object(table) => match (table.get("$each"), table.get("$as"), table.get("$json"), table.len()) {
            (Some(Value::String(list)), Some(element), _, 2) => Shape::Each { list, element },
            (_, _, Some(inner), 1) => Shape::Json(inner),
            _ => Shape::Table(table),
        },
        _ => Shape::Literal,
    }
}

/// The arguments that a template names.
pub(crate) fn holes(template: &Value) -> Vec<String> {
    match shape(template) {
        Shape::Argument(name) => vec![name.to_owned()],
        Shape::Text(pieces) => pieces
            .iter()
            .filter_map(|piece| if let Piece::Hole { name, .. } = piece { Some((*name).to_owned()) } else { None })
            .collect(),
        Shape::Each { list, element } => {
            holes(element).into_iter().filter(|name| name != ITEM).chain([list.to_owned()]).collect()
        }
        Shape::Json(inner) => holes(inner),
        Shape::Table(table) => table.values().flat_map(holes).collect(),
        Shape::Array(items) => items.iter().flat_map(holes).collect(),
        Shape::Literal => Vec::new(),
    }
}

/// `None` if it names arguments, and none of them is left.
pub(crate) fn fill(template: &Value, arguments: &Map<String, Value>) -> Option<Value> {
    let has_argument = |part: &Value| !holes(part).is_empty() && fill(part, arguments).is_some();
    let is_fixed = || holes(template).is_empty();
    match shape(template) {
        Shape::Argument(name) => arguments.get(name).cloned(),
        Shape::Text(pieces) => {
            let piece = |piece: &Piece| match *piece {
                Piece::Text(text) => Some(text.to_owned()),
                Piece::Hole { name, filter } => arguments.get(name).map(|value| filtered(value, filter)),
            };
            pieces.iter().map(piece).collect::<Option<String>>().map(Value::from)
        }
        Shape::Each { list, element } => {
            let mut inner = arguments.clone();
            let one = |item: &Value| {
                inner.insert(ITEM.to_owned(), item.clone());
                fill(element, &inner)
            };
            Some(arguments.get(list)?.as_array()?.iter().filter_map(one).collect())
        }
        Shape::Json(inner) => fill(inner, arguments).map(|value| value.to_string().into()),
        Shape::Table(table) => {
            (is_fixed() || table.values().any(has_argument)).then(|| fill_table(table, arguments).into())
        }
        Shape::Array(items) => (is_fixed() || items.iter().any(has_argument))
            .then(|| items.iter().filter_map(|item| fill(item, arguments)).collect()),
        Shape::Literal => Some(template.clone()),
    }
}

pub(crate) fn fill_table(table: &Map<String, Value>, arguments: &Map<String, Value>) -> Map<String, Value> {
    table.iter().filter_map(|(key, part)| Some((key.clone(), fill(part, arguments)?))).collect()
}

/// A string without its quotes, and anything else as JSON.
pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn filtered(value: &Value, filter: Option<&str>) -> String {
    if let Some(field) = filter.filter(|_| value["base64"].is_string()).and_then(|filter| value.get(filter)) {
        return as_text(field);
    }
    let text = as_text(value);
    let replaced = |pairs: &[(&str, &str)]| pairs.iter().fold(text.clone(), |text, (from, to)| text.replace(from, to));
    match (filter, value) {
        (Some("single"), _) => replaced(&[("\\", "\\\\"), ("'", "\\'")]),
        (Some("double"), _) => replaced(&[("\\", "\\\\"), ("\"", "\\\"")]),
        (Some("odata"), _) => replaced(&[("'", "''")]),
        (Some("html"), _) => replaced(&[("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")]),
        (Some("base64"), _) => STANDARD.encode(&text),
        (Some(NO_ACTIONS), _) => quick_actions::escape(&text),
        (Some("commas"), Value::Array(items)) => items.iter().map(as_text).collect::<Vec<_>>().join(","),
        _ => text,
    }
}

pub(crate) fn with_item(params: &Params, list: &str) -> Params {
    let mut params = params.clone();
    params.extend(params.get(list).map(|list| (ITEM.to_owned(), list.element())));
    params
}

/// Whether `value` has the template's keys and no others, its fixed parts, and arguments of the right types.
pub(crate) fn fits(template: &Value, value: &Value, params: &Params) -> bool {
    match (shape(template), value) {
        (Shape::Argument(name), _) => params.get(name).is_some_and(|param| match param.kind {
            Kind::File => value.is_object(),
            _ => param.allows(value),
        }),
        (Shape::Text(_), _) if holes(template).is_empty() => fill(template, &Map::new()).as_ref() == Some(value),
        (Shape::Text(pieces), Value::String(text)) => {
            let fixed = |piece: Option<&Piece<'_>>| {
                if let Some(Piece::Text(text)) = piece { (*text).to_owned() } else { String::new() }
            };
            let bans_actions = pieces.iter().any(|piece| matches!(piece, Piece::Hole { filter: Some(NO_ACTIONS), .. }));
            let filled =
                text.strip_prefix(&fixed(pieces.first())).and_then(|rest| rest.strip_suffix(&fixed(pieces.last())));
            filled.is_some_and(|filled| !(bans_actions && quick_actions::has_action(filled)))
        }
        (Shape::Each { list, element }, Value::Array(items)) => {
            let params = with_item(params, list);
            items.iter().all(|item| fits(element, item, &params))
        }
        (Shape::Json(inner), Value::String(text)) => fits_as_json(inner, text, params),
        (Shape::Table(table), Value::Object(fields)) => {
            fields.keys().all(|key| table.contains_key(key))
                && table.iter().all(|(key, part)| match fields.get(key) {
                    Some(field) => fits(part, field, params),
                    None => !holes(part).is_empty(),
                })
        }
        (Shape::Array(parts), Value::Array(items)) => {
            let mut items = items.iter().peekable();
            let is_met = |part| items.next_if(|item| fits(part, item, params)).is_some() || !holes(part).is_empty();
            parts.iter().all(is_met) && items.next().is_none()
        }
        (Shape::Literal, _) => template == value,
        _ => false,
    }
}

/// The text must be as it would be written, so that no other reader finds a second key in it.
fn fits_as_json(template: &Value, text: &str, params: &Params) -> bool {
    serde_json::from_str::<Value>(text)
        .is_ok_and(|value| serde_json::to_string(&value).is_ok_and(|own| own == text) && fits(template, &value, params))
}

/// A query's or a form's pairs. An array repeats its key.
pub(crate) fn fill_pairs(table: &Map<String, Value>, arguments: &Map<String, Value>) -> Vec<(String, String)> {
    let pairs = |(key, value): (String, Value)| {
        let values = if let Value::Array(items) = value { items } else { vec![value] };
        values.into_iter().map(move |value| (key.clone(), as_text(&value)))
    };
    fill_table(table, arguments).into_iter().flat_map(pairs).collect()
}

/// Like [`fits`], for pairs, in which every value is text.
pub(crate) fn pairs_fit(table: &Map<String, Value>, pairs: &[(String, String)], params: &Params) -> bool {
    let fits_once = |part: &Value, text: &str, params: &Params| match shape(part) {
        Shape::Argument(name) => params.get(name).is_some_and(|param| {
            let param = if param.kind.is_list() { &param.element() } else { param };
            param.kind == Kind::Object || param.allows(&param.kind.coerce(text.into()))
        }),
        Shape::Table(_) => fits_as_json(part, text, params),
        Shape::Literal => as_text(part) == text,
        _ => fits(part, &text.into(), params),
    };
    let is_met = |(key, part): (&String, &Value)| {
        let texts: Vec<_> = pairs.iter().filter(|(own, _)| own == key).map(|(_, text)| text.as_str()).collect();
        match shape(part) {
            Shape::Array(parts) => {
                let mut texts = texts.into_iter().peekable();
                let is_met =
                    |part| texts.next_if(|text| fits_once(part, text, params)).is_some() || !holes(part).is_empty();
                parts.iter().all(is_met) && texts.next().is_none()
            }
            Shape::Each { list, element } => {
                texts.iter().all(|text| fits_once(element, text, &with_item(params, list)))
            }
            Shape::Argument(name) if params.get(name).is_some_and(|param| param.kind.is_list()) => {
                texts.iter().all(|text| fits_once(part, text, params))
            }
            _ => match texts[..] {
                [] => !holes(part).is_empty(),
                [text] => fits_once(part, text, params),
                _ => false,
            },
        }
    };
    pairs.iter().all(|(key, _)| table.contains_key(key)) && table.iter().all(is_met)
}
