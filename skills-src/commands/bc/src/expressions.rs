//! Compiles expressions. Unlike C's, bc's assignment binds tighter than comparison, and `!` looser.

use std::cell::OnceCell;

use crate::code::{Instruction, Literal, Name, Operator, Place};
use crate::lexer::Token;
use crate::parser::{Parsed, Parser};

/// The levels of the operators, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Lowest,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
}

fn operator(symbol: &str) -> Option<(Operator, Level)> {
    Some(match symbol {
        "<" | "<=" | "==" | "!=" | ">=" | ">" => {
            let holds = ['<', '=', '>'].map(|sign| symbol.contains(sign) != (symbol == "!="));
            (Operator::Compare(holds), Level::Comparison)
        }
        "+" => (Operator::Add, Level::Sum),
        "-" => (Operator::Subtract, Level::Sum),
        "*" => (Operator::Multiply, Level::Product),
        "/" => (Operator::Divide, Level::Product),
        "%" => (Operator::Remainder, Level::Product),
        "^" => (Operator::Power, Level::Power),
        _ => return None,
    })
}

impl Parser<'_> {
    /// Returns whether the expression is an assignment, whose value a statement does not print.
    pub fn expression(&mut self) -> Parsed<bool> {
        self.tighter_than(Level::Lowest)
    }

    pub fn parenthesised(&mut self) -> Parsed {
        self.expect("(")?;
        self.expression()?;
        self.expect(")")
    }

    fn tighter_than(&mut self, floor: Level) -> Parsed<bool> {
        let is_assignment = self.operand()?;
        Ok(!self.operators(floor)? && is_assignment)
    }

    /// Compiles the operators after an operand, and returns whether there were any.
    fn operators(&mut self, floor: Level) -> Parsed<bool> {
        let start = self.code.len();
        while let Token::Symbol(symbol) = *self.peek()? {
            if floor < Level::Or && self.take("||")? {
                self.code.push(Instruction::Not);
                self.short_circuit(Level::Or)?;
            } else if floor < Level::And && self.take("&&")? {
                self.short_circuit(Level::And)?;
            } else if let Some((operator, level)) = operator(symbol).filter(|(_, level)| *level > floor) {
                self.advance()?;
                // `^` groups to the right.
                self.tighter_than(if level == Level::Power { Level::Product } else { level })?;
                self.code.push(Instruction::Binary(operator));
            } else {
                break;
            }
        }
        Ok(self.code.len() > start)
    }

    /// `a && b` is the first of the two that is zero, or 1. `a || b` is compiled as `!(!a && !b)`.
    fn short_circuit(&mut self, level: Level) -> Parsed {
        let negation = || (level == Level::Or).then_some(Instruction::Not);
        let test = |parser: &mut Self| {
            parser.code.extend([Instruction::Duplicate, Instruction::JumpIfZero(0), Instruction::Pop]);
            parser.code.len() - 2
        };
        let first = test(self);
        self.tighter_than(level)?;
        self.code.extend(negation());
        let second = test(self);
        self.code.push(Instruction::Integer(1));
        self.land(first);
        self.land(second);
        self.code.extend(negation());
        Ok(())
    }

    fn operand(&mut self) -> Parsed<bool> {
        let instruction = match self.peek()?.clone() {
            Token::Number(text) => {
                self.advance()?;
                Instruction::Literal(Box::new(Literal { text: text.into(), in_base_ten: OnceCell::new() }))
            }
            Token::Symbol("(") => return self.parenthesised().map(|()| false),
            Token::Name(_) => return self.name().and_then(|name| self.after_name(name)),
            Token::Symbol(symbol @ ("-" | "!" | "++" | "--" | "length" | "sqrt" | "read")) => {
                self.advance()?;
                match symbol {
                    "-" => self.operand().map(|_| Instruction::Negate)?,
                    "!" => self.tighter_than(Level::And).map(|_| Instruction::Not)?,
                    "length" => self.parenthesised().map(|()| Instruction::Length)?,
                    "sqrt" => self.parenthesised().map(|()| Instruction::SquareRoot)?,
                    "read" => self.expect("(").and_then(|()| self.expect(")")).map(|()| Instruction::Read)?,
                    _ => Instruction::Increment { place: self.place()?, step: step(symbol), is_postfix: false },
                }
            }
            _ => match self.place()? {
                Place::Scale if *self.peek()? == Token::Symbol("(") => {
                    self.parenthesised().map(|()| Instruction::ScaleOf)?
                }
                place => return self.after_place(place),
            },
        };
        self.code.push(instruction);
        Ok(false)
    }

    fn place(&mut self) -> Parsed<Place> {
        for (keyword, place) in
            [("scale", Place::Scale), ("ibase", Place::InputBase), ("obase", Place::OutputBase), ("last", Place::Last)]
        {
            if self.take(keyword)? {
                return Ok(place);
            }
        }
        let name = self.name()?;
        if self.take("[")? { self.subscript(name) } else { Ok(Place::Variable(name)) }
    }

    fn subscript(&mut self, name: Name) -> Parsed<Place> {
        self.expression()?;
        self.expect("]").map(|()| Place::Element(name))
    }

    fn after_name(&mut self, name: Name) -> Parsed<bool> {
        if !self.take("(")? {
            let place = if self.take("[")? { self.subscript(name)? } else { Place::Variable(name) };
            return self.after_place(place);
        }
        let mut arguments = Vec::new();
        while !self.take(")")? {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.argument()?);
        }
        self.code.push(Instruction::Call(name, arguments.into()));
        Ok(false)
    }

    /// Compiles an argument, or returns the name if it is a whole array.
    fn argument(&mut self) -> Parsed<Option<Name>> {
        if !matches!(self.peek()?, Token::Name(_)) {
            return self.expression().map(|_| None);
        }
        let name = self.name()?;
        if !self.take("[")? {
            self.after_name(name)?;
        } else if self.take("]")? {
            return Ok(Some(name));
        } else {
            self.subscript(name).and_then(|place| self.after_place(place))?;
        }
        self.operators(Level::Lowest).map(|_| None)
    }

    fn after_place(&mut self, place: Place) -> Parsed<bool> {
        let symbol = if let Token::Symbol(symbol) = *self.peek()? { symbol } else { "" };
        let update = symbol.strip_suffix('=').and_then(operator).filter(|(_, level)| *level >= Level::Sum);
        if symbol != "=" && update.is_none() {
            let is_step = self.take("++")? || self.take("--")?;
            let increment = Instruction::Increment { place, step: step(symbol), is_postfix: true };
            self.code.push(if is_step { increment } else { Instruction::Load(place) });
            return Ok(false);
        }
        self.advance()?;
        if update.is_some() {
            self.code.extend(matches!(place, Place::Element(_)).then_some(Instruction::Duplicate));
            self.code.push(Instruction::Load(place));
        }
        self.tighter_than(Level::Comparison)?;
        self.code.extend(update.map(|(operator, _)| Instruction::Binary(operator)));
        self.code.push(Instruction::Store(place));
        Ok(true)
    }
}

fn step(symbol: &str) -> i8 {
    if symbol == "++" { 1 } else { -1 }
}
