//! Parses a word into its literal, quoted and expanded parts.

use std::rc::Rc;

use super::cursor::{Parsed, Parser, SEPARATORS};
use super::{List, Part, Word};
use crate::Bytes;
use crate::escapes::{self, Dialect};

/// The rules for the text of one kind of place.
#[derive(Clone, Copy)]
pub(super) struct Context {
    /// The bytes that end the text, unless they are quoted or nested.
    pub(super) ends: &'static [u8],
    /// An opening and a closing bracket, between which nothing ends the text.
    pub(super) nests: &'static [u8],
    /// The bytes that a backslash quotes, if the text is as good as in double quotes. Single quotes are then plain.
    pub(super) escapable: Option<&'static [u8]>,
}

pub(super) const WORD: Context = Context { ends: SEPARATORS, nests: b"", escapable: None };
pub(super) const REGEX: Context = Context { ends: b" \t\n;&)<>", nests: b"()", escapable: None };
pub(super) const SUBSCRIPT: Context = Context { ends: b"]\n", nests: b"[]", escapable: None };
pub(super) const HERE_DOCUMENT: Context = Context { ends: b"", nests: b"", escapable: Some(b"$`\\") };
pub(super) const LOOP_CLAUSE: Context = Context { ends: b";)", ..ARITHMETIC };
const ARITHMETIC: Context = Context { ends: b")", nests: b"()", escapable: Some(b"$`\\\"") };
const DOUBLE_QUOTED: Context = Context { ends: b"\"", nests: b"", escapable: Some(b"$`\\\"") };
/// The inside of `@(a|b)` and its kin.
const PATTERN_GROUP: Context = Context { ends: b")", nests: b"()", escapable: None };

fn push_literal(parts: &mut Vec<Part>, text: &[u8]) {
    match parts.last_mut() {
        Some(Part::Literal(last)) => last.extend(text),
        _ => parts.push(Part::Literal(text.to_vec())),
    }
}

impl Parser {
    /// Parses all of the text as one word, in which spaces are plain.
    pub fn whole_word(&mut self) -> Parsed<Vec<Part>> {
        self.parts(&Context { ends: b"", ..WORD })
    }

    /// Parses all of the text as a prompt, in which quotes are plain too.
    pub fn prompt(&mut self) -> Parsed<Vec<Part>> {
        self.parts(&HERE_DOCUMENT)
    }

    pub(super) fn word(&mut self) -> Parsed<Option<Word>> {
        self.skip_blanks();
        let start = self.at;
        let parts = self.parts(&WORD)?;
        Ok((self.at > start).then(|| Word { parts, text: self.since(start) }))
    }

    pub(super) fn required_word(&mut self) -> Parsed<Word> {
        self.word()?.ok_or_else(|| self.unexpected())
    }

