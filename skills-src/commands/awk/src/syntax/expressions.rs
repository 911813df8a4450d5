//! Parses operators, by precedence.

use super::lexer::Token;
use super::tree::Expression;
use super::{Parsed, Parser};
use crate::code::{Arithmetic, Comparison};
use crate::dialect;

/// The levels of the binary operators, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Lowest,
    Or,
    And,
    In,
    Match,
    Comparison,
    Pipe,
    Concatenation,
    Sum,
    Product,
}

fn arithmetic(symbol: &str) -> Option<Arithmetic> {
    Some(match symbol {
        "+" => Arithmetic::Add,
        "-" => Arithmetic::Subtract,
        "*" => Arithmetic::Multiply,
        "/" => Arithmetic::Divide,
        "%" => Arithmetic::Remainder,
        "^" => Arithmetic::Power,
        _ => return None,
    })
}

fn comparison(symbol: &str) -> Option<Comparison> {
    Some(match symbol {
        "<" => Comparison::Less,
        "<=" => Comparison::AtMost,
        "==" => Comparison::Equal,
        "!=" => Comparison::Unequal,
        ">=" => Comparison::AtLeast,
        ">" => Comparison::Greater,
        _ => return None,
    })
}

impl Parser {
    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        let condition = self.tighter_than(Level::Lowest)?;
        if !self.take_joiner("?") {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(":")?;
        self.skip_line_breaks();
        Ok(Expression::Conditional(Box::new([condition, then, self.expression()?])))
    }

    pub(super) fn expression_list(&mut self) -> Parsed<Vec<Expression>> {
        let mut list = vec![self.expression()?];
        while self.take_joiner(",") {
            list.push(self.expression()?);
        }
        Ok(list)
    }

    pub(super) fn concatenation(&mut self) -> Parsed<Expression> {
        self.tighter_than(Level::Pipe)
    }

    pub(super) fn sum(&mut self) -> Parsed<Expression> {
        self.tighter_than(Level::Concatenation)
    }

    fn is_at_piped_getline(&self) -> bool {
        self.is_at("|") && *self.peek_at(1) == Token::Symbol("getline")
    }

    /// The level of the operator that comes next.
    fn level(&self) -> Option<Level> {
        Some(match self.peek() {
            Token::Symbol("||") => Level::Or,
            Token::Symbol("&&") => Level::And,
            Token::Symbol("in") => Level::In,
            Token::Symbol("~" | "!~") => Level::Match,
            Token::Symbol(">") if self.is_in_print => return None,
            Token::Symbol(symbol) if comparison(symbol).is_some() => Level::Comparison,
            Token::Symbol("|") if self.is_at_piped_getline() => Level::Pipe,
            Token::Symbol("+" | "-") => Level::Sum,
            Token::Symbol("*" | "/" | "%") => Level::Product,
            Token::Symbol("$" | "(" | "!" | "++" | "--") => Level::Concatenation,
            Token::Symbol(_) | Token::End => return None,
            _ => Level::Concatenation,
        })
    }

    fn tighter_than(&mut self, floor: Level) -> Parsed<Expression> {
        let mut left = self.unary()?;
        while let Some(level) = self.level().filter(|level| *level > floor) {
            left = match level {
                Level::Concatenation => {
                    let mut parts = if let Expression::Concatenate(parts) = left { parts } else { vec![left] };
                    parts.push(self.sum()?);
                    Expression::Concatenate(parts)
                }
                Level::Pipe => self.piped_getline(left)?,
                Level::In => {
                    self.advance();
                    let subscript =
                        if let Expression::Group(parts) = left { Expression::Subscript(parts) } else { left };
                    Expression::In(Box::new(subscript), self.array()?)
                }
                _ => self.binary(left, level)?,
            };
        }
        Ok(left)
    }

    fn binary(&mut self, left: Expression, level: Level) -> Parsed<Expression> {
        let Token::Symbol(symbol) = self.advance() else { unreachable!("only concatenation has no symbol") };
        if level <= Level::And {
            self.skip_line_breaks();
        }
        let operands = Box::new([left, self.tighter_than(level)?]);
        Ok(match (symbol, arithmetic(symbol), comparison(symbol)) {
            (_, Some(operator), _) => Expression::Arithmetic(operator, operands),
            (_, _, Some(operator)) => Expression::Compare(operator, operands),
            ("||", ..) => Expression::Or(operands),
            ("&&", ..) => Expression::And(operands),
            ("~", ..) => Expression::Match(operands),
            _ => Expression::Not(Box::new(Expression::Match(operands))),
        })
    }

    pub(super) fn unary(&mut self) -> Parsed<Expression> {
        if self.take("!") {
            return Ok(Expression::Not(Box::new(self.unary()?)));
        } else if self.take("-") {
            return Ok(Expression::Negate(Box::new(self.unary()?)));
        } else if self.take("+") {
            return Ok(Expression::Arithmetic(
                Arithmetic::Multiply,
                Box::new([self.unary()?, Expression::Number(1.0)]),
            ));
        }
        let base = self.assignment_or_operand()?;
        if self.take("^") {
            Ok(Expression::Arithmetic(Arithmetic::Power, Box::new([base, self.unary()?])))
        } else if !dialect::is_gawk() && self.is_at_piped_getline() {
            // To mawk, the command is only the last operand before the pipe, and not a whole concatenation.
            self.piped_getline(base)
        } else {
            Ok(base)
        }
    }

    /// An assignment binds tightly to its left and loosely to its right, so `a && b = c + d` is valid.
    fn assignment_or_operand(&mut self) -> Parsed<Expression> {
        let place = match self.operand()? {
            Expression::Place(place) => place,
            other => return Ok(other),
        };
        let Token::Symbol(symbol) = *self.peek() else { return Ok(Expression::Place(place)) };
        Ok(if self.take("=") {
            Expression::Assign(place, Box::new(self.expression()?))
        } else if let Some(operator) = symbol.strip_suffix('=').and_then(arithmetic) {
            self.advance();
            Expression::Update(place, operator, Box::new(self.expression()?))
        } else if self.take("++") || self.take("--") {
            Expression::Increment { place, step: if symbol == "++" { 1 } else { -1 }, is_postfix: true }
        } else {
            Expression::Place(place)
        })
    }
}
