//! Evaluates the integer expressions of `$(( ))`, straight from their text.

use crate::shell::{Outcome, Shell};
use crate::state::Key;
use crate::syntax::{Parser, name_length};
use crate::{has_stack_left, shown};

/// The binary operators with their precedence. A longer spelling comes before any that it starts with.
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1),
    ("&&", 2),
    ("==", 6),
    ("!=", 6),
    ("<<", 8),
    (">>", 8),
    ("<=", 7),
    (">=", 7),
    ("**", 11),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];
const ASSIGNERS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "^=", "|="];
/// How deep a variable's value may name other variables, as in bash.
const MAX_DEPTH: u32 = 1024;

impl Shell {
    pub fn evaluate(&mut self, text: &[u8]) -> Outcome<i64> {
        let mut evaluator = Evaluator { shell: self, text, rest: text.trim_ascii(), is_skipping: false };
        let value = if evaluator.rest.is_empty() { 0 } else { evaluator.sequence()? };
        if evaluator.rest.is_empty() { Ok(value) } else { evaluator.error("syntax error in expression") }
    }
}

struct Evaluator<'a> {
    shell: &'a mut Shell,
    text: &'a [u8],
    /// What has not been read. It never starts with a space.
    rest: &'a [u8],
    /// Whether this is the side of `&&`, `||` or `?:` that is not taken.
    is_skipping: bool,
}

/// A variable's name, and the text of its subscript.
type Place<'a> = (&'a str, Option<&'a [u8]>);

