//! Turns the words of a command into its arguments.

mod braces;
mod fields;
mod glob;
mod operations;
mod parameter;

pub use fields::is_space;
use fields::{Fields, PATTERN_SIGNS};

use crate::pattern::{Pattern, Rules};
use crate::shell::{Outcome, Shell};
use crate::syntax::{Assigned, Assignment, Parser, Part, Word, name_length};
use crate::{Bytes, quoting, shown};

/// Stands between `name=` and the elements in an argument of `declare`. No other argument can hold a NUL.
pub const ARRAY_MARK: u8 = 0;

/// Where a part of a word stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Word,
    /// The value of an assignment, in which a tilde after a colon counts too.
    Assignment,
    /// The unquoted word of `${name:-word}`, whose literal text is split as well.
    Operand,
    DoubleQuotes,
}

impl Shell {
    /// Expands words in full: braces, substitutions, splitting and file names.
    pub fn expand_words(&mut self, words: &[Word]) -> Outcome<Vec<Bytes>> {
        let mut arguments = Vec::with_capacity(words.len());
        for word in words {
            if let Some(text) = word.literal().filter(|text| !text.iter().any(|byte| b"*?[({~".contains(byte))) {
                arguments.push(text.to_vec());
                continue;
            }
            let has_brace = |part: &Part| matches!(part, Part::Literal(text) if text.contains(&b'{'));
            if self.state.options.braceexpand && word.parts.iter().any(has_brace) {
                braces::each_word(&word.parts, &mut |parts| self.expand_word(parts, &mut arguments))?;
            } else {
                self.expand_word(&word.parts, &mut arguments)?;
            }
        }
        Ok(arguments)
    }

    fn expand_word(&mut self, parts: &[Part], arguments: &mut Vec<Bytes>) -> Outcome<()> {
        let mut fields = Fields::splitting(&self.state);
        self.expand_parts(parts, Place::Word, &mut fields)?;
        for field in fields.finish() {
            let is_pattern = !self.state.options.noglob && field.may_be_pattern();
            match is_pattern.then(|| self.matching_paths(&field.escaped(PATTERN_SIGNS))).flatten() {
                Some(paths) if paths.is_empty() && self.state.options.failglob => {
                    return self.abandon(format_args!("no match: {}", shown(&field.text)));
                }
                Some(paths) if !paths.is_empty() || self.state.options.nullglob => arguments.extend(paths),
                _ => arguments.push(field.text),
            }
        }
        Ok(())
    }

    fn joined(&mut self, parts: &[Part], place: Place) -> Outcome<fields::Field> {
        let mut fields = Fields::joining();
        self.expand_parts(parts, place, &mut fields).map(|()| fields.into_only())
    }

    /// Expands a word that is neither split nor matched against file names.
    pub fn expand_text(&mut self, parts: &[Part]) -> Outcome<Bytes> {
        Ok(self.joined(parts, Place::Word)?.text)
    }

    pub fn expand_value(&mut self, parts: &[Part]) -> Outcome<Bytes> {
        Ok(self.joined(parts, Place::Assignment)?.text)
    }

    pub fn expand_quoted(&mut self, parts: &[Part]) -> Outcome<Bytes> {
        Ok(self.joined(parts, Place::DoubleQuotes)?.text)
    }

    /// Expands a word, with a backslash before each of these characters that was quoted.
    pub fn expand_escaped(&mut self, parts: &[Part], signs: &[u8]) -> Outcome<Bytes> {
        Ok(self.joined(parts, Place::Word)?.escaped(signs))
    }

    pub fn expand_pattern(&mut self, parts: &[Part], heeds_nocasematch: bool) -> Outcome<Pattern> {
        let ignores_case = heeds_nocasematch && self.state.options.nocasematch;
        Ok(Pattern::new(
            &self.expand_escaped(parts, PATTERN_SIGNS)?,
            Rules { is_utf8: self.state.is_utf8(), ignores_case },
        ))
    }

    /// Expands the substitutions in a text such as `$PS4`.
    pub fn expand_prompt(&mut self, text: &[u8]) -> Outcome<Bytes> {
        match Parser::new(text, self.state.line).prompt() {
            Ok(parts) => self.expand_quoted(&parts),
            Err(error) => self.abandon(error.message),
        }
    }

