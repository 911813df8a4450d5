//! Steps through the tokens of a filter.

use jaq_core::load::lex::{self, Tok};

use super::{Grammar, Result};

impl<'s> Grammar<'s, '_> {
    pub(super) fn peek(&self) -> &'s str {
        self.rest.first().map_or("", |token| token.0)
    }

    pub(super) fn accept(&mut self, text: &str) -> bool {
        self.peek() == text && self.rest.split_off_first().is_some()
    }

    pub(super) fn unexpected(&self) -> String {
        format!("syntax error, unexpected {}", self.rest.first().map_or("end", |token| token.0))
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(format!("{}, expecting {text}", self.unexpected())) }
    }

    pub(super) fn end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.unexpected()) }
    }

    pub(super) fn name(&mut self, fits: fn(&Tok<&'s str>) -> bool) -> Result<&'s str> {
        let name = self.rest.first().filter(|token| fits(&token.1)).ok_or_else(|| self.unexpected())?.0;
        self.accept(name);
        Ok(name)
    }

    /// Parses all that is between brackets, if the next token opens with `bracket`.
    pub(super) fn block<T>(&mut self, bracket: char, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let [lex::Token(text, Tok::Block(tokens)), rest @ ..] = self.rest else { return Ok(None) };
        if !text.starts_with(bracket) {
            return Ok(None);
        }
        self.rest = rest;
        let mut inner = Self::new(&tokens[..tokens.len() - 1]);
        let parsed = parse(&mut inner)?;
        inner.end().map(|()| Some(parsed))
    }

    pub(super) fn list<T>(&mut self, separator: &str, parse: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.rest.is_empty() {
            items.push(parse(self)?);
            if !self.accept(separator) {
                break;
            }
        }
        Ok(items)
    }
}
