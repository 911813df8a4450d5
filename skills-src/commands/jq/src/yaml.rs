//! Reads YAML as JSON values, by the core schema of YAML 1.2, with anchors and merge keys.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use crate::value::{Object, Value};

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Value>,
}

pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    let events = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
    let (mut reader, mut documents) = (Reader { events, anchors: HashMap::new() }, Vec::new());
    loop {
        match reader.event()? {
            Event::StreamEnd => return Ok(documents),
            Event::DocumentStart(_) => documents.extend(reader.node()?),
            _ => {}
        }
    }
}

impl<'a> Reader<'a> {
    fn event(&mut self) -> Result<Event<'a>, String> {
        Ok(self.events.next().ok_or("the YAML ends too soon")?.map_err(|error| error.to_string())?.0)
    }

    /// The next node, or `None` at the end of a collection.
    fn node(&mut self) -> Result<Option<Value>, String> {
        let (anchor, value) = match self.event()? {
            Event::Alias(anchor) => (0, self.anchors.get(&anchor).ok_or("an alias refers to itself")?.clone()),
            Event::Scalar(text, style, anchor, tag) => (anchor, scalar(&text, style, tag.as_deref())),
            Event::SequenceStart(anchor, _) => {
                (anchor, std::iter::from_fn(|| self.node().transpose()).collect::<Result<Value, _>>()?)
            }
            Event::MappingStart(anchor, _) => (anchor, self.mapping()?),
            _ => return Ok(None),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(Some(value))
    }

    fn mapping(&mut self) -> Result<Value, String> {
        let (mut merged, mut own) = (Object::default(), Vec::new());
        while let Some(key) = self.node()? {
            let value = self.node()?.unwrap_or_default();
            match key {
                Value::Array(_) | Value::Object(_) => return Err("a key that is not a scalar has no JSON form".into()),
                Value::String(key) if *key == "<<" => {
                    for source in value.items().unwrap_or(std::slice::from_ref(&value)).iter().rev() {
                        let Value::Object(source) = source else { return Err("only mappings can be merged".into()) };
                        merged.extend(Object::clone(source));
                    }
                }
                _ => own.push((key.to_text(), value)),
            }
        }
        merged.extend(own);
        Ok(merged.into())
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    let is_string = match tag {
        None => style != ScalarStyle::Plain,
        Some(tag) => !tag.is_yaml_core_schema() || !["null", "bool", "int", "float"].contains(&tag.suffix.as_str()),
    };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let in_base = |prefix, base| u64::from_str_radix(text.strip_prefix(prefix)?, base).ok();
    match text {
        _ if is_string => text.into(),
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        ".nan" | ".NaN" | ".NAN" => f64::NAN.into(),
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => {
            if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY }.into()
        }
        // A leading zero means octal, as it does to both programs that are called yq.
        _ => match in_base("0x", 16).or(in_base("0o", 8)).or(in_base("0", 8)) {
            Some(number) => (number as f64).into(),
            None if unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') => {
                Value::parse_number(text).unwrap_or_else(|| text.into())
            }
            None => text.into(),
        },
    }
}