    pub(super) fn parts(&mut self, context: &Context) -> Parsed<Vec<Part>> {
        self.check_depth()?;
        let (mut parts, mut depth) = (Vec::new(), 0usize);
        let (is_word, is_quoted) = (context.ends == SEPARATORS, context.escapable.is_some());
        while let Some(byte) = self.peek() {
            let next = self.rest().get(1).copied();
            if is_word && matches!(byte, b'<' | b'>') && next == Some(b'(') {
                self.at += 2;
                parts.push(Part::Process { list: self.substitution()?, is_written: byte == b'>' });
                continue;
            }
            if depth == 0 && context.ends.contains(&byte) {
                break;
            }
            self.at += 1;
            match (byte, next) {
                (b'\\', Some(b'\n')) => self.at += 1,
                (b'\\', Some(next)) if context.escapable.is_none_or(|escapable| escapable.contains(&next)) => {
                    self.at += 1;
                    parts.push(Part::Quoted(vec![next]));
                }
                (b'\'', _) if !is_quoted => parts.push(Part::Quoted(self.raw_up_to("'", false)?)),
                (b'$', Some(b'\'')) if !is_quoted || context.ends.contains(&b'}') => {
                    self.at += 1;
                    let (text, _) = escapes::decode(&self.raw_up_to("'", true)?, Dialect::Quote);
                    parts.push(Part::Quoted(text.into_iter().take_while(|byte| *byte != 0).collect()));
                }
                (b'$', Some(b'"')) if !is_quoted => {}
                (b'"', _) if !(is_quoted && context.ends.is_empty()) => {
                    parts.push(Part::DoubleQuoted(self.parts(&DOUBLE_QUOTED)?));
                    self.close("\"")?;
                }
                (b'`', _) => parts.push(Part::Command(self.backquoted(context.ends == b"\"")?)),
                (b'$', _) => match self.after_dollar(is_quoted)? {
                    Some(part) => parts.push(part),
                    None => push_literal(&mut parts, b"$"),
                },
                (b'?' | b'*' | b'+' | b'@' | b'!', Some(b'(')) if is_word && !self.sees("()") => {
                    self.at += 1;
                    push_literal(&mut parts, &[byte, b'(']);
                    parts.extend(self.parts(&PATTERN_GROUP)?);
                    self.close(")")?;
                    push_literal(&mut parts, b")");
                }
                _ => {
                    match context.nests {
                        [open, _] if *open == byte => depth += 1,
                        [_, close] if *close == byte => depth = depth.saturating_sub(1),
                        _ => {}
                    }
                    push_literal(&mut parts, &[byte]);
                }
            }
        }
        Ok(parts)
    }

    fn after_dollar(&mut self, is_quoted: bool) -> Parsed<Option<Part>> {
        Ok(if let Some(expression) = self.double_parentheses() {
            Some(Part::Arithmetic(expression.parts))
        } else if self.eat("(") {
            Some(Part::Command(self.substitution()?))
        } else if self.eat("[") {
            let expression = self.parts(&SUBSCRIPT)?;
            self.close("]").map(|()| Some(Part::Arithmetic(expression)))?
        } else if self.eat("{") {
            Some(self.braced_parameter(is_quoted)?)
        } else {
            self.bare_parameter()
        })
    }

    /// Parses `((expression))`. It reads nothing of `((a) | b)`, which is a subshell in a subshell.
    pub(super) fn double_parentheses(&mut self) -> Option<Word> {
        let start = self.at;
        if self.not_arithmetic.contains(&start) || !self.eat("((") {
            return None;
        }
        if let Ok(parts) = self.parts(&ARITHMETIC)
            && self.eat("))")
        {
            return Some(Word { parts, text: self.since(start) });
        }
        self.at = start;
        self.not_arithmetic.insert(start);
        None
    }

    /// Parses the commands of a substitution, and its closing parenthesis.
    fn substitution(&mut self) -> Parsed<Rc<List>> {
        let outer = std::mem::take(&mut self.documents);
        let list = self.list();
        self.documents.splice(..0, outer);
        let list = list?;
        self.expect(")").map(|()| Rc::new(list))
    }

    fn backquoted(&mut self, is_in_double_quotes: bool) -> Parsed<Rc<List>> {
        let (line, raw) = (self.line(), self.raw_up_to("`", true)?);
        let (mut text, mut bytes) = (Bytes::new(), raw.into_iter().peekable());
        let is_escapable = |next: &u8| b"$`\\".contains(next) || (is_in_double_quotes && *next == b'"');
        while let Some(byte) = bytes.next() {
            text.push(bytes.next_if(|next| byte == b'\\' && is_escapable(next)).unwrap_or(byte));
        }
        let mut inner = Parser::new(text, line);
        let list = inner.list()?;
        if inner.peek().is_some() { Err(inner.unexpected()) } else { Ok(Rc::new(list)) }
    }

    fn raw_up_to(&mut self, closer: &str, has_escapes: bool) -> Parsed<Bytes> {
        let start = self.at;
        while self.peek().is_some() && !self.sees(closer) {
            self.at += if has_escapes && self.sees("\\") && self.rest().len() > 1 { 2 } else { 1 };
        }
        let text = self.since(start);
        self.close(closer).map(|()| text)
    }
}
