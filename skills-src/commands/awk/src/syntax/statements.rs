//! Parses statements.

use super::lexer::Token;
use super::tree::{Expression, Place, Statement};
use super::{Parsed, Parser};
use crate::code::{Comparison, Flow, Redirection};
use crate::dialect;

impl Parser {
    pub(super) fn block(&mut self) -> Parsed<Statement> {
        self.expect("{")?;
        let statements = self.statements()?;
        self.expect("}")?;
        Ok(statements)
    }

    fn statements(&mut self) -> Parsed<Statement> {
        let mut statements = Vec::new();
        loop {
            while self.take("\n") || self.take(";") {}
            if matches!(self.peek(), Token::Symbol("}" | "case" | "default")) {
                return Ok(Statement::Block(statements));
            }
            statements.push(self.statement()?);
        }
    }

    fn statement(&mut self) -> Parsed<Statement> {
        self.skip_line_breaks();
        if self.is_at("{") {
            self.block()
        } else if self.take(";") {
            Ok(Statement::Block(Vec::new()))
        } else if self.take("if") {
            let (condition, then) = (self.condition()?, self.statement()?);
            self.skip_line_breaks();
            let otherwise = if self.take("else") { self.statement()? } else { Statement::Block(Vec::new()) };
            Ok(Statement::If(condition, Box::new([then, otherwise])))
        } else if self.take("while") {
            let condition = self.condition()?;
            Ok(Statement::Loop { condition, step: None, body: Box::new(self.statement()?), tests_first: true })
        } else if self.take("for") {
            self.for_loop()
        } else if self.take("switch") {
            self.switch()
        } else {
            let statement = self.simple_statement()?;
            self.end_of_statement().map(|()| statement)
        }
    }

    fn is_at_end_of_statement(&self) -> bool {
        matches!(self.peek(), Token::Symbol(";" | "\n" | "}") | Token::End)
    }

    pub(super) fn end_of_statement(&mut self) -> Parsed<()> {
        if !self.is_at_end_of_statement() {
            return Err(self.unexpected());
        }
        self.take(";");
        Ok(())
    }

    fn simple_statement(&mut self) -> Parsed<Statement> {
        Ok(match self.advance() {
            Token::Symbol(keyword @ ("print" | "printf")) => self.print(keyword == "printf")?,
            Token::Symbol("do") => {
                let body = Box::new(self.statement()?);
                self.skip_line_breaks();
                self.expect("while")?;
                Statement::Loop { condition: self.condition()?, step: None, body, tests_first: false }
            }
            Token::Symbol("break") => Statement::Break,
            Token::Symbol("continue") => Statement::Continue,
            Token::Symbol(keyword @ ("next" | "nextfile")) if self.is_in_begin_or_end => {
                return Err(self.error(format_args!("{keyword} cannot be used in BEGIN or END")));
            }
            Token::Symbol("next") => Statement::Leave(Flow::Next),
            Token::Symbol("nextfile") => Statement::Leave(Flow::NextFile),
            Token::Symbol("exit") => Statement::Exit(self.optional_expression()?),
            Token::Symbol("return") if self.function.is_none() => {
                return Err(self.error("return is outside a function"));
            }
            Token::Symbol("return") => Statement::Return(self.optional_expression()?),
            Token::Symbol("delete") => Statement::Delete(self.array()?),
            _ => {
                self.position -= 1;
                Statement::Expression(self.expression()?)
            }
        })
    }

    fn optional_expression(&mut self) -> Parsed<Option<Expression>> {
        if self.is_at_end_of_statement() || self.is_at(")") { Ok(None) } else { self.expression().map(Some) }
    }

    fn condition(&mut self) -> Parsed<Expression> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")").map(|()| condition)
    }

    fn for_loop(&mut self) -> Parsed<Statement> {
        self.expect("(")?;
        let start = match self.optional_expression()? {
            Some(Expression::In(name, array)) if self.take(")") => {
                let Expression::Place(Place::Variable(variable)) = *name else { return Err(self.unexpected()) };
                return Ok(Statement::ForIn(variable, array, Box::new(self.statement()?)));
            }
            start => start,
        };
        self.expect(";")?;
        self.skip_line_breaks();
        let condition = self.optional_expression()?.unwrap_or(Expression::Number(1.0));
        self.expect(";")?;
        self.skip_line_breaks();
        let step = self.optional_expression()?;
        self.expect(")")?;
        let rounds = Statement::Loop { condition, step, body: Box::new(self.statement()?), tests_first: true };
        Ok(Statement::Block(start.map(Statement::Expression).into_iter().chain([rounds]).collect()))
    }

    fn switch(&mut self) -> Parsed<Statement> {
        // The tests all run before any case does, so a global can hold the subject even in a recursive function.
        let subject = self.new_global();
        let start = Expression::Assign(Place::Variable(subject), Box::new(self.condition()?));
        self.skip_line_breaks();
        self.expect("{")?;
        self.skip_line_breaks();
        let mut cases = Vec::new();
        while !self.take("}") {
            let test = if self.take("default") {
                None
            } else {
                self.expect("case")?;
                let operands = Box::new([Expression::Place(Place::Variable(subject)), self.expression()?]);
                let is_regex = matches!(operands[1], Expression::Regex(_));
                Some(if is_regex {
                    Expression::Match(operands)
                } else {
                    Expression::Compare(Comparison::Equal, operands)
                })
            };
            self.expect(":")?;
            cases.push((test, self.statements()?));
        }
        Ok(Statement::Block(vec![Statement::Expression(start), Statement::Switch(cases)]))
    }

    fn redirection(&self) -> Option<Redirection> {
        match self.peek() {
            Token::Symbol(">") => Some(Redirection::File),
            Token::Symbol(">>") => Some(Redirection::Append),
            Token::Symbol("|") => Some(Redirection::Command),
            _ => None,
        }
    }

    fn print(&mut self, is_formatted: bool) -> Parsed<Statement> {
        self.is_in_print = true;
        let has_values = !self.is_at_end_of_statement() && self.redirection().is_none();
        let mut values = if has_values { self.expression_list()? } else { Vec::new() };
        if let [Expression::Group(group)] = &mut values[..] {
            values = std::mem::take(group);
        }
        if is_formatted && values.is_empty() {
            return Err(self.error("printf needs a format"));
        }
        let mut output = None;
        if let Some(redirection) = self.redirection() {
            self.advance();
            output = Some((redirection, if dialect::is_gawk() { self.concatenation()? } else { self.expression()? }));
        }
        self.is_in_print = false;
        Ok(Statement::Print { values, is_formatted, output })
    }
}
