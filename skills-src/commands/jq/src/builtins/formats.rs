//! The formats, such as `@csv` and `@sh`.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Builtin;
use crate::value::{Result, Value};

pub fn all() -> Vec<Builtin> {
    functions! {
        "@text" => |input| Ok(Value::String(input.to_text())),
        "@json" => |input| Ok(input.to_string().into()),
        "@html" => |input| {
            let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('\'', "&apos;"), ('"', "&quot;")];
            Ok(escape(&input.to_text(), &entities).into())
        },
        "@uri" => |input| {
            let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.!~*'()".contains(&byte) {
                true => char::from(byte).to_string(),
                false => format!("%{byte:02X}"),
            };
            Ok(input.to_text().bytes().map(encode).collect::<String>().into())
        },
        "@csv" => |input| row(input.items()?, ",", "", |text| format!("\"{}\"", text.replace('"', "\"\""))),
        "@tsv" => |input| {
            row(input.items()?, "\t", "", |text| escape(text, &[('\\', "\\\\"), ('\t', "\\t"), ('\n', "\\n"), ('\r', "\\r")]))
        },
        "@sh" => |input| {
            let words = if let Value::Array(items) = &input { items } else { std::slice::from_ref(&input) };
            row(words, " ", "null", |text| format!("'{}'", text.replace('\'', "'\\''")))
        },
        "@base64" => |input| Ok(BASE64_STANDARD.encode(input.to_text().as_bytes()).into()),
        "@base64d" => |input| {
            let bytes = decode_base64(&input.to_text()).ok_or_else(|| input.error("is not valid base64 data"))?;
            Ok(String::from_utf8_lossy(&bytes).into_owned().into())
        },
    }
}

/// Applies the replacements in order, so the first must be that of the escape character.
fn escape(text: &str, replacements: &[(char, &str)]) -> String {
    replacements.iter().fold(text.to_owned(), |text, (letter, escaped)| text.replace(*letter, escaped))
}

fn row(cells: &[Value], separator: &str, null: &str, quote: fn(&str) -> String) -> Result {
    let cells = cells.iter().map(|cell| match cell {
        Value::String(text) => Ok(quote(text).replace('\0', "\\0")),
        Value::Array(_) | Value::Object(_) => Err(cell.error("is not valid in a row of plain values")),
        _ if cell.is_null() || cell.as_number().is_some_and(f64::is_nan) => Ok(null.to_owned()),
        _ => Ok(cell.to_string()),
    });
    Ok(cells.collect::<Result<Vec<_>>>()?.join(separator).into())
}

/// As in jq, padding is optional and ends the data.
fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let lenient = base64::engine::general_purpose::NO_PAD.with_decode_allow_trailing_bits(true);
    base64::engine::GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(text.split('=').next()?).ok()
}
