//! Expands `${...}`: finds the value or the elements, and applies the operator.

use super::{Fields, Place};
use crate::builtins::declaration;
use crate::shell::{Outcome, Shell};
use crate::state::{Key, Value};
use crate::syntax::{Operation, Parameter, Parser, Part, Subscript};
use crate::{Bytes, characters, quoting, shown};

/// What a parameter stands for.
enum Found {
    One(Option<Bytes>),
    /// With whether the elements are joined when they are quoted, as those of `$*` are.
    Many(Vec<Bytes>, bool),
}

impl Shell {
    /// The place that a subscript names in the array `name`.
    pub fn key(&mut self, name: &str, subscript: &[Part]) -> Outcome<Key> {
        let text = self.expand_quoted(subscript)?;
        self.key_of_text(name, text)
    }

    pub fn key_of_text(&mut self, name: &str, text: Bytes) -> Outcome<Key> {
        if self.state.variables.get(name).is_some_and(|variable| variable.value.is_associative()) {
            return Ok(Key::Name(text));
        }
        Ok(Key::Index(match self.evaluate(&text)? {
            index @ 0.. => index,
            from_end => from_end + self.state.variable(name).map_or(0, |variable| variable.value.next_index()),
        }))
    }

    pub(super) fn expand_parameter(
        &mut self,
        parameter: &Parameter,
        is_quoted: bool,
        fields: &mut Fields,
    ) -> Outcome<()> {
        if let Some(referent) = self.state.variables.referent(&parameter.name).filter(|_| parameter.is_indirect) {
            fields.push_value(referent.as_bytes(), is_quoted);
            return Ok(());
        }
        if let Some(target) = self.target(parameter)? {
            let target = Parameter { operation: parameter.operation.clone(), ..target };
            return self.expand_parameter(&target, is_quoted, fields);
        }
        let name = &parameter.name;
        let found = match &parameter.operation {
            Operation::Length => Found::One(Some(self.length(parameter)?.to_string().into())),
            Operation::Names { joins } => {
                let set =
                    self.state.variables.visible().into_iter().filter(|(_, it)| !matches!(it.value, Value::Unset));
                Found::Many(
                    set.map(|(name, _)| name).filter(|it| it.starts_with(name)).map(Bytes::from).collect(),
                    *joins,
                )
            }
            Operation::Keys => {
                let variable = self.state.variable(name).unwrap_or_default();
                let keys = variable.value.entries().into_iter().map(|(key, _)| key.into_text());
                Found::Many(keys.collect(), joins(parameter) == Some(true))
            }
            Operation::Fallback { sign, has_colon, word } => {
                let (found, key) = self.find(parameter)?;
                let is_set = match &found {
                    Found::One(text) => text.as_ref().is_some_and(|text| !has_colon || !text.is_empty()),
                    Found::Many(texts, _) => !(texts.is_empty() || (*has_colon && *texts == [b""])),
                };
                match (sign, is_set) {
                    (b'+', true) | (b'-', false) if !word.is_empty() => {
                        return self.expand_parts(
                            word,
                            if is_quoted { Place::DoubleQuotes } else { Place::Operand },
                            fields,
                        );
                    }
                    (b'+', false) if matches!(&found, Found::Many(texts, _) if texts.is_empty()) => found,
                    (b'+', _) | (b'-', false) => Found::One(None),
                    (_, true) => found,
                    (b'=', _) => Found::One(Some(self.assign_default(name, key, word)?)),
                    _ if word.is_empty() => return self.die(format_args!("{name}: parameter null or not set")),
                    _ => return self.expand_text(word).and_then(|it| self.die(format_args!("{name}: {}", shown(&it)))),
                }
            }
            Operation::Slice { offset, length } => self.slice(parameter, offset, length.as_deref())?,
            Operation::Transform(letter @ (b'a' | b'A')) => {
                Found::One(self.state.variable(name).map(|variable| match (letter, &variable.value) {
                    (b'a', _) => variable.letters().into(),
                    (_, Value::Text(text)) if variable.letters().is_empty() => {
                        [name.as_bytes(), b"=", &quoting::single(text)].concat()
                    }
                    _ => declaration(name, &variable, quoting::single),
                }))
            }
            operation => {
                let mut found = self.find_set(parameter)?;
                let texts = match &mut found {
                    Found::One(text) => text.as_mut_slice(),
                    Found::Many(texts, _) => texts,
                };
                self.operate(operation, texts)?;
                found
            }
        };
        self.push_found(found, is_quoted, fields);
        Ok(())
    }

