//! Parses `$name` and `${...}`.

use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::words::{Context, SUBSCRIPT};
use super::{Operation, Parameter, Part, Subscript, name_length};
use crate::shown;

const SPECIAL: &[u8] = b"@*#?-$!";

const OPERAND: Context = Context { ends: b"}", nests: b"", escapable: None };
const QUOTED_OPERAND: Context = Context { escapable: Some(b"$`\\\"}"), ..OPERAND };
const PATTERN: Context = Context { ends: b"/}", ..OPERAND };
const OFFSET: Context = Context { ends: b":}", nests: b"?:", escapable: None };

impl Parser {
    pub(super) fn bare_parameter(&mut self) -> Option<Part> {
        let name = self.parameter_name(1)?;
        let is_bare = name_length(name.as_bytes()) > 0;
        let parameter = Parameter { name, subscript: None, is_indirect: false, is_bare, operation: Operation::Value };
        Some(Part::Parameter(Rc::new(parameter)))
    }

    fn parameter_name(&mut self, most_digits: usize) -> Option<String> {
        let rest = self.rest();
        let length = match rest.first()? {
            b'0'..=b'9' => rest.iter().take(most_digits).take_while(|byte| byte.is_ascii_digit()).count(),
            sign if SPECIAL.contains(sign) => 1,
            _ => name_length(rest),
        };
        let name = shown(&rest[..length]).into_owned();
        self.at += length;
        (length > 0).then_some(name)
    }

    /// Parses what follows `${`, up to and with the closing brace.
    pub(super) fn braced_parameter(&mut self, is_quoted: bool) -> Parsed<Part> {
        let start = self.at;
        if let Some(parameter) = self.parameter(is_quoted)?
            && self.eat("}")
        {
            return Ok(Part::Parameter(Rc::new(parameter)));
        }
        self.parts(&OPERAND)?;
        self.close("}")?;
        Ok(Part::BadSubstitution(self.since(start - 2)))
    }

    /// Parses a name with an optional subscript, as `read`, `unset` and `${!reference}` are given one.
    pub fn reference(&mut self) -> Option<Parameter> {
        let (name, subscript) = (self.parameter_name(usize::MAX)?, self.subscript().ok()?);
        self.peek().is_none().then_some(Parameter {
            name,
            subscript,
            is_indirect: false,
            is_bare: false,
            operation: Operation::Value,
        })
    }

    fn parameter(&mut self, is_quoted: bool) -> Parsed<Option<Parameter>> {
        let is_prefix = match self.rest() {
            [_, sign, b'}', ..] if SPECIAL.contains(sign) => true,
            [_, next, ..] => next.is_ascii_alphanumeric() || *next == b'_',
            _ => false,
        };
        let is_length = is_prefix && self.eat("#");
        let mut is_indirect = is_prefix && !is_length && self.eat("!");
        let Some(name) = self.parameter_name(usize::MAX) else { return Ok(None) };
        let subscript = self.subscript()?;
        let operation = match (self.rest(), &subscript) {
            _ if is_length => Operation::Length,
            ([b'}', ..], Some(Subscript::All { .. })) if is_indirect => Operation::Keys,
            (&[sign @ (b'@' | b'*'), b'}', ..], None) if is_indirect => {
                self.at += 1;
                Operation::Names { joins: sign == b'*' }
            }
            _ => self.operation(is_quoted)?,
        };
        is_indirect &= !matches!(operation, Operation::Keys | Operation::Names { .. });
        Ok(Some(Parameter { name, subscript, is_indirect, is_bare: false, operation }))
    }

    fn subscript(&mut self) -> Parsed<Option<Subscript>> {
        let joins = self.eat("[*]");
        if joins || self.eat("[@]") {
            return Ok(Some(Subscript::All { joins }));
        }
        if !self.eat("[") {
            return Ok(None);
        }
        let key = self.parts(&SUBSCRIPT)?;
        self.close("]").map(|()| Some(Subscript::Key(key)))
    }

    fn operation(&mut self, is_quoted: bool) -> Parsed<Operation> {
        let has_colon = matches!(self.rest(), [b':', b'-' | b'=' | b'?' | b'+', ..]) && self.eat(":");
        let &[sign, next, ..] = self.rest() else { return Ok(Operation::Value) };
        if !b"-=?+#%/:^,~@".contains(&sign) {
            return Ok(Operation::Value);
        }
        let is_doubled = next == sign && b"#%^,~".contains(&sign);
        self.at += 1 + usize::from(is_doubled);
        Ok(match sign {
            b'#' | b'%' => {
                Operation::Trim { is_suffix: sign == b'%', is_longest: is_doubled, pattern: self.parts(&OPERAND)? }
            }
            b'^' | b',' | b'~' => Operation::Case { sign, is_all: is_doubled, pattern: self.parts(&OPERAND)? },
            b'/' => self.replacement(next)?,
            b':' => {
                let offset = self.parts(&OFFSET)?;
                Operation::Slice { offset, length: self.eat(":").then(|| self.parts(&OPERAND)).transpose()? }
            }
            b'@' => {
                self.at += usize::from(next != b'}');
                Operation::Transform(next)
            }
            _ => {
                let word = self.parts(if is_quoted { &QUOTED_OPERAND } else { &OPERAND })?;
                Operation::Fallback { sign, has_colon, word }
            }
        })
    }

    fn replacement(&mut self, first: u8) -> Parsed<Operation> {
        let place = Some(first).filter(|first| b"/#%".contains(first));
        self.at += usize::from(place.is_some());
        // In `${path////_}` the pattern is a slash.
        let mut pattern = Vec::from_iter((place == Some(b'/') && self.eat("/")).then(|| Part::Literal(b"/".to_vec())));
        pattern.extend(self.parts(&PATTERN)?);
        let replacement = if self.eat("/") { self.parts(&OPERAND)? } else { Vec::new() };
        Ok(Operation::Replace { place, pattern, replacement })
    }
}