impl<'a> Evaluator<'a> {
    fn error<T>(&self, cause: &str) -> Outcome<T> {
        let (text, token) = (shown(self.text.trim_ascii()), shown(self.rest));
        self.shell.abandon(format_args!("{text}: {cause} (error token is \"{token}\")"))
    }

    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        taken
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token.as_bytes()) && !self.take(token.len()).is_empty()
    }

    fn skipping_if(&mut self, skips: bool, parse: impl FnOnce(&mut Self) -> Outcome<i64>) -> Outcome<i64> {
        let earlier = self.is_skipping;
        self.is_skipping |= skips;
        let value = parse(self);
        self.is_skipping = earlier;
        value
    }

    fn sequence(&mut self) -> Outcome<i64> {
        let mut value = self.assignment()?;
        while self.eat(",") {
            value = self.assignment()?;
        }
        Ok(value)
    }

    fn assignment(&mut self) -> Outcome<i64> {
        let start = self.rest;
        if let Some(place) = self.place()
            && !self.rest.starts_with(b"==")
            && let Some(assigner) = ASSIGNERS.into_iter().find(|assigner| self.eat(assigner))
        {
            let (key, operator) = (self.key(place)?, &assigner[..assigner.len() - 1]);
            let earlier = if operator.is_empty() { None } else { Some(self.load(place.0, &key)?) };
            let value = self.assignment()?;
            let value = earlier.map_or(Ok(value), |earlier| self.apply(operator, earlier, value))?;
            return self.store(place.0, key, value);
        }
        self.rest = start;
        self.choice()
    }

    fn choice(&mut self) -> Outcome<i64> {
        let condition = self.binary(1)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let first = self.skipping_if(condition == 0, Self::sequence)?;
        if !self.eat(":") {
            return self.error("`:' expected for conditional expression");
        }
        let second = self.skipping_if(condition != 0, Self::choice)?;
        Ok(if condition != 0 { first } else { second })
    }

    fn binary(&mut self, lowest: u8) -> Outcome<i64> {
        let mut left = self.unary()?;
        while let Some(first) = self.rest.first()
            && let Some(&(operator, precedence)) =
                OPERATORS.iter().find(|(it, _)| it.as_bytes()[0] == *first && self.rest.starts_with(it.as_bytes()))
            && precedence >= lowest
        {
            self.take(operator.len());
            let skips = (operator == "&&" && left == 0) || (operator == "||" && left != 0);
            let right = self.skipping_if(skips, |this| this.binary(precedence + u8::from(operator != "**")))?;
            left = self.apply(operator, left, right)?;
        }
        Ok(left)
    }

    fn apply(&self, operator: &str, left: i64, right: i64) -> Outcome<i64> {
        Ok(match operator {
            _ if self.is_skipping => 0,
            "/" | "%" if right == 0 => return self.error("division by 0"),
            "**" if right < 0 => return self.error("exponent less than 0"),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            "/" => left.wrapping_div(right),
            "%" => left.wrapping_rem(right),
            "**" => (0..63).rev().fold(1, |power: i64, bit| {
                power.wrapping_mul(power).wrapping_mul(if right >> bit & 1 == 1 { left } else { 1 })
            }),
            "<<" => left.wrapping_shl(right as u32),
            ">>" => left.wrapping_shr(right as u32),
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            "&&" => (left != 0 && right != 0).into(),
            "||" => (left != 0 || right != 0).into(),
            "==" => (left == right).into(),
            "!=" => (left != right).into(),
            "<" => (left < right).into(),
            "<=" => (left <= right).into(),
            ">" => (left > right).into(),
            _ => (left >= right).into(),
        })
    }

    fn unary(&mut self) -> Outcome<i64> {
        if !has_stack_left() {
            return self.error("expression recursion level exceeded");
        }
        let start = self.rest;
        let before = self.step();
        if let Some(place) = self.place() {
            let key = self.key(place)?;
            let value = self.load(place.0, &key)?;
            return match before.or_else(|| self.step()) {
                Some(step) => {
                    self.store(place.0, key, value.wrapping_add(step)).map(|new| before.map_or(value, |_| new))
                }
                None => Ok(value),
            };
        }
        self.rest = start;
        match self.rest.first() {
            Some(b'0'..=b'9') => self.number(),
            Some(b'(' | b'!' | b'~' | b'-' | b'+') => match self.take(1) {
                b"!" => Ok((self.unary()? == 0).into()),
                b"~" => Ok(!self.unary()?),
                b"-" => Ok(self.unary()?.wrapping_neg()),
                b"+" => self.unary(),
                _ => {
                    self.sequence().and_then(|value| if self.eat(")") { Ok(value) } else { self.error("missing `)'") })
                }
            },
            _ => self.error("syntax error: operand expected"),
        }
    }

    fn step(&mut self) -> Option<i64> {
        if self.eat("++") { Some(1) } else { self.eat("--").then_some(-1) }
    }

    fn number(&mut self) -> Outcome<i64> {
        let length = self.rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"#@_".contains(byte)).count();
        let token = &self.rest[..length];
        let (radix, digits) = match (token, token.iter().position(|byte| *byte == b'#')) {
            (_, Some(at)) => (shown(&token[..at]).parse().unwrap_or(0), &token[at + 1..]),
            ([b'0', b'x' | b'X', digits @ ..], _) => (16, digits),
            ([b'0', digits @ ..], _) => (8, digits),
            _ => (10, token),
        };
        if !(2..=64).contains(&radix) || token.ends_with(b"#") {
            return self.error("invalid integer constant");
        }
        let value = digits.iter().try_fold(0i64, |value, digit| {
            let digit = match digit {
                b'A'..=b'Z' if radix > 36 => u32::from(digit - b'A') + 36,
                b'@' => 62,
                b'_' => 63,
                _ => char::from(*digit).to_digit(36)?,
            };
            (digit < radix).then(|| value.wrapping_mul(radix.into()).wrapping_add(digit.into()))
        });
        let Some(value) = value else { return self.error("value too great for base") };
        self.take(length);
        Ok(value)
    }

    fn place(&mut self) -> Option<Place<'a>> {
        let (rest, length) = (self.rest, name_length(self.rest));
        let name = str::from_utf8(&rest[..length]).ok().filter(|name| !name.is_empty())?;
        let (mut end, mut depth) = (length, 0);
        while depth > 0 || (end == length && rest.get(end) == Some(&b'[')) {
            match rest.get(end)? {
                b'[' => depth += 1,
                b']' => depth -= 1,
                b'\\' => end += 1,
                _ => {}
            }
            end += 1;
        }
        self.take(end);
        Some((name, (end > length).then(|| &rest[length + 1..end - 1])))
    }

    fn key(&mut self, (name, subscript): Place) -> Outcome<Option<Key>> {
        let Some(subscript) = subscript.filter(|_| !self.is_skipping) else { return Ok(None) };
        let parts = Parser::new(subscript, 0).whole_word().or_else(|_| self.error("bad array subscript"))?;
        self.shell.key(name, &parts).map(Some)
    }

    fn load(&mut self, name: &str, key: &Option<Key>) -> Outcome<i64> {
        if self.is_skipping {
            return Ok(0);
        }
        let variable = self.shell.state.variable(name);
        match variable.as_ref().and_then(|variable| variable.value.get(key.as_ref().unwrap_or(&Key::Index(0)))) {
            Some(_) if self.shell.arithmetic_depth >= MAX_DEPTH => self.error("expression recursion level exceeded"),
            Some(text) => {
                self.shell.arithmetic_depth += 1;
                let value = self.shell.evaluate(text);
                self.shell.arithmetic_depth -= 1;
                value
            }
            None if self.shell.state.options.nounset && variable.as_ref().is_none_or(|it| !it.value.is_array()) => {
                self.shell.die(format_args!("{name}: unbound variable"))
            }
            None => Ok(0),
        }
    }

    fn store(&mut self, name: &str, key: Option<Key>, value: i64) -> Outcome<i64> {
        if !self.is_skipping {
            self.shell.assign(name, key, value.to_string().into(), false)?;
        }
        Ok(value)
    }
}
