//! Parses lists, pipelines and simple commands.

use std::rc::Rc;

use super::cursor::{Parsed, Parser, SEPARATORS};
use super::words::{SUBSCRIPT, WORD};
use super::{Assigned, Assignment, Chain, Command, Element, Kind, List, Part, Pipeline, Word, name_length};
use crate::shown;

/// The reserved words that end a list.
const CLOSERS: [&[u8]; 8] = [b"then", b"elif", b"else", b"fi", b"do", b"done", b"esac", b"}"];
/// The commands whose arguments may be assignments.
const DECLARERS: [&[u8]; 6] = [b"declare", b"typeset", b"local", b"export", b"readonly", b"alias"];

impl Parser {
    /// Parses the commands up to the end of a line. Bash runs those before it reads on.
    pub fn next_line(&mut self) -> Parsed<Option<List>> {
        self.skip_lines()?;
        let mut list = List::new();
        while self.peek().is_some() {
            let mut chain = self.chain()?;
            let is_separated = self.separator(&mut chain);
            list.push(chain);
            if self.eat_line_break()? {
                break;
            }
            if !is_separated && self.peek().is_some() {
                return Err(self.unexpected());
            }
        }
        Ok(Some(list).filter(|list| !list.is_empty()))
    }

    /// Parses commands up to something that cannot start one.
    pub(super) fn list(&mut self) -> Parsed<List> {
        let mut list = List::new();
        loop {
            self.skip_lines()?;
            if matches!(self.peek(), None | Some(b')' | b';')) || CLOSERS.contains(&self.plain_word()) {
                return Ok(list);
            }
            let mut chain = self.chain()?;
            let is_separated = self.separator(&mut chain);
            list.push(chain);
            if !is_separated && self.peek() != Some(b'\n') {
                return Ok(list);
            }
        }
    }

    pub(super) fn filled_list(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if list.is_empty() { Err(self.unexpected()) } else { Ok(list) }
    }

    fn separator(&mut self, chain: &mut Chain) -> bool {
        self.skip_blanks();
        chain.is_background = self.eat("&");
        chain.is_background || (!self.sees(";;") && !self.sees(";&") && self.eat(";"))
    }

    fn chain(&mut self) -> Parsed<Chain> {
        let mut chain = Chain { first: self.pipeline()?, rest: Vec::new(), is_background: false };
        loop {
            self.skip_blanks();
            let needs_success = self.eat("&&");
            if !needs_success && !self.eat("||") {
                return Ok(chain);
            }
            self.skip_lines()?;
            chain.rest.push((needs_success, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let mut pipeline = Pipeline::default();
        loop {
            if self.eat_word("!") {
                pipeline.is_negated ^= true;
            } else if self.eat_word("time") {
                pipeline.is_time_portable = self.eat_word("-p");
                pipeline.is_timed = true;
            } else {
                break;
            }
        }
        loop {
            let mut command = self.command()?;
            self.skip_blanks();
            let continues = !self.sees("||") && self.eat("|");
            if continues && self.eat("&") {
                command.redirections.extend(Parser::new("2>&1", 0).redirection()?);
            }
            pipeline.commands.push(Rc::new(command));
            if !continues {
                return Ok(pipeline);
            }
            self.skip_lines()?;
        }
    }

    pub(super) fn command(&mut self) -> Parsed<Command> {
        self.check_depth()?;
        self.skip_blanks();
        self.expand_aliases();
        let line = self.line();
        let Some(kind) = self.compound()? else { return self.simple(line) };
        let mut redirections = Vec::new();
        while let Some(redirection) = self.redirection()? {
            redirections.push(redirection);
        }
        Ok(Command { kind, redirections, line })
    }

    fn simple(&mut self, line: u32) -> Parsed<Command> {
        let (mut assignments, mut words, mut redirections) = (Vec::new(), Vec::<Word>::new(), Vec::new());
        let (start, mut end) = (self.at, self.at);
        if CLOSERS.contains(&self.plain_word()) {
            return Err(self.unexpected());
        }
        loop {
            let declares = words.first().and_then(Word::literal).is_some_and(|name| DECLARERS.contains(&name));
            self.skip_blanks();
            let word_start = self.at;
            if self.chained_alias.take_if(|end| *end <= word_start).is_some() {
                self.expand_aliases();
            }
            if let Some(redirection) = self.redirection()? {
                redirections.push(redirection);
            } else if (words.is_empty() || declares)
                && let Some(assignment) = self.assignment()?
            {
                if declares {
                    let parts = vec![Part::Assignment(Rc::new(assignment))];
                    words.push(Word { parts, text: self.since(word_start) });
                } else {
                    assignments.push(assignment);
                }
            } else if let Some(word) = self.word()? {
                words.push(word);
            } else {
                break;
            }
            end = self.at;
        }
        if let ([name], Some(b'('), true) = (&words[..], self.peek(), assignments.is_empty()) {
            return Ok(Command { kind: self.function(name.text.clone())?, redirections, line });
        }
        if end == start {
            return Err(self.unexpected());
        }
        Ok(Command {
            kind: Kind::Simple { assignments, words, text: self.text[start..end].into() },
            redirections,
            line,
        })
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let (start, length) = (self.at, name_length(self.rest()));
        self.at += length;
        let Some((subscript, appends)) = self.assignment_sign().filter(|_| length > 0) else {
            self.at = start;
            return Ok(None);
        };
        let name = shown(&self.text[start..start + length]).into_owned();
        let value = if self.sees("(") { Assigned::Array(self.array()?) } else { Assigned::Scalar(self.parts(&WORD)?) };
        Ok(Some(Assignment { name, subscript, appends, value, text: self.since(start) }))
    }

    /// Reads an optional subscript and then `=` or `+=`. If those are not there, the caller must step back.
    fn assignment_sign(&mut self) -> Option<(Option<Vec<Part>>, bool)> {
        let mut subscript = None;
        if self.eat("[") {
            subscript = Some(self.parts(&SUBSCRIPT).ok()?);
            self.eat("]").then_some(())?;
        }
        let appends = self.eat("+");
        self.eat("=").then_some((subscript, appends))
    }

    /// Parses `(a b [key]=c)`.
    pub fn array(&mut self) -> Parsed<Vec<Element>> {
        self.expect("(")?;
        let mut elements = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat(")") {
                break;
            }
            let start = self.at;
            if self.sees("[")
                && let Some((key, appends)) = self.assignment_sign()
            {
                let value = Word { parts: self.parts(&WORD)?, text: Vec::new() };
                elements.push(Element { key, appends, value });
                continue;
            }
            self.at = start;
            elements.push(Element { key: None, appends: false, value: self.required_word()? });
        }
        match self.peek() {
            Some(next) if !SEPARATORS.contains(&next) => Err(self.unexpected()),
            _ => Ok(elements),
        }
    }
}