    pub fn expand_arithmetic(&mut self, parts: &[Part]) -> Outcome<i64> {
        if let [Part::Literal(text)] = parts {
            return self.evaluate(text);
        }
        let (mut text, mut depth) = (Bytes::new(), 0);
        for part in parts {
            let expanded = self.expand_quoted(std::slice::from_ref(part))?;
            if let Part::Literal(literal) = part {
                depth += literal.iter().map(|byte| i32::from(*byte == b'[') - i32::from(*byte == b']')).sum::<i32>();
            } else if depth > 0 {
                // A subscript is expanded again, and a key that came from a variable must stay as it is.
                text.extend(quoting::backslashed(&expanded, b"[]\\$`'\"~"));
                continue;
            }
            text.extend(expanded);
        }
        self.evaluate(&text)
    }

    fn expand_parts(&mut self, parts: &[Part], place: Place, fields: &mut Fields) -> Outcome<()> {
        let is_quoted = place == Place::DoubleQuotes;
        for (index, part) in parts.iter().enumerate() {
            match part {
                Part::Literal(text) if is_quoted => fields.push_quoted(text),
                Part::Literal(text) => self.expand_tildes(text, [index == 0, index + 1 == parts.len()], place, fields),
                Part::Quoted(text) => fields.push_quoted(text),
                Part::DoubleQuoted(inner) if inner.is_empty() => fields.push_quoted(b""),
                Part::DoubleQuoted(inner) => {
                    fields.in_double_quotes(|fields| self.expand_parts(inner, Place::DoubleQuotes, fields))?;
                }
                Part::Parameter(parameter) => self.expand_parameter(parameter, is_quoted, fields)?,
                Part::Command(list) => fields.push_value(&self.capture(list)?, is_quoted),
                Part::Arithmetic(inner) => {
                    fields.push_value(self.expand_arithmetic(inner)?.to_string().as_bytes(), is_quoted);
                }
                Part::Process { list, is_written } => {
                    fields.push_quoted(self.substitute_process(list, *is_written)?.as_bytes());
                }
                Part::Assignment(assignment) => fields.push_quoted(&self.assignment_as_argument(assignment)?),
                Part::BadSubstitution(text) => return self.abandon(format_args!("{}: bad substitution", shown(text))),
            }
        }
        Ok(())
    }

    fn expand_tildes(&mut self, text: &[u8], [is_first, is_last]: [bool; 2], place: Place, fields: &mut Fields) {
        // An argument that looks like an assignment gets an assignment's tildes.
        if let (length @ 1.., Place::Word, true) = (name_length(text), place, is_first && fields.is_splitting())
            && text.get(length) == Some(&b'=')
        {
            fields.push_literal(&text[..=length]);
            return self.expand_tildes(&text[length + 1..], [true, is_last], Place::Assignment, fields);
        }
        let is_colon = |byte: &u8| *byte == b':' && place == Place::Assignment;
        for (index, mut piece) in text.split_inclusive(is_colon).enumerate() {
            let end = piece.iter().position(|byte| *byte == b'/' || is_colon(byte));
            let (prefix, rest) = piece.split_at(end.unwrap_or(piece.len()));
            let variable = match prefix {
                b"~" => Some("HOME"),
                b"~+" => Some("PWD"),
                b"~-" => Some("OLDPWD"),
                _ => None,
            };
            let is_whole = (is_first || index > 0) && (is_last || end.is_some());
            if let Some(folder) = variable.filter(|_| is_whole).and_then(|name| self.state.variables.text(name)) {
                fields.push_quoted(folder);
                piece = rest;
            }
            if place == Place::Operand { fields.push_value(piece, false) } else { fields.push_literal(piece) }
        }
    }

    fn assignment_as_argument(&mut self, assignment: &Assignment) -> Outcome<Bytes> {
        let key = |key: &[u8]| [b"[", &quoting::in_single_quotes(key)[..], b"]"].concat();
        let sign = |appends| if appends { &b"+="[..] } else { b"=" };
        let mut text = Bytes::from(assignment.name.as_str());
        if let Some(subscript) = &assignment.subscript {
            text.extend(key(&self.expand_text(subscript)?));
        }
        text.extend(sign(assignment.appends));
        match &assignment.value {
            Assigned::Scalar(parts) => text.extend(self.expand_value(parts)?),
            Assigned::Array(elements) => {
                text.extend([ARRAY_MARK, b'(']);
                for (subscript, appends, value) in self.expand_elements(elements)? {
                    text.extend(subscript.iter().flat_map(|subscript| [&key(subscript), sign(appends)].concat()));
                    text.extend(quoting::in_single_quotes(&value).into_iter().chain([b' ']));
                }
                text.push(b')');
            }
        }
        Ok(text)
    }
}