    fn push_found(&self, found: Found, is_quoted: bool, fields: &mut Fields) {
        match found {
            Found::One(text) => fields.push_value(&text.unwrap_or_default(), is_quoted),
            Found::Many(texts, true) if is_quoted || !fields.is_splitting() => {
                let separator = characters::each(self.state.separators(), self.state.is_utf8()).next();
                fields.push_value(&texts.join(separator.unwrap_or_default()), is_quoted);
            }
            Found::Many(texts, _) => {
                fields.note_list(texts.is_empty());
                for (index, text) in texts.iter().enumerate() {
                    if index > 0 {
                        fields.end_element();
                    }
                    fields.push_value(text, is_quoted);
                }
            }
        }
    }

    /// The parameter that `${!name}` names, or the element that a reference stands for.
    fn target(&mut self, parameter: &Parameter) -> Outcome<Option<Parameter>> {
        let referent = self.state.variables.referent(&parameter.name);
        let text = match (referent, parameter.is_indirect) {
            (Some(referent), false) if referent.contains('[') => referent.into(),
            (_, false) => return Ok(None),
            (_, true) => match self.find(parameter)?.0 {
                Found::One(Some(text)) => text,
                Found::Many(texts, _) => texts.join(&b' '),
                Found::One(None) => {
                    return self.abandon(format_args!("{}: invalid indirect expansion", parameter.name));
                }
            },
        };
        match Parser::new(&*text, self.state.line).reference() {
            Some(target) => Ok(Some(target)),
            None => self.abandon(format_args!("{}: invalid variable name", shown(&text))),
        }
    }

    /// The parameter's value, and the key of its element.
    fn find(&mut self, parameter: &Parameter) -> Outcome<(Found, Option<Key>)> {
        let name = &parameter.name;
        Ok(match (&parameter.subscript, joins(parameter)) {
            (None, Some(joins)) => (Found::Many(self.state.arguments.iter().cloned().collect(), joins), None),
            (_, Some(joins)) => {
                let variable = self.state.variable(name).unwrap_or_default();
                (Found::Many(variable.value.entries().into_iter().map(|(_, text)| text.clone()).collect(), joins), None)
            }
            (Some(Subscript::Key(subscript)), _) => {
                let key = self.key(name, subscript)?;
                if matches!(key, Key::Index(..0)) {
                    self.warn(format_args!("{name}: bad array subscript"));
                }
                (Found::One(self.state.variable(name).and_then(|it| it.value.get(&key).cloned())), Some(key))
            }
            _ => (Found::One(self.state.parameter(name)), None),
        })
    }

    /// The parameter's value, which under `set -u` must be set.
    fn find_set(&mut self, parameter: &Parameter) -> Outcome<Found> {
        match self.find(parameter)? {
            (Found::One(None), key) if self.state.options.nounset => {
                let subscript = key.map(|key| format!("[{}]", shown(&key.into_text()))).unwrap_or_default();
                let sign = if crate::syntax::as_name(parameter.name.as_bytes()).is_some() { "" } else { "$" };
                self.die(format_args!("{sign}{}{subscript}: unbound variable", parameter.name))
            }
            (found, _) => Ok(found),
        }
    }

