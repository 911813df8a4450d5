//! Gathers the results of a word's parts, and splits them at `$IFS`.

use std::ops::Range;

use crate::state::State;
use crate::{Bytes, characters, quoting};

/// The characters that mean something in a pattern.
pub const PATTERN_SIGNS: &[u8] = b"\\*?[]()|+@!^-";

#[derive(Default)]
pub struct Field {
    pub text: Bytes,
    quoted: Vec<Range<usize>>,
    has_wildcard: bool,
}

impl Field {
    pub fn may_be_pattern(&self) -> bool {
        self.has_wildcard
    }

    /// The text with a backslash before each of these characters that was quoted.
    pub fn escaped(&self, signs: &[u8]) -> Bytes {
        let (mut result, mut done) = (Bytes::new(), 0);
        for range in &self.quoted {
            result.extend(&self.text[done..range.start]);
            result.extend(quoting::backslashed(&self.text[range.clone()], signs));
            done = range.end;
        }
        result.extend(&self.text[done..]);
        result
    }
}

#[derive(Default)]
pub struct Fields {
    /// `$IFS`, or `None` if the result is one text.
    separators: Option<Bytes>,
    is_utf8: bool,
    done: Vec<Field>,
    /// The field that is being written. A pair of quotes starts one, even with nothing between them.
    present: Option<Field>,
    /// Whether white space has just ended a field, so that a separator next to it does not end another.
    follows_space: bool,
    /// Whether every `$@` or `${array[@]}` in the present quotes had no elements, if there was one.
    lists_were_empty: Option<bool>,
}

pub fn is_space(character: &[u8]) -> bool {
    matches!(character, b" " | b"\t" | b"\n" | b"\r")
}

impl Fields {
    pub fn splitting(state: &State) -> Self {
        let separators = state.separators().to_vec();
        Self { is_utf8: !separators.is_ascii() && state.is_utf8(), separators: Some(separators), ..Self::default() }
    }

    pub fn joining() -> Self {
        Self::default()
    }

    pub fn is_splitting(&self) -> bool {
        self.separators.is_some()
    }

    /// Quotes around a list without elements start no field, unless something else in them has text.
    pub fn in_double_quotes<T>(&mut self, expand: impl FnOnce(&mut Self) -> T) -> T {
        let (was_started, outer) = (self.present.is_some(), self.lists_were_empty.take());
        let result = expand(self);
        let only_empty_lists = std::mem::replace(&mut self.lists_were_empty, outer) == Some(true);
        self.present.take_if(|field| only_empty_lists && !was_started && field.text.is_empty());
        result
    }

    pub fn note_list(&mut self, is_empty: bool) {
        *self.lists_were_empty.get_or_insert(true) &= is_empty;
    }

    pub fn push_quoted(&mut self, text: &[u8]) {
        let field = self.present.get_or_insert_default();
        field.quoted.push(field.text.len()..field.text.len() + text.len());
        field.text.extend(text);
    }

    pub fn push_literal(&mut self, text: &[u8]) {
        if !text.is_empty() {
            let field = self.present.get_or_insert_default();
            field.has_wildcard |= self.separators.is_some() && text.iter().any(|byte| b"*?[(".contains(byte));
            field.text.extend(text);
        }
    }

    /// Adds the result of a substitution, which is split unless it is quoted.
    pub fn push_value(&mut self, text: &[u8], is_quoted: bool) {
        if is_quoted {
            return self.push_quoted(text);
        }
        let Some(separators) = self.separators.clone() else { return self.push_literal(text) };
        let (mut start, mut at) = (0, 0);
        for character in characters::each(text, self.is_utf8) {
            at += character.len();
            if separators.windows(character.len()).any(|separator| separator == character) {
                self.push_literal(&text[start..at - character.len()]);
                self.separate(is_space(character));
                start = at;
            }
        }
        self.push_literal(&text[start..]);
    }

    fn separate(&mut self, is_space: bool) {
        let field = self.present.take();
        let (was_started, makes_empty) = (field.is_some(), !is_space && !self.follows_space);
        self.done.extend(field.or_else(|| makes_empty.then(Field::default)));
        self.follows_space = is_space && (was_started || self.follows_space);
    }

    /// Ends one element of `$@` or of an array.
    pub fn end_element(&mut self) {
        if self.is_splitting() { self.separate(true) } else { self.push_quoted(b" ") }
    }

    pub fn finish(mut self) -> Vec<Field> {
        self.done.extend(self.present);
        self.done
    }

    pub fn into_only(self) -> Field {
        self.present.unwrap_or_default()
    }
}
