//! Parses a program's rules and functions, and gives each name its slot.

mod expressions;
mod lexer;
mod operands;
mod statements;
pub mod tree;

use std::fmt::Display;

use program::Failure;

use crate::builtin::Builtin;
use crate::code::Variable;
use crate::{dialect, fatal, special};
use lexer::Token;
pub use lexer::{is_name, unescape};
use tree::{Expression, Function, ParameterId, Place, Program, Statement};

type Parsed<T> = Result<T, Failure>;

#[derive(Default)]
struct Parser {
    tokens: Vec<(Token, usize)>,
    position: usize,
    program: Program,
    /// The function that is being read, and the names of its parameters.
    function: Option<usize>,
    parameters: Vec<String>,
    /// Each parameter that is handed on as an argument, and the parameter that receives it.
    handovers: Vec<(ParameterId, ParameterId)>,
    /// Whether `>` and `|` redirect, as they do among the arguments of `print`.
    is_in_print: bool,
    /// Whether the rule that is being read runs without a record, so that `next` has no meaning.
    is_in_begin_or_end: bool,
}

pub fn parse(source: &[u8]) -> Parsed<Program> {
    let mut parser = Parser { tokens: lexer::tokens(source)?, ..Parser::default() };
    for (slot, name) in special::NAMES.iter().enumerate() {
        if dialect::is_gawk() || !special::is_gawk_only(slot) {
            let variable = if special::is_watched(slot) { Variable::Watched(slot) } else { Variable::Global(slot) };
            parser.program.globals.insert((*name).to_owned(), variable);
        }
    }
    parser.program.global_count = special::NAMES.len();
    loop {
        while parser.take("\n") || parser.take(";") {}
        if *parser.peek() == Token::End {
            break;
        }
        parser.item()?;
    }
    let Parser { mut program, handovers, .. } = parser;
    let arrays = &mut program.array_parameters;
    while handovers.iter().any(|(giver, receiver)| arrays.contains(receiver) && arrays.insert(*giver)) {}
    match program.functions.iter().find(|function| program.globals.contains_key(&function.name)) {
        Some(function) => Err(fatal(format_args!("{} is both a function and a variable", function.name))),
        None => Ok(program),
    }
}

/// An error in the program's text, with the exit code that the dialect gives it.
pub fn syntax_error(line: usize, problem: impl Display) -> Failure {
    Failure::new(if dialect::is_gawk() { 1 } else { 2 }, format_args!("line {line}: {problem}"))
}

impl Parser {
    fn item(&mut self) -> Parsed<()> {
        self.is_in_begin_or_end = false;
        let rules: fn(&mut Program) -> &mut Vec<Statement> = match self.peek() {
            Token::Symbol("function" | "func") => return self.function(),
            Token::Symbol("BEGIN") => |program| &mut program.begin,
            Token::Symbol("END") => |program| &mut program.end,
            Token::Symbol("BEGINFILE") => |program| &mut program.begin_file,
            Token::Symbol("ENDFILE") => |program| &mut program.end_file,
            _ => return self.rule().map(|rule| self.program.main.push(rule)),
        };
        self.is_in_begin_or_end = self.advance() != Token::Symbol("BEGINFILE");
        let action = self.block()?;
        rules(&mut self.program).push(action);
        Ok(())
    }

    fn rule(&mut self) -> Parsed<Statement> {
        if self.is_at("{") {
            return self.block();
        }
        let first = self.expression()?;
        let last = if self.take_joiner(",") { Some(self.expression()?) } else { None };
        let action = if self.is_at("{") {
            self.block()?
        } else {
            self.end_of_statement()?;
            Statement::Print { values: Vec::new(), is_formatted: false, output: None }
        };
        let Some(last) = last else {
            return Ok(Statement::If(first, Box::new([action, Statement::Block(Vec::new())])));
        };
        // A range is `if (is_inside || first) { is_inside = !last; action }`.
        let is_inside = self.new_global();
        let condition = Expression::Or(Box::new([Expression::Place(Place::Variable(is_inside)), first]));
        let update = Expression::Assign(Place::Variable(is_inside), Box::new(Expression::Not(Box::new(last))));
        let body = Statement::Block(vec![Statement::Expression(update), action]);
        Ok(Statement::If(condition, Box::new([body, Statement::Block(Vec::new())])))
    }

