//! Replaces secrets with their placeholders, in each spelling that a server is likely to echo.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;

use crate::pieces::Pieces;
use crate::{Binding, Denial, Effect, ToolSpec};

/// The most bytes that one byte of a secret takes, as in `%252541`: a URL in a URL in a URL.
const WIDEST_SPELLING: usize = 7;

/// Finds secrets as they are and in base64, with any of their characters URL- or JSON-escaped.
pub struct Redactor(Source);

enum Source {
    Fixed(Arc<Patterns>),
    /// Gives the redactor of the secrets that are stored at this moment.
    Live(Box<dyn Fn() -> Arc<Redactor> + Send + Sync>),
}

#[derive(Default)]
struct Patterns {
    /// Each secret's pattern and placeholder, the longest secret first in case it holds another.
    patterns: Vec<(Regex, String)>,
    /// The most bytes that a match can have.
    longest: usize,
    /// Whether a secret has a space, or a character beyond ASCII.
    has_spaces: bool,
    has_unicode: bool,
    /// What is also looked for in whole content. A guest needs its responses intact, so its own redactor has none.
    pieces: Pieces,
}

impl Default for Redactor {
    fn default() -> Self {
        Self(Source::Fixed(Arc::default()))
    }
}

impl Redactor {
    pub(crate) fn new(bindings: &[Binding]) -> Self {
        Self(Source::Fixed(Arc::new(Patterns::new(bindings))))
    }

    /// A redactor for what a model is sent, which also finds pieces of the secrets in whole content.
    pub fn with_pieces(bindings: &[Binding]) -> Self {
        let mut patterns = Patterns::new(bindings);
        for binding in bindings {
            let value = binding.value.expose();
            patterns.pieces.add(value, &base64_forms(value.as_bytes()), binding.placeholder());
        }
        Self(Source::Fixed(Arc::new(patterns)))
    }

    /// A redactor that calls `latest` at each use, so that it also finds secrets that are stored later.
    pub fn live(latest: impl Fn() -> Arc<Self> + Send + Sync + 'static) -> Self {
        Self(Source::Live(Box::new(latest)))
    }

    /// The redactor of the secrets as they are now, which is cheaper for many pieces of text.
    pub fn snapshot(self: &Arc<Self>) -> Arc<Self> {
        match &self.0 {
            Source::Fixed(_) => self.clone(),
            Source::Live(latest) => latest(),
        }
    }

    fn patterns(&self) -> Arc<Patterns> {
        match &self.0 {
            Source::Fixed(patterns) => patterns.clone(),
            Source::Live(latest) => latest().patterns(),
        }
    }

    /// Redacts whole text.
    pub fn text(&self, text: String) -> String {
        self.patterns().text(text)
    }

    /// The placeholder of one of its secrets, if `text` has one.
    pub fn placeholder_in(&self, text: &str) -> Option<String> {
        self.patterns().patterns.iter().map(|(_, placeholder)| placeholder).find(|it| text.contains(*it)).cloned()
    }

    /// Redacts a JSON value. A number that holds a secret becomes a string, so the result is still JSON.
    pub fn json(&self, value: Value) -> Value {
        self.patterns().json(value)
    }

    /// The same denial with no secret in it.
    pub fn denial(&self, Denial { skill, attempt, rule, remedy }: Denial) -> Denial {
        Denial { skill, attempt: self.text(attempt), rule: self.text(rule), remedy: remedy.map(|it| self.text(it)) }
    }

    /// Redacts the paths, URL or text of an effect.
    pub fn effect(&self, effect: &Effect) -> Effect {
        let redacted = serde_json::to_string(effect).and_then(|json| serde_json::from_str(&self.text(json)));
        redacted.unwrap_or_else(|_| effect.clone())
    }

    /// Redacts a tool's description and the text in its schemas. Names and types stay, so that it can still be called.
    pub fn tool(&self, mut spec: ToolSpec) -> ToolSpec {
        let patterns = self.patterns();
        spec.description = patterns.text(spec.description);
        spec.output_schema.iter_mut().chain([&mut spec.input_schema]).for_each(|schema| patterns.schema(schema));
        spec
    }

    /// Redacts whole content.
    pub fn bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        self.patterns().bytes(bytes)
    }

    /// Starts to redact content that comes in chunks.
    pub fn stream(&self) -> Redacting {
        Redacting { patterns: self.patterns(), held: Vec::new() }
    }
}

impl Patterns {
    fn new(bindings: &[Binding]) -> Self {
        // A value such as "placeholder" cannot be hidden by its own placeholder, and would grow at each redaction.
        let mut bindings: Vec<_> =
            bindings.iter().filter(|binding| !binding.placeholder().contains(binding.value.expose())).collect();
        bindings.sort_by_key(|binding| Reverse(binding.value.expose().len()));
        let pattern = |binding: &&Binding| {
            let value = binding.value.expose();
            let mut forms: Vec<String> =
                base64_forms(value.as_bytes()).iter().map(|form| spelled(form, true)).collect();
            forms.insert(0, spelled(value, false));
            let regex = RegexBuilder::new(&forms.join("|")).unicode(false).size_limit(usize::MAX).build();
            (regex.unwrap_or_else(|_| unreachable!("every byte is escaped")), binding.placeholder())
        };
        let longest =
            bindings.first().map_or(0, |binding| (binding.value.expose().len() * 4 / 3 + 4) * WIDEST_SPELLING);
        Self {
            patterns: bindings.iter().map(pattern).collect(),
            longest,
            has_spaces: bindings.iter().any(|binding| binding.value.expose().contains(' ')),
            has_unicode: bindings.iter().any(|binding| !binding.value.expose().is_ascii()),
            pieces: Pieces::default(),
        }
    }

