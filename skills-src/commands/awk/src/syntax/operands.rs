//! Parses constants, places, calls and `getline`.

use program::Failure;

use super::lexer::Token;
use super::tree::{Expression, Place};
use super::{Parsed, Parser};
use crate::builtin::{Builtin, Parameter};
use crate::code::{Redirection, Variable};
use crate::{dialect, special};

impl Parser {
    pub(super) fn operand(&mut self) -> Parsed<Expression> {
        Ok(match self.peek().clone() {
            Token::Name(name) | Token::Call(name) if self.is_builtin(&name) => self.builtin()?,
            Token::Call(_) => self.call()?,
            Token::Name(_) | Token::Symbol("$") => Expression::Place(self.place()?),
            _ => match self.advance() {
                Token::Number(number) => Expression::Number(number),
                Token::String(text) => Expression::String(text),
                Token::Regex(source) => {
                    self.program.regexes.push(source);
                    Expression::Regex(self.program.regexes.len() - 1)
                }
                Token::Symbol("(") => Expression::Group(self.enclosed(")")?),
                Token::Symbol(symbol @ ("++" | "--")) => {
                    let step = if symbol == "++" { 1 } else { -1 };
                    Expression::Increment { place: self.place()?, step, is_postfix: false }
                }
                Token::Symbol("getline") => {
                    let target = self.getline_target()?;
                    let source = if self.take("<") { Some((Redirection::File, Box::new(self.sum()?))) } else { None };
                    Expression::Getline(source, target)
                }
                _ => {
                    self.position -= 1;
                    return Err(self.unexpected());
                }
            },
        })
    }

    /// gawk lets a parameter take the name of a function that POSIX does not have.
    fn is_builtin(&self, name: &str) -> bool {
        Builtin::named(name).is_some() && !self.parameters.iter().any(|parameter| parameter == name)
    }

    pub(super) fn piped_getline(&mut self, command: Expression) -> Parsed<Expression> {
        self.expect("|")?;
        self.expect("getline")?;
        Ok(Expression::Getline(Some((Redirection::Command, Box::new(command))), self.getline_target()?))
    }

    fn getline_target(&mut self) -> Parsed<Place> {
        if matches!(self.peek(), Token::Name(_) | Token::Symbol("$")) { self.place() } else { Ok(Place::record()) }
    }

    /// A list of expressions and the bracket that closes it.
    fn enclosed(&mut self, closer: &'static str) -> Parsed<Vec<Expression>> {
        let was_in_print = std::mem::take(&mut self.is_in_print);
        let list = self.expression_list()?;
        self.is_in_print = was_in_print;
        self.expect(closer).map(|()| list)
    }

    fn arguments(&mut self) -> Parsed<Vec<Expression>> {
        self.expect("(")?;
        if self.take(")") { Ok(Vec::new()) } else { self.enclosed(")") }
    }

    fn place(&mut self) -> Parsed<Place> {
        if self.take("$") {
            let is_signed = matches!(self.peek(), Token::Symbol("-" | "+" | "!"));
            return Ok(Place::Field(Box::new(if is_signed { self.unary()? } else { self.operand()? })));
        }
        let name = self.name()?;
        let mut place = Place::Variable(self.variable(&name)?);
        while self.take("[") {
            if matches!(place, Place::Element(..)) && !dialect::is_gawk() {
                return Err(self.error("an array of arrays needs gawk"));
            }
            let subscripts = self.enclosed("]")?;
            if let (Place::Variable(Variable::Global(special::PROCINFO)), [Expression::String(key)]) =
                (&place, &subscripts[..])
                && key != b"sorted_in"
            {
                return Err(Failure::unavailable(format_args!("PROCINFO[{:?}]", String::from_utf8_lossy(key))));
            }
            self.note_array(&place);
            place = Place::Element(Box::new(place), Box::new(Expression::Subscript(subscripts)));
        }
        Ok(place)
    }

    pub(super) fn array(&mut self) -> Parsed<Place> {
        if self.is_at("$") {
            return Err(self.unexpected());
        }
        self.place().inspect(|place| self.note_array(place))
    }

    fn call(&mut self) -> Parsed<Expression> {
        let name = self.name()?;
        let (function, arguments) = (self.function_index(&name), self.arguments()?);
        for (position, argument) in arguments.iter().enumerate() {
            if let Expression::Place(place) = argument
                && let Some(giver) = self.parameter_id(place)
            {
                self.handovers.push((giver, (function, position)));
            }
        }
        Ok(Expression::Call(function, arguments))
    }

    fn builtin(&mut self) -> Parsed<Expression> {
        let name = self.name()?;
        let (builtin, counts) = Builtin::named(&name).expect("the caller has checked the name");
        let is_bare = builtin == Builtin::Length && !self.is_at("(");
        let mut arguments = if is_bare { Vec::new() } else { self.arguments()? };
        if !counts.contains(&arguments.len()) {
            let is_extension = matches!((builtin, arguments.len()), (Builtin::Match, 3) | (Builtin::Split, 4));
            let problem = if is_extension { "needs gawk" } else { "is not valid" };
            return Err(self.error(format_args!("{name} with {} arguments {problem}", arguments.len())));
        }
        if let (Builtin::Length, 0) | (Builtin::Sub | Builtin::Gsub, 2) | (Builtin::Gensub, 3) =
            (builtin, arguments.len())
        {
            arguments.push(Expression::Place(Place::record()));
        }
        for (position, argument) in arguments.iter().enumerate() {
            match (builtin.parameter(position), argument) {
                (Parameter::Array, Expression::Place(place)) => self.note_array(place),
                (Parameter::Array, _) => {
                    return Err(self.error(format_args!("argument {} of {name} must be an array", position + 1)));
                }
                _ => {}
            }
        }
        Ok(Expression::Builtin(builtin, arguments))
    }
}
