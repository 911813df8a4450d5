//! A cell as the caller gives it. Its JSON type alone decides what it is: no string is ever interpreted.

use std::borrow::Cow;

use rust_xlsxwriter::ExcelDateTime;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use skillcell_sdk::serde_json::{self, Value};
use unicode_width::UnicodeWidthStr;

/// Excel keeps 15 digits, and would turn the rest of a long identifier into zeros.
const MAX_EXACT: f64 = 1e15;

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct Cell {
    pub content: Content,
    pub is_bold: bool,
    format: Option<String>,
}

pub enum Content {
    Empty,
    Text(String),
    Number(f64),
    Boolean(bool),
    /// In days, as Excel counts them.
    Date(f64),
    Formula(String),
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    value: Option<Value>,
    formula: Option<String>,
    date: Option<String>,
    format: Option<String>,
    bold: Option<bool>,
}

impl TryFrom<Value> for Cell {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let fields = match value {
            Value::Object(_) => serde_json::from_value(value).map_err(|error| format!("in this cell: {error}"))?,
            _ => Fields { value: Some(value), ..Fields::default() },
        };
        let content = match (fields.value, fields.formula, fields.date) {
            (None | Some(Value::Null), None, None) => Content::Empty,
            (Some(Value::String(text)), None, None) => Content::Text(text),
            (Some(Value::Bool(value)), None, None) => Content::Boolean(value),
            (Some(Value::Number(number)), None, None) => match number.as_f64() {
                Some(value) if number.is_f64() || value.abs() < MAX_EXACT => Content::Number(value),
                _ => Content::Text(number.to_string()),
            },
            (Some(_), None, None) => return Err("a cell's value is a string, a number, a boolean or null".to_owned()),
            (None, Some(formula), None) => Content::Formula(formula),
            (None, None, Some(text)) => Content::Date(date(&text).ok_or_else(|| {
                format!("`{text}` is not a date from 1900 on, written as 2025-01-31 or 2025-01-31T14:30:00")
            })?),
            _ => return Err("a cell has only one of `value`, `formula` and `date`".to_owned()),
        };
        Ok(Self { content, is_bold: fields.bold.unwrap_or(false), format: fields.format })
    }
}

impl JsonSchema for Cell {
    fn schema_name() -> Cow<'static, str> {
        "Cell".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [
            {"type": "string"}, {"type": "number"}, {"type": "boolean"}, {"type": "null"},
            {
                "type": "object",
                "description": "One of `value`, `formula` and `date`, with its look.",
                "properties": {
                    "value": {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]},
                    "formula": {"type": "string", "description": "Such as `SUM(B2:B9)`: English names, and commas."},
                    "date": {"type": "string", "description": "`2025-01-31` or `2025-01-31T14:30:00`."},
                    "format": {"type": "string", "description": "An Excel number format, in place of the column's."},
                    "bold": {"type": "boolean"}
                },
                "additionalProperties": false
            }
        ]})
    }
}

impl Content {
    /// Whether it is likely to be shown at the right of its cell.
    pub fn is_numeric(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Date(_) | Self::Formula(_))
    }
}

impl Cell {
    pub fn number_format<'a>(&'a self, column_format: Option<&'a str>) -> Option<&'a str> {
        self.format.as_deref().or(column_format).filter(|format| !format.is_empty()).or(match self.content {
            Content::Date(days) if days.fract() == 0.0 => Some("yyyy-mm-dd"),
            Content::Date(_) => Some("yyyy-mm-dd hh:mm:ss"),
            // The general format would show these with an exponent.
            Content::Number(number) if number.fract() == 0.0 && (1e11..MAX_EXACT).contains(&number.abs()) => Some("0"),
            _ => None,
        })
    }

    /// In characters. A number that lacks room shows as `###`, so this errs on the wide side.
    pub fn width(&self, column_format: Option<&str>) -> f64 {
        let format = self.number_format(column_format).and_then(|format| format.split(';').next());
        let characters = match (&self.content, format) {
            (Content::Empty, _) => 0,
            (Content::Text(text), _) => text.lines().map(UnicodeWidthStr::width).max().unwrap_or(0),
            (Content::Boolean(_), _) => 5,
            (Content::Number(number), None) => number.to_string().len().min(12),
            (Content::Number(number), Some(format)) => {
                format!("{number:.0}").len().min(20) * 4 / 3 + format.trim_start_matches(['#', ',']).width()
            }
            (Content::Date(_), format) => {
                format.map_or(0, |format| format.width() + 5 * format.matches("mmmm").count())
            }
            // Its result is unknown: leave room for hundreds of millions.
            (Content::Formula(_), format) => 11 + format.map_or(0, |format| format.replace(['#', ','], "").width()),
        };
        characters as f64 * 1.1
    }
}

/// The crate's own parser reads what it does not understand as zero, so the shape is checked first.
fn date(text: &str) -> Option<f64> {
    let shape = text.replace(|c: char| c.is_ascii_digit(), "0").replace(' ', "T");
    matches!(shape.as_str(), "0000-00-00" | "0000-00-00T00:00" | "0000-00-00T00:00:00").then_some(())?;
    (text.get(11..13).unwrap_or("00") < "24").then_some(())?;
    Some(ExcelDateTime::parse_from_str(text).ok()?.to_excel())
}
