//! The built-in functions that search, cut and rewrite strings.

use std::ops::Range;

use super::{Machine, Outcome};
use crate::builtin::Builtin;
use crate::code::Target;
use crate::splitter::Splitter;
use crate::text::{self, Text, count_characters};
use crate::value::Value;
use crate::{dialect, number, special};

pub fn substring(text: &Text, start: f64, length: Option<f64>) -> Value {
    let (start, mut length) = (start.trunc(), length.unwrap_or(f64::INFINITY).trunc());
    // Neither program shortens the result when it starts before the string, and mawk even lengthens it.
    if start < 0.0 && !dialect::is_gawk() {
        length -= start;
    }
    Value::string(text.characters((start - 1.0) as usize, length as usize))
}

impl Machine<'_> {
    pub(super) fn index(&self, mut text: Text, mut sought: Text) -> usize {
        if self.patterns.ignores_case {
            (text, sought) = (text::lowercase(&text).into(), text::lowercase(&sought).into());
        }
        let found =
            if let [byte] = *sought { memchr::memchr(byte, &text) } else { memchr::memmem::find(&text, &sought) };
        found.map_or(0, |start| count_characters(&text[..start]) + 1)
    }

    /// `split` and `patsplit`. `between` receives the separators.
    pub(super) fn split(
        &mut self,
        builtin: Builtin,
        text: Text,
        array: Option<Value>,
        pattern: Option<Value>,
        between: Option<Value>,
    ) -> Outcome<usize> {
        let slot = if builtin == Builtin::Patsplit { special::FPAT } else { special::FS };
        let splitter = match pattern.unwrap_or_else(|| self.globals[slot].clone()) {
            pattern if builtin == Builtin::Patsplit => Splitter::Content(self.pattern(&pattern)?),
            Value::Regex(number) if self.code.regexes[number].is_empty() => Splitter::Characters,
            pattern @ Value::Regex(_) => Splitter::Separator(self.pattern(&pattern)?),
            separator => Splitter::new(&self.text(separator), &mut self.patterns)?,
        };
        let mut spans = Vec::with_capacity(16);
        splitter.split(&text, 0, usize::MAX, &mut spans);
        if let Some(Value::Array(array)) = array {
            array.set_list(spans.iter().map(|span| &text[span.clone()]));
        }
        if let Some(Value::Array(between)) = between {
            between.clear();
            let starts = [0].into_iter().chain(spans.iter().map(|span| span.end));
            let ends = spans.iter().map(|span| span.start).chain([text.len()]);
            for (index, (start, end)) in starts.zip(ends).enumerate() {
                if start < end || (1..spans.len()).contains(&index) || builtin == Builtin::Patsplit {
                    between.insert(&index.into(), Value::input(&text[start..end]));
                }
            }
        }
        Ok(spans.len())
    }

    /// `match`.
    pub(super) fn locate(&mut self, text: &[u8], pattern: &Value, groups: Option<Value>) -> Outcome<Value> {
        let pattern = self.pattern(pattern)?;
        let found = pattern.find_at(text, 0);
        let measure = |span: Range<usize>| -> [Value; 2] {
            [(count_characters(&text[..span.start]) + 1).into(), count_characters(&text[span]).into()]
        };
        if let Some(Value::Array(array)) = groups {
            array.clear();
            let separator = self.text(self.globals[special::SUBSEP].clone());
            let spans = found.clone().map(|found| pattern.groups(text, found)).unwrap_or_default();
            for (index, span) in spans.into_iter().enumerate().filter_map(|(index, span)| Some((index, span?))) {
                array.insert(&index.into(), Value::input(&text[span.clone()]));
                for (name, value) in ["start", "length"].into_iter().zip(measure(span)) {
                    array.insert(
                        &Value::string([index.to_string().as_bytes(), &separator, name.as_bytes()].concat()),
                        value,
                    );
                }
            }
        }
        [self.globals[special::RSTART], self.globals[special::RLENGTH]] =
            found.map_or([Value::Number(0.0), Value::Number(-1.0)], measure);
        Ok(self.globals[special::RSTART].clone())
    }

    /// `sub` and `gsub`. Returns how many matches were replaced.
    pub(super) fn substitute(&mut self, target: Target, is_global: bool) -> Outcome<usize> {
        let (address, replacement, pattern) = (self.address(target)?, self.pop_text(), self.pop());
        let pattern = self.pattern(&pattern)?;
        let text = self.load(&address)?.into_text(&self.conversion_format);
        let matches = pattern.matches(&text).take(if is_global { usize::MAX } else { 1 });
        let (result, count) = replace(&text, matches, |output, found| expand(output, &replacement, &text[found]));
        if count > 0 {
            self.store(&address, Value::string(result))?;
        }
        Ok(count)
    }

    pub(super) fn gensub(&mut self, pattern: &Value, replacement: &[u8], which: &[u8], text: &Text) -> Outcome<Value> {
        let pattern = self.pattern(pattern)?;
        let is_global = matches!(which.first(), Some(b'g' | b'G'));
        let (skipped, most) = if is_global { (0, usize::MAX) } else { ((number::leading(which) - 1.0) as usize, 1) };
        let (result, count) = replace(text, pattern.matches(text).skip(skipped).take(most), |output, found| {
            let (mut groups, mut rest) = (None, replacement);
            while let Some(&byte) = rest.split_off_first() {
                match (byte, rest.first()) {
                    (b'&', _) => output.extend_from_slice(&text[found.clone()]),
                    (b'\\', Some(digit @ b'0'..=b'9')) => {
                        let groups = groups.get_or_insert_with(|| pattern.groups(text, found.clone()));
                        let span = groups.get(usize::from(digit - b'0')).cloned().flatten();
                        output.extend_from_slice(&text[span.unwrap_or_default()]);
                        rest = &rest[1..];
                    }
                    (b'\\', Some(_)) => output.extend(rest.split_off_first()),
                    _ => output.push(byte),
                }
            }
        });
        Ok(Value::String(if count > 0 { result.into() } else { text.clone() }))
    }
}

/// Returns the new text, which is left empty if nothing matched, and the number of matches.
fn replace(
    text: &[u8],
    matches: impl Iterator<Item = Range<usize>>,
    mut write_replacement: impl FnMut(&mut Vec<u8>, Range<usize>),
) -> (Vec<u8>, usize) {
    let (mut output, mut copied, mut count) = (Vec::new(), 0, 0);
    for found in matches {
        output.reserve(text.len() - copied);
        output.extend_from_slice(&text[copied..found.start]);
        (copied, count) = (found.end, count + 1);
        write_replacement(&mut output, found);
    }
    if count > 0 {
        output.extend_from_slice(&text[copied..]);
    }
    (output, count)
}

/// Writes the replacement of `sub` or `gsub`, in which `&` stands for the match.
fn expand(output: &mut Vec<u8>, mut rest: &[u8], matched: &[u8]) {
    loop {
        let (piece, length): (&[u8], usize) = match rest {
            [] => return,
            [b'&', ..] => (matched, 1),
            [b'\\', b'&', ..] => (b"&", 2),
            [b'\\', b'\\', b'\\', b'\\', ..] => (b"\\\\", 4),
            [b'\\', b'\\', b'&', ..] | [b'\\', b'\\', b'\\', b'&', ..] => (b"\\", 2),
            [b'\\', b'\\', ..] if !dialect::is_gawk() => (b"\\", 2),
            _ => (&rest[..1], 1),
        };
        output.extend_from_slice(piece);
        rest = &rest[length..];
    }
}
