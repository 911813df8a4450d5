//! The builtins for strings, and for conversion to and from them.

use jaq_core::ValT;

use super::Builtin;
use crate::value::{Error, Result, Value};
use crate::{arithmetic, json};

pub fn all() -> Vec<Builtin> {
    functions! {
        "tostring" => |input| Ok(input.into_string()),
        "tojson" => |input| Ok(input.to_string().into()),
        "fromjson" => |input| parse(input.text()?),
        "tonumber" => |input| {
            let number = if let Value::String(text) = &input { parse(text)? } else { input.clone() };
            if number.kind() == "number" { Ok(number) } else { Err(input.error("cannot be parsed as a number")) }
        },
        "toboolean" => |input| {
            input.to_text().parse().map(Value::Bool).map_err(|_| input.error("cannot be parsed as a boolean"))
        },
        "_fraction" => |_, digits| Value::from_num(&format!(".{}", digits.text()?)),
        "utf8bytelength" => |input| Ok(input.text()?.len().into()),
        "ascii_downcase" => |input| Ok(input.text()?.to_ascii_lowercase().into()),
        "ascii_upcase" => |input| Ok(input.text()?.to_ascii_uppercase().into()),
        "startswith" => |input, start| Ok(input.text()?.starts_with(start.text()?).into()),
        "endswith" => |input, end| Ok(input.text()?.ends_with(end.text()?).into()),
        "ltrimstr" => |input, start| Ok(strip(input, &start, |text, start| text.strip_prefix(start))),
        "rtrimstr" => |input, end| Ok(strip(input, &end, |text, end| text.strip_suffix(end))),
        "trim" => |input| Ok(input.text()?.trim().into()),
        "ltrim" => |input| Ok(input.text()?.trim_start().into()),
        "rtrim" => |input| Ok(input.text()?.trim_end().into()),
        "split" => |input, separator| Ok(arithmetic::split(input.text()?, separator.text()?)),
        "join" => |input, separator| join(input, &separator),
        "explode" => |input| Ok(input.text()?.chars().map(|letter| Value::from(letter as usize)).collect()),
        "implode" => |input| {
            let letter = |code: &Value| Ok(char::from_u32(code.number()? as i64 as u32).unwrap_or(char::REPLACEMENT_CHARACTER));
            input.items()?.iter().map(letter).collect::<Result<String>>().map(Value::from)
        },
    }
}

fn parse(text: &str) -> Result {
    json::parse(text).map_err(|message| Error::str(format_args!("{message} (while parsing '{text}')")))
}

/// Leaves the input as it is unless both values are strings.
fn strip(input: Value, affix: &Value, strip: for<'a> fn(&'a str, &str) -> Option<&'a str>) -> Value {
    let (Value::String(text), Value::String(affix)) = (&input, affix) else { return input };
    strip(text, affix).map(Value::from).unwrap_or(input)
}

fn join(items: Value, separator: &Value) -> Result {
    let mut joined = Value::from("");
    for (index, item) in items.values().enumerate() {
        if index > 0 {
            joined = (joined + separator.clone())?;
        }
        let item = item?;
        joined = (joined + if matches!(item.kind(), "number" | "boolean") { item.into_string() } else { item })?;
    }
    Ok(joined)
}
