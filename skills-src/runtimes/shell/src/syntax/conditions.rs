//! Parses what stands between `[[` and `]]`.

use super::cursor::{Parsed, Parser};
use super::words::REGEX;
use super::{Condition, Word};

pub fn is_unary_test(word: &[u8]) -> bool {
    matches!(word, [b'-', letter] if b"abcdefghknoprstuvwxzGLNORS".contains(letter))
}

pub fn is_binary_test(word: &[u8]) -> bool {
    let operators = ["=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];
    operators.iter().any(|operator| operator.as_bytes() == word)
}

impl Parser {
    pub(super) fn bracketed_condition(&mut self) -> Parsed<Condition> {
        let condition = self.either()?;
        self.expect_word("]]").map(|()| condition)
    }

    fn either(&mut self) -> Parsed<Condition> {
        let left = self.both()?;
        Ok(if self.eat("||") { Condition::Or(left.into(), self.either()?.into()) } else { left })
    }

    fn both(&mut self) -> Parsed<Condition> {
        let left = self.single()?;
        self.skip_lines()?;
        Ok(if self.eat("&&") { Condition::And(left.into(), self.both()?.into()) } else { left })
    }

    fn single(&mut self) -> Parsed<Condition> {
        self.check_depth()?;
        self.skip_lines()?;
        if self.eat_word("!") {
            return Ok(Condition::Not(self.single()?.into()));
        }
        if self.eat("(") {
            let inner = self.either()?;
            return self.expect(")").map(|()| Condition::Group(inner.into()));
        }
        let first = self.operand()?;
        if is_unary_test(&first.text) {
            return Ok(Condition::Unary(first.text, self.operand()?));
        }
        if self.eat_word("=~") {
            self.skip_blanks();
            let start = self.at;
            let regex = Word { parts: self.parts(&REGEX)?, text: self.since(start) };
            return Ok(Condition::Binary(first, b"=~".to_vec(), regex));
        }
        let operator = match self.rest() {
            [sign @ (b'<' | b'>'), ..] => vec![*sign],
            _ => self.plain_word().to_vec(),
        };
        if !is_binary_test(&operator) {
            return Ok(Condition::Unary(b"-n".to_vec(), first));
        }
        self.at += operator.len();
        Ok(Condition::Binary(first, operator, self.operand()?))
    }

    fn operand(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        if self.plain_word() == b"]]" { Err(self.unexpected()) } else { self.required_word() }
    }
}
