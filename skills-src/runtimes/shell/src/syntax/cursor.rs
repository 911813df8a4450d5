//! The parser's place in the script, and the smallest steps that it takes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::rc::Rc;

use super::redirections::PendingDocument;
use crate::{Bytes, has_stack_left, shown};

/// The bytes that end a word.
pub(super) const SEPARATORS: &[u8] = b" \t\n;&|()<>";

pub type Aliases = Rc<BTreeMap<Bytes, Bytes>>;

pub struct SyntaxError {
    pub line: u32,
    pub message: String,
}

pub(super) type Parsed<T> = Result<T, SyntaxError>;

pub struct Parser {
    pub(super) text: Bytes,
    pub(super) at: usize,
    /// A place whose line is known, and that line.
    counted: (usize, u32),
    pub(super) documents: Vec<PendingDocument>,
    pub aliases: Aliases,
    /// The aliases that are being read, each with the place where its text ends.
    expanding: Vec<(Bytes, usize)>,
    /// The end of an alias's text that ends in a space. The word after it may be an alias too.
    pub(super) chained_alias: Option<usize>,
    /// The places of each `((` that turned out to begin no arithmetic. Trying nested ones again takes exponential time.
    pub(super) not_arithmetic: BTreeSet<usize>,
}

impl Parser {
    pub fn new(text: impl Into<Bytes>, first_line: u32) -> Self {
        Self {
            text: text.into(),
            at: 0,
            counted: (0, first_line),
            documents: Vec::new(),
            aliases: Aliases::default(),
            expanding: Vec::new(),
            chained_alias: None,
            not_arithmetic: BTreeSet::new(),
        }
    }

    pub(super) fn rest(&self) -> &[u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Takes away the text that has not been parsed yet.
    pub fn take_rest(&mut self) -> Bytes {
        self.line();
        self.text.split_off(self.at.min(self.text.len()))
    }

    /// Adds text to be parsed.
    pub fn read_from(&mut self, source: &mut impl Read) -> io::Result<usize> {
        self.not_arithmetic.clear();
        source.read_to_end(&mut self.text)
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    pub(super) fn since(&self, start: usize) -> Bytes {
        self.text[start..self.at].to_vec()
    }

    pub(super) fn line(&mut self) -> u32 {
        let ((from, line), at) = (self.counted, self.at.min(self.text.len()));
        let breaks = self.text[from.min(at)..from.max(at)].iter().filter(|byte| **byte == b'\n').count() as u32;
        self.counted = (at, if at >= from { line + breaks } else { line - breaks });
        self.counted.1
    }

    pub(super) fn sees(&self, token: &str) -> bool {
        self.rest().starts_with(token.as_bytes())
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let is_there = self.sees(token);
        self.at += if is_there { token.len() } else { 0 };
        is_there
    }

    /// The bytes up to the next separator.
    pub(super) fn plain_word(&self) -> &[u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|byte| SEPARATORS.contains(byte)).unwrap_or(rest.len())]
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.skip_blanks();
        self.plain_word() == word.as_bytes() && self.eat(word)
    }

    pub(super) fn expect(&mut self, token: &str) -> Parsed<()> {
        self.skip_blanks();
        if self.eat(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub(super) fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.unexpected()) }
    }

    /// Passes over spaces, continued lines and a comment.
    pub(super) fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b' ' | b'\t', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                rest @ [b'#', ..] => self.at += rest.iter().take_while(|byte| **byte != b'\n').count(),
                _ => return,
            }
        }
    }

    pub(super) fn eat_line_break(&mut self) -> Parsed<bool> {
        self.skip_blanks();
        let is_there = self.eat("\n");
        if is_there {
            self.read_documents()?;
        }
        Ok(is_there)
    }

    pub(super) fn skip_lines(&mut self) -> Parsed<()> {
        while self.eat_line_break()? {}
        Ok(())
    }

    /// Puts an alias's text in the place of its name.
    pub(super) fn expand_aliases(&mut self) {
        while let Some((name, text)) = self.aliases.clone().get_key_value(self.plain_word()) {
            let at = self.at;
            self.expanding.retain(|(_, end)| *end > at);
            if self.expanding.iter().any(|(active, _)| active == name) {
                return;
            }
            self.not_arithmetic.split_off(&at);
            self.text.splice(at..at + name.len(), text.iter().copied());
            self.expanding.iter_mut().for_each(|(_, end)| *end = (*end + text.len()).saturating_sub(name.len()));
            self.expanding.push((name.clone(), at + text.len()));
            self.chained_alias = text.ends_with(b" ").then_some(at + text.len());
            self.skip_blanks();
        }
    }

    pub(super) fn check_depth(&mut self) -> Parsed<()> {
        if has_stack_left() { Ok(()) } else { Err(self.error("the script is nested too deeply")) }
    }

    pub(super) fn error(&mut self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { line: self.line(), message: message.into() }
    }

    pub(super) fn unexpected(&mut self) -> SyntaxError {
        let token = match (self.rest(), self.plain_word()) {
            ([], _) => return self.error("syntax error: unexpected end of file"),
            ([b'\n', ..], _) => "newline".into(),
            (rest, []) => shown(&rest[..1]),
            (_, word) => shown(word),
        };
        let message = format!("syntax error near unexpected token `{token}'");
        self.error(message)
    }

    pub(super) fn close(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) {
            return Ok(());
        }
        Err(self.error(format!("unexpected EOF while looking for matching `{token}'")))
    }
}