    fn may_be_in_a_match(&self, byte: u8) -> bool {
        byte.is_ascii_graphic() || (byte == b' ' && self.has_spaces) || (!byte.is_ascii() && self.has_unicode)
    }

    fn text(&self, text: String) -> String {
        String::from_utf8(self.bytes(text.into_bytes()))
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    fn json(&self, value: Value) -> Value {
        match value {
            _ if self.patterns.is_empty() => value,
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.json(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, field)| (self.text(key), self.json(field))).collect()
            }
            _ => {
                let written = value.to_string();
                Some(self.text(written.clone())).filter(|text| *text != written).map_or(value, Value::from)
            }
        }
    }

    fn schema(&self, schema: &mut Value) {
        match schema {
            Value::String(text) => *text = self.text(std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.schema(item)),
            Value::Object(fields) => fields
                .iter_mut()
                .filter(|(key, field)| field.is_object() || !["type", "required", "$ref"].contains(&key.as_str()))
                .for_each(|(_, field)| self.schema(field)),
            _ => {}
        }
    }

    fn bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        if self.patterns.is_empty() { bytes } else { self.pieces.redact(self.clear(&bytes, bytes.len()).0) }
    }

    /// Redacts the matches that start before `end`. Returns the result, and how many bytes it used up.
    fn clear(&self, bytes: &[u8], end: usize) -> (Vec<u8>, usize) {
        let (mut cleared, mut done) = (Vec::with_capacity(end), 0);
        let mut next: Vec<_> = self.patterns.iter().map(|(pattern, _)| pattern.find(bytes)).collect();
        loop {
            let found =
                next.iter().zip(&self.patterns).filter_map(|(found, (_, placeholder))| Some(((*found)?, placeholder)));
            let Some((first, placeholder)) =
                found.min_by_key(|(found, _)| found.start()).filter(|(found, _)| found.start() < end)
            else {
                break;
            };
            cleared.extend(&bytes[done..first.start()]);
            cleared.extend(placeholder.as_bytes());
            done = first.end();
            for (found, (pattern, _)) in next.iter_mut().zip(&self.patterns) {
                if found.is_some_and(|found| found.start() < done) {
                    *found = pattern.find_at(bytes, done);
                }
            }
        }
        cleared.extend(&bytes[done..end.max(done)]);
        (cleared, end.max(done))
    }
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Redactor(..)")
    }
}

/// Redacts a stream. Wherever it is cut into chunks, the result is the same.
pub struct Redacting {
    patterns: Arc<Patterns>,
    held: Vec<u8>,
}

impl Redacting {
    /// Takes a chunk, and returns all that can no longer be the start of a secret.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.held.extend(chunk);
        // So a stream of lines is never held up, and one of words seldom is.
        let tail = self.held.iter().rev().take(self.patterns.longest);
        let open = tail.take_while(|&&byte| self.patterns.may_be_in_a_match(byte)).count();
        let (cleared, used) = self.patterns.clear(&self.held, self.held.len() - open);
        self.held.drain(..used);
        cleared
    }

    /// Returns the rest.
    pub fn finish(self) -> Vec<u8> {
        self.patterns.clear(&self.held, self.held.len()).0
    }
}

/// The value's own base64, and the part of it that stays the same at each offset in a longer text.
fn base64_forms(value: &[u8]) -> Vec<String> {
    let at_offset = |offset: usize| {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..offset], value].concat());
        encoded[(offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6].to_owned()
    };
    vec![STANDARD_NO_PAD.encode(value), at_offset(0), at_offset(1), at_offset(2)]
}

/// A pattern for `text` in which each character may be spelled in any of its ways.
fn spelled(text: &str, is_base64: bool) -> String {
    let ways = |c: char| {
        let bytes = c.to_string().into_bytes();
        let literal: String = bytes.iter().map(|byte| format!(r"\x{byte:02x}")).collect();
        let url: String = bytes.iter().map(|byte| format!("%(?:25){{0,2}}{byte:02x}")).collect();
        let json: String = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect();
        let other = match c {
            '+' if is_base64 => "|-".to_owned(),
            '/' if is_base64 => r"|_|\\/".to_owned(),
            ' ' => r"|\+|%(?:25)?2[bB]".to_owned(),
            '/' | '"' | '\\' => format!(r"|\\{literal}"),
            _ => String::new(),
        };
        format!("(?:(?i:{url}|{json}){other}|{literal})")
    };
    text.chars().map(ways).collect()
}
