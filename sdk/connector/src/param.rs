//! A tool's parameters: their schema, and the check of its arguments.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{CURSOR, DEFAULT_LIMIT, Definition, MAX_LIMIT, OCCURRENCE, OVERWRITE, Returns, SAVE_AS, Tool};

/// One parameter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Param {
    /// What a model is told.
    pub description: String,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: Kind,
    /// Whether it may be left out.
    pub optional: bool,
    /// Its value if it is.
    pub default: Option<Value>,
    /// Whether the connector's own component supplies it, and no caller.
    pub internal: bool,
    /// The only values that it, or each of its elements, may have.
    #[serde(rename = "enum")]
    pub choices: Vec<Value>,
}

/// A parameter's type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "they are JSON's types, a file, and arrays of three of those")]
pub enum Kind {
    #[default]
    String,
    Integer,
    Number,
    Boolean,
    Strings,
    Integers,
    Object,
    Array,
    File,
    Files,
}

impl Kind {
    pub(crate) fn element(self) -> Option<Self> {
        match self {
            Self::Strings => Some(Self::String),
            Self::Integers => Some(Self::Integer),
            Self::Files => Some(Self::File),
            _ => None,
        }
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self, Self::Strings | Self::Integers | Self::Array | Self::Files)
    }

    pub(crate) fn has_files(self) -> bool {
        matches!(self, Self::File | Self::Files)
    }

    fn name(self) -> String {
        match self {
            _ if self.is_list() => "array".to_owned(),
            Self::File => "string".to_owned(),
            _ => format!("{self:?}").to_lowercase(),
        }
    }

    fn holds(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Integer, _) => value.is_i64() || value.is_u64(),
            (_, Value::Array(items)) => {
                self.is_list() && self.element().is_none_or(|kind| items.iter().all(|item| kind.holds(item)))
            }
            // A caller gives a path, and the host puts the file in its place.
            (Self::String | Self::File, Value::String(_))
            | (Self::Number, Value::Number(_))
            | (Self::Boolean, Value::Bool(_))
            | (Self::Object, Value::Object(_)) => true,
            _ => false,
        }
    }

    /// Models write `"7"` for 7, and 7 for an id that is text.
    pub(crate) fn coerce(self, value: Value) -> Value {
        match (self, self.element(), value) {
            (Self::String, _, Value::Number(number)) if !number.is_f64() => number.to_string().into(),
            (_, Some(kind), Value::Array(items)) => items.into_iter().map(|item| kind.coerce(item)).collect(),
            (_, Some(kind), Value::String(text)) => match serde_json::from_str(&text) {
                Ok(Value::Array(items)) => self.coerce(items.into()),
                _ => vec![kind.coerce(text.into())].into(),
            },
            (_, Some(kind), one) => vec![kind.coerce(one)].into(),
            (_, _, Value::String(text)) if !matches!(self, Self::String | Self::File) => {
                serde_json::from_str(&text).unwrap_or(text.into())
            }
            (.., value) => value,
        }
    }
}

impl Param {
    pub(crate) fn of(kind: Kind, description: &str) -> Self {
        Self { description: description.to_owned(), kind, optional: true, ..Self::default() }
    }

    /// The parameter that stands for each of this one's elements.
    pub(crate) fn element(&self) -> Self {
        Self { kind: self.kind.element().unwrap_or(Kind::Object), ..self.clone() }
    }

    pub(crate) fn allows(&self, value: &Value) -> bool {
        let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        self.kind.holds(value) && (self.choices.is_empty() || all.iter().all(|one| self.choices.contains(one)))
    }

    fn is_required(&self) -> bool {
        !self.optional && self.default.is_none()
    }

    fn schema(&self) -> Value {
        let mut one = json!({"type": self.kind.element().unwrap_or(self.kind).name()});
        if !self.choices.is_empty() {
            one["enum"] = self.choices.clone().into();
        }
        let mut schema = if self.kind.element().is_some() { json!({"type": "array", "items": one}) } else { one };
        schema["description"] = self.description.clone().into();
        if let Some(default) = &self.default {
            schema["default"] = default.clone();
        }
        schema
    }

    fn expected(&self) -> String {
        match self.kind.element() {
            _ if !self.choices.is_empty() => format!("one of {}", Value::from(self.choices.clone())),
            Some(kind) => format!("an array of {}s", kind.name()),
            None => format!("of the type {}", self.kind.name()),
        }
    }
}

impl Definition {
    /// What a tool can be called with.
    fn open_params(&self, tool: &Tool) -> BTreeMap<String, Param> {
        self.params_of(tool).into_iter().filter(|(_, param)| !param.internal).collect()
    }

    pub(crate) fn params_of(&self, tool: &Tool) -> BTreeMap<String, Param> {
        let named: Vec<_> = tool.holes().into_iter().chain(tool.later().iter().flat_map(Tool::holes)).collect();
        let mut params: BTreeMap<_, _> = self.params.clone();
        params.retain(|name, _| named.contains(name));
        params.extend(tool.params.clone());
        if tool.paging.is_some() {
            let limit = Param::of(Kind::Integer, &format!("The most to return, up to {MAX_LIMIT}."));
            params.insert("limit".to_owned(), Param { default: Some(DEFAULT_LIMIT.into()), ..limit });
            params.insert(CURSOR.to_owned(), Param::of(Kind::String, "From the last result, to get what follows it."));
        }
        if tool.returns == Returns::File {
            let path = Param::of(Kind::String, "The path in the workspace to save the file at.");
            params.insert(SAVE_AS.to_owned(), Param { optional: false, ..path });
            params
                .insert(OVERWRITE.to_owned(), Param::of(Kind::Boolean, "Whether it may replace a file that is there."));
        }
        if tool.once {
            let description = "Leave it as it is to retry. A call with the same arguments as a recent one is carried \
                out only once, so give 2, then 3, only to do the very same thing again on purpose.";
            let occurrence = Param { default: Some(1.into()), ..Param::of(Kind::Integer, description) };
            params.insert(OCCURRENCE.to_owned(), occurrence);
        }
        params
    }

    /// The parameters of a tool that are the paths of files to send.
    pub fn file_params(&self, tool: &Tool) -> Vec<String> {
        self.open_params(tool).into_iter().filter(|(_, param)| param.kind.has_files()).map(|(name, _)| name).collect()
    }

    /// The JSON Schema of a tool's arguments.
    pub fn input_schema(&self, tool: &Tool) -> Value {
        let params = self.open_params(tool);
        let required: Vec<_> = params.iter().filter(|(_, param)| param.is_required()).map(|(name, _)| name).collect();
        let properties: Map<_, _> = params.iter().map(|(name, param)| (name.clone(), param.schema())).collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    /// A tool's arguments with their defaults, or what is wrong with them.
    pub fn arguments(&self, tool: &Tool, given: &Map<String, Value>) -> Result<Map<String, Value>, String> {
        let params = self.open_params(tool);
        if let Some(unknown) = given.keys().find(|&name| !params.contains_key(name)) {
            let known: Vec<_> = params.keys().map(String::as_str).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(format!("there is no parameter `{unknown}`; it has {known}"));
        }
        let mut arguments = Map::new();
        for (name, param) in params {
            let value = given.get(&name).filter(|value| !value.is_null()).or(param.default.as_ref());
            match value.map(|value| param.kind.coerce(value.clone())) {
                Some(value) if param.allows(&value) => drop(arguments.insert(name, value)),
                Some(_) => return Err(format!("`{name}` must be {}", param.expected())),
                None if param.is_required() => return Err(format!("`{name}` is missing")),
                None => {}
            }
        }
        Ok(arguments)
    }
}
