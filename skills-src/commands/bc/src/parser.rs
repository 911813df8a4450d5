//! Compiles statements and function definitions as it reads them.

use std::io::Read;

use program::Failure;

use crate::code::{Function, Instruction, Kind, Name, Names};
use crate::lexer::{Lexer, Token, unescape};

pub enum Error {
    /// A line's number, and what is wrong with it.
    Syntax(usize, String),
    /// `quit` acts when it is read, even in a branch that never runs.
    Quit,
    Fatal(Failure),
}

pub type Parsed<T = ()> = Result<T, Error>;

pub enum Item {
    Statements(Vec<Instruction>),
    Definition(Name, Function),
    End,
}

pub struct Parser<'a> {
    pub lexer: Lexer<'a>,
    pub names: &'a mut Names,
    pub code: Vec<Instruction>,
    peeked: Option<Token>,
    open_braces: usize,
    is_in_function: bool,
    /// For each enclosing loop, where `continue` goes, and the places of its `break`s.
    loops: Vec<(usize, Vec<usize>)>,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a mut dyn Read, names: &'a mut Names) -> Self {
        let lexer = Lexer::new(source);
        Self { lexer, names, code: Vec::new(), peeked: None, open_braces: 0, is_in_function: false, loops: Vec::new() }
    }

    /// Reads a line or a definition. After a syntax error it skips the rest of the line, and of any open block.
    pub fn item(&mut self) -> Parsed<Item> {
        (self.code, self.loops, self.open_braces, self.is_in_function) = (Vec::new(), Vec::new(), 0, false);
        let item = match self.peek()? {
            Token::End => Ok(Item::End),
            Token::Symbol("define") => self.definition(),
            _ => self.statements("\n").map(|()| Item::Statements(std::mem::take(&mut self.code))),
        };
        if let Err(Error::Syntax(..)) = item {
            while !matches!((self.advance()?, self.open_braces), (Token::End, _) | (Token::Symbol("\n"), 0)) {}
        }
        item
    }

    fn definition(&mut self) -> Parsed<Item> {
        self.advance()?;
        let (is_void, name, mut locals) = (self.take("void")?, self.name()?, Vec::new());
        self.expect("(")?;
        if !self.take(")")? {
            self.locals(&mut locals)?;
            self.expect(")")?;
        }
        let parameter_count = locals.len();
        self.take("\n")?;
        self.expect("{")?;
        while self.take("\n")? {}
        if self.take("auto")? {
            self.locals(&mut locals)?;
            if !self.take(";")? {
                self.expect("\n")?;
            }
        }
        self.is_in_function = true;
        self.statements("}")?;
        self.code.extend([Instruction::Integer(0), Instruction::Return]);
        Ok(Item::Definition(name, Function { locals, parameter_count, is_void, code: std::mem::take(&mut self.code) }))
    }

    fn locals(&mut self, locals: &mut Vec<(Name, Kind)>) -> Parsed {
        loop {
            let (is_shared, name) = (self.take("*")? || self.take("&")?, self.name()?);
            let is_array = self.take("[")?;
            if is_array || is_shared {
                self.expect("]")?;
            }
            if locals.iter().any(|&(other, kind)| other == name && (kind != Kind::Number) == is_array) {
                return Err(self.error("duplicate parameter or auto variable"));
            }
            locals.push((
                name,
                if is_shared {
                    Kind::SharedArray
                } else if is_array {
                    Kind::Array
                } else {
                    Kind::Number
                },
            ));
            if !self.take(",")? {
                return Ok(());
            }
        }
    }

    fn statements(&mut self, closer: &'static str) -> Parsed {
        while !self.take(closer)? {
            if !self.take(";")? && !self.take("\n")? {
                self.statement()?;
                if !matches!(self.peek()?, Token::Symbol(";" | "\n" | "}")) {
                    return Err(self.unexpected());
                }
            }
        }
        Ok(())
    }

    fn statement(&mut self) -> Parsed {
        let keyword = match self.peek()?.clone() {
            Token::Symbol("quit") => return Err(Error::Quit),
            Token::Symbol(name @ ("limits" | "warranty" | "history")) => {
                return Err(Error::Fatal(Failure::unavailable(name)));
            }
            Token::Symbol(keyword @ ("{" | "if" | "while" | "for" | "print" | "halt")) => keyword,
            Token::Symbol(keyword @ ("break" | "continue")) if !self.loops.is_empty() => keyword,
            Token::Symbol("return") if self.is_in_function => "return",
            Token::String(text) => {
                self.code.push(Instruction::Text(text.into()));
                return self.advance().map(drop);
            }
            _ => {
                let is_assignment = self.expression()?;
                self.code.push(if is_assignment { Instruction::Pop } else { Instruction::Print { ends_line: true } });
                return Ok(());
            }
        };
        self.advance()?;
        match keyword {
            "{" => self.statements("}")?,
            "if" => {
                self.parenthesised()?;
                let mut skip = self.jump(Instruction::JumpIfZero(0));
                self.body()?;
                if self.take("else")? {
                    let otherwise = std::mem::replace(&mut skip, self.jump(Instruction::Jump(0)));
                    self.land(otherwise);
                    self.body()?;
                }
                self.land(skip);
            }
            "while" => {
                let start = self.code.len();
                self.parenthesised()?;
                let exit = self.jump(Instruction::JumpIfZero(0));
                self.loop_body(start, exit)?;
            }
            "for" => self.for_loop()?,
            "print" => self.print()?,
            "halt" => self.code.push(Instruction::Halt),
            "return" => {
                if matches!(self.peek()?, Token::Symbol(";" | "\n" | "}" | "else")) {
                    self.code.push(Instruction::Integer(0));
                } else {
                    self.expression()?;
                }
                self.code.push(Instruction::Return);
            }
            _ => {
                let (restart, breaks) = self.loops.last_mut().expect("break and continue were checked above");
                breaks.extend((keyword == "break").then_some(self.code.len()));
                self.code.push(Instruction::Jump(*restart));
            }
        }
        Ok(())
    }

    fn body(&mut self) -> Parsed {
        self.take("\n")?;
        self.statement()
    }

    fn for_loop(&mut self) -> Parsed {
        self.expect("(")?;
        self.clause(";")?;
        self.code.push(Instruction::Pop);
        let test = self.code.len();
        self.clause(";")?;
        let (exit, enter) = (self.jump(Instruction::JumpIfZero(0)), self.jump(Instruction::Jump(0)));
        self.clause(")")?;
        self.code.extend([Instruction::Pop, Instruction::Jump(test)]);
        self.land(enter);
        self.loop_body(enter + 1, exit)
    }

    /// One part of a `for`, which is 1 if it is left out.
    fn clause(&mut self, closer: &'static str) -> Parsed {
        if self.take(closer)? {
            self.code.push(Instruction::Integer(1));
            return Ok(());
        }
        self.expression()?;
        self.expect(closer)
    }

    fn loop_body(&mut self, restart: usize, exit: usize) -> Parsed {
        self.loops.push((restart, vec![exit]));
        self.body()?;
        self.code.push(Instruction::Jump(restart));
        self.loops.pop().unwrap_or_default().1.into_iter().for_each(|exit| self.land(exit));
        Ok(())
    }

    fn print(&mut self) -> Parsed {
        loop {
            if let Token::String(text) = self.peek()? {
                let text = unescape(text);
                self.code.push(Instruction::Text(text.into()));
                self.advance()?;
            } else {
                self.expression()?;
                self.code.push(Instruction::Print { ends_line: false });
            }
            if !self.take(",")? {
                return Ok(());
            }
        }
    }

    /// Adds a jump, and returns its place for `land`.
    pub fn jump(&mut self, instruction: Instruction) -> usize {
        self.code.push(instruction);
        self.code.len() - 1
    }

    /// Makes a jump go to the next instruction that is added.
    pub fn land(&mut self, jump: usize) {
        let here = self.code.len();
        if let Instruction::Jump(address) | Instruction::JumpIfZero(address) = &mut self.code[jump] {
            *address = here;
        }
    }

    pub fn peek(&mut self) -> Parsed<&Token> {
        let token = self.peeked.take().map_or_else(|| self.lexer.token(), Ok)?;
        Ok(self.peeked.insert(token))
    }

    pub fn advance(&mut self) -> Parsed<Token> {
        let token = self.peeked.take().map_or_else(|| self.lexer.token(), Ok)?;
        match token {
            Token::Symbol("{") => self.open_braces += 1,
            Token::Symbol("}") => self.open_braces = self.open_braces.saturating_sub(1),
            _ => {}
        }
        Ok(token)
    }

    pub fn take(&mut self, symbol: &'static str) -> Parsed<bool> {
        if *self.peek()? == Token::Symbol(symbol) { self.advance().map(|_| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, symbol: &'static str) -> Parsed {
        if self.take(symbol)? { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn name(&mut self) -> Parsed<Name> {
        let Token::Name(name) = self.peek()?.clone() else { return Err(self.unexpected()) };
        self.advance().map(|_| self.names.number(&name))
    }

    pub fn unexpected(&self) -> Error {
        match self.peeked {
            Some(Token::Illegal(byte)) => self.error(&format!("illegal character: {}", byte.escape_ascii())),
            _ => self.error("syntax error"),
        }
    }

    fn error(&self, problem: &str) -> Error {
        Error::Syntax(self.lexer.line, problem.to_owned())
    }
}
