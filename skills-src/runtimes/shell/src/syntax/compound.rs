//! Parses the commands that a reserved word or a bracket opens.

use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::words::LOOP_CLAUSE;
use super::{Arm, ArmEnding, Kind, List, Word, as_name};
use crate::{Bytes, unavailable};

impl Parser {
    pub(super) fn compound(&mut self) -> Parsed<Option<Kind>> {
        if let Some(expression) = self.double_parentheses() {
            return Ok(Some(Kind::Arithmetic(expression)));
        }
        if self.eat("(") {
            let list = self.filled_list()?;
            return self.expect(")").map(|()| Some(Kind::Subshell(list)));
        }
        let (start, word) = (self.at, self.plain_word().to_vec());
        self.at += word.len();
        Ok(Some(match &word[..] {
            b"{" => Kind::Group(self.list_up_to("}")?),
            b"[[" => Kind::Condition(self.bracketed_condition()?),
            b"if" => self.if_command()?,
            b"for" => self.for_command()?,
            b"case" => self.case_command()?,
            b"while" | b"until" => Kind::While {
                condition: self.list_up_to("do")?,
                body: self.list_up_to("done")?,
                is_until: word == b"until",
            },
            b"function" => {
                let name = self.required_word()?.text;
                self.function(name)?
            }
            b"select" => match self.for_command()? {
                Kind::For { name, words, body } => Kind::Select { name, words, body },
                _ => return Err(self.unexpected()),
            },
            b"coproc" => return Err(self.error(unavailable("coproc"))),
            _ => {
                self.at = start;
                return Ok(None);
            }
        }))
    }

    fn list_up_to(&mut self, closer: &str) -> Parsed<List> {
        let list = self.filled_list()?;
        self.expect_word(closer).map(|()| list)
    }

    /// Parses what follows a function's name.
    pub(super) fn function(&mut self, name: Bytes) -> Parsed<Kind> {
        self.skip_blanks();
        let start = self.at;
        if !(self.eat("(") && self.expect(")").is_ok()) {
            self.at = start;
        }
        self.skip_lines()?;
        let body_start = self.at;
        let body = self.command()?;
        if matches!(body.kind, Kind::Simple { .. } | Kind::Function { .. }) {
            self.at = body_start;
            return Err(self.unexpected());
        }
        Ok(Kind::Function { name, body: Rc::new(body) })
    }

    fn if_command(&mut self) -> Parsed<Kind> {
        let mut branches = vec![(self.list_up_to("then")?, self.filled_list()?)];
        while self.eat_word("elif") {
            branches.push((self.list_up_to("then")?, self.filled_list()?));
        }
        let otherwise = if self.eat_word("else") { self.filled_list()? } else { List::new() };
        self.expect_word("fi").map(|()| Kind::If { branches, otherwise })
    }

    fn for_command(&mut self) -> Parsed<Kind> {
        self.skip_blanks();
        if self.eat("((") {
            let (start, condition, step) = (self.clause(";")?, self.clause(";")?, self.clause("))")?);
            return Ok(Kind::ArithmeticFor { start, condition, step, body: self.loop_body()? });
        }
        let name = as_name(self.plain_word()).map(str::to_owned).ok_or_else(|| self.unexpected())?;
        self.at += name.len();
        self.skip_lines()?;
        let mut words = self.eat_word("in").then(Vec::new);
        while let Some(words) = &mut words
            && let Some(word) = self.word()?
        {
            words.push(word);
        }
        Ok(Kind::For { name, words, body: self.loop_body()? })
    }

    fn clause(&mut self, closer: &str) -> Parsed<Word> {
        let start = self.at;
        let word = Word { parts: self.parts(&LOOP_CLAUSE)?, text: self.since(start).trim_ascii().to_vec() };
        self.expect(closer).map(|()| word)
    }

    fn loop_body(&mut self) -> Parsed<List> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if self.eat_word("{") {
            return self.list_up_to("}");
        }
        self.expect_word("do")?;
        self.list_up_to("done")
    }

    fn case_command(&mut self) -> Parsed<Kind> {
        let (subject, mut arms) = (self.required_word()?, Vec::new());
        self.skip_lines()?;
        self.expect_word("in")?;
        loop {
            self.skip_lines()?;
            if self.eat_word("esac") {
                return Ok(Kind::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = vec![self.required_word()?];
            while self.expect("|").is_ok() {
                patterns.push(self.required_word()?);
            }
            self.expect(")")?;
            let body = self.list()?;
            let endings = [(";;&", ArmEnding::TryNext), (";;", ArmEnding::Stop), (";&", ArmEnding::FallThrough)];
            let ending = match endings.into_iter().find(|(token, _)| self.eat(token)) {
                Some((_, ending)) => ending,
                None if self.plain_word() == b"esac" => ArmEnding::Stop,
                None => return Err(self.unexpected()),
            };
            arms.push(Arm { patterns, body, ending });
        }
    }
}