    fn function(&mut self) -> Parsed<()> {
        self.advance();
        let name = self.name()?;
        let index = self.function_index(&name);
        if Builtin::named(&name).is_some() || self.program.functions[index].body.is_some() {
            return Err(self.error(format_args!("the function {name} is already defined")));
        }
        self.expect("(")?;
        while !self.take(")") {
            if !self.parameters.is_empty() && !self.take_joiner(",") {
                return Err(self.unexpected());
            }
            let parameter = self.name()?;
            self.parameters.push(parameter);
        }
        self.skip_line_breaks();
        self.function = Some(index);
        let body = Some(self.block()?);
        self.program.functions[index] = Function { name, parameters: self.parameters.len(), body };
        self.function = None;
        self.parameters.clear();
        Ok(())
    }

    fn function_index(&mut self, name: &str) -> usize {
        let functions = &mut self.program.functions;
        functions.iter().position(|function| function.name == name).unwrap_or_else(|| {
            functions.push(Function { name: name.to_owned(), ..Function::default() });
            functions.len() - 1
        })
    }

    fn new_global(&mut self) -> Variable {
        self.program.global_count += 1;
        Variable::Global(self.program.global_count - 1)
    }

    fn variable(&mut self, name: &str) -> Parsed<Variable> {
        if let Some(slot) = self.parameters.iter().position(|parameter| parameter == name) {
            return Ok(Variable::Local(slot));
        }
        match (name, dialect::is_gawk()) {
            ("SYMTAB" | "FUNCTAB" | "PREC" | "ROUNDMODE" | "LINT" | "TEXTDOMAIN" | "INPLACE_SUFFIX", true) => {
                return Err(Failure::unavailable(name));
            }
            ("FPAT" | "FIELDWIDTHS" | "IGNORECASE" | "PROCINFO" | "BEGINFILE" | "ENDFILE" | "ARGIND" | "RT", false) => {
                dialect::warn_unlike_gawk(&format!("{name} is an ordinary variable"));
            }
            ("RT", true) => self.program.uses_record_ending = true,
            _ => {}
        }
        let variable = self.program.globals.get(name).copied().unwrap_or_else(|| self.new_global());
        self.program.globals.insert(name.to_owned(), variable);
        Ok(variable)
    }

    /// The parameter of the current function that a place is, if it is one.
    fn parameter_id(&self, place: &Place) -> Option<ParameterId> {
        if let Place::Variable(Variable::Local(slot)) = place { Some((self.function?, *slot)) } else { None }
    }

    fn note_array(&mut self, place: &Place) {
        self.program.array_parameters.extend(self.parameter_id(place));
    }

    fn peek(&self) -> &Token {
        self.peek_at(0)
    }

    fn peek_at(&self, distance: usize) -> &Token {
        self.tokens.get(self.position + distance).map_or(&Token::End, |(token, _)| token)
    }

    fn advance(&mut self) -> Token {
        let token = self.peek().clone();
        self.position += 1;
        token
    }

    fn is_at(&self, symbol: &'static str) -> bool {
        *self.peek() == Token::Symbol(symbol)
    }

    fn take(&mut self, symbol: &'static str) -> bool {
        let is_there = self.is_at(symbol);
        self.position += usize::from(is_there);
        is_there
    }

    /// Takes a symbol after which a line may break.
    fn take_joiner(&mut self, symbol: &'static str) -> bool {
        let is_there = self.take(symbol);
        if is_there {
            self.skip_line_breaks();
        }
        is_there
    }

    fn skip_line_breaks(&mut self) {
        while self.take("\n") {}
    }

    fn expect(&mut self, symbol: &'static str) -> Parsed<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn name(&mut self) -> Parsed<String> {
        let (Token::Name(name) | Token::Call(name)) = self.peek().clone() else { return Err(self.unexpected()) };
        self.position += 1;
        Ok(name)
    }

    fn error(&self, problem: impl Display) -> Failure {
        syntax_error(self.tokens[self.position.min(self.tokens.len() - 1)].1, problem)
    }

    fn unexpected(&self) -> Failure {
        let token = match self.peek() {
            Token::Number(number) => number.to_string(),
            Token::String(text) | Token::Regex(text) => String::from_utf8_lossy(text).into_owned(),
            Token::Name(name) | Token::Call(name) => name.clone(),
            Token::Symbol("\n") => "the end of the line".to_owned(),
            Token::Symbol(symbol) => (*symbol).to_owned(),
            Token::End => "the end of the program".to_owned(),
        };
        self.error(format_args!("syntax error at or near {token}"))
    }
}