    /// Whether `name` or `name[subscript]` has a value, for `test -v`.
    pub fn is_set(&mut self, reference: &[u8]) -> Outcome<bool> {
        let Some(parameter) = Parser::new(reference, self.state.line).reference() else {
            // A key that has been expanded already can hold a quote or a bracket.
            let split = reference
                .strip_suffix(b"]")
                .and_then(|it| Some(it.split_at(it.iter().position(|byte| *byte == b'[')?)));
            let Some((name, key)) = split else { return Ok(false) };
            return Ok(self
                .state
                .variable(&shown(name))
                .is_some_and(|it| it.value.get(&Key::Name(key[1..].to_vec())).is_some()));
        };
        Ok(match self.find(&parameter)?.0 {
            Found::One(text) => text.is_some(),
            Found::Many(texts, _) => !texts.is_empty(),
        })
    }

    fn length(&mut self, parameter: &Parameter) -> Outcome<usize> {
        Ok(match (&parameter.subscript, joins(parameter)) {
            (None, Some(_)) => self.state.arguments.len(),
            (_, Some(_)) => self.state.variable(&parameter.name).map_or(0, |variable| variable.value.count()),
            _ => match self.find_set(parameter)? {
                Found::One(Some(text)) => characters::count(&text, self.state.is_utf8()),
                _ => 0,
            },
        })
    }

    fn assign_default(&mut self, name: &str, key: Option<Key>, word: &[Part]) -> Outcome<Bytes> {
        if crate::syntax::as_name(name.as_bytes()).is_none() {
            return self.abandon(format_args!("${name}: cannot assign in this way"));
        }
        let text = self.expand_value(word)?;
        self.assign(name, key, text.clone(), false).map(|()| text)
    }

    fn slice(&mut self, parameter: &Parameter, offset: &[Part], length: Option<&[Part]>) -> Outcome<Found> {
        let offset = self.expand_arithmetic(offset)?;
        let length = length.map(|length| self.expand_arithmetic(length)).transpose()?;
        let start_in =
            |count: i64| Some(if offset < 0 { offset + count } else { offset }).filter(|at| (0..=count).contains(at));
        let Some(joins) = joins(parameter) else {
            let Found::One(Some(text)) = self.find_set(parameter)? else { return Ok(Found::One(None)) };
            let is_utf8 = self.state.is_utf8();
            let count = characters::count(&text, is_utf8) as i64;
            let Some(start) = start_in(count) else { return Ok(Found::One(None)) };
            let end =
                length.map_or(count, |length| length.saturating_add(if length < 0 { count } else { start }).min(count));
            if end < start {
                return self.abandon("substring expression < 0");
            }
            let [start, end] = [start, end].map(|index| characters::offset(&text, index as usize, is_utf8));
            return Ok(Found::One(Some(text[start..end].to_vec())));
        };
        if length.is_some_and(|length| length < 0) {
            return self.abandon("substring expression < 0");
        }
        let most = length.and_then(|length| length.try_into().ok()).unwrap_or(usize::MAX);
        let variable = self.state.variable(&parameter.name).unwrap_or_default();
        let texts = match (&parameter.subscript, &variable.value) {
            (None, _) => start_in(self.state.arguments.len() as i64 + 1).map(|start| {
                [&self.state.name]
                    .into_iter()
                    .chain(&*self.state.arguments)
                    .skip(start as usize)
                    .take(most)
                    .cloned()
                    .collect()
            }),
            (_, value @ Value::Indexed(elements)) => start_in(value.next_index())
                .map(|start| elements.range(start..).take(most).map(|it| it.1.clone()).collect()),
            (_, value) => start_in(value.next_index()).map(|start| {
                value.entries().into_iter().skip(start as usize).take(most).map(|it| it.1.clone()).collect()
            }),
        };
        Ok(Found::Many(texts.unwrap_or_default(), joins))
    }
}

/// If the parameter stands for all of its elements, whether those are joined when they are quoted.
fn joins(parameter: &Parameter) -> Option<bool> {
    match (&parameter.subscript, parameter.name.as_str()) {
        (Some(Subscript::All { joins }), _) => Some(*joins),
        (None, "@") => Some(false),
        (None, "*") => Some(true),
        _ => None,
    }
}
