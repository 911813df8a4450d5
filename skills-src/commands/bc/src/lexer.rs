//! Cuts a program into tokens, and reads no further than the token that is asked for.

use std::io::{BufRead, BufReader, Read};

use crate::parser::Error;

const KEYWORDS: &str = "auto break continue define else for halt history ibase if last length limits obase print quit \
                        read return scale sqrt void warranty while";
const PAIRS: &str = "&& || == != <= >= ++ -- += -= *= /= %= ^=";
const SINGLES: &str = "\n { } ( ) [ ] ; , + - * / % ^ ! < > = &";

#[derive(Clone, PartialEq)]
pub enum Token {
    Number(Vec<u8>),
    String(Vec<u8>),
    Name(String),
    /// A keyword, an operator, punctuation or a line break.
    Symbol(&'static str),
    Illegal(u8),
    End,
}

pub struct Lexer<'a> {
    source: BufReader<&'a mut dyn Read>,
    pub line: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a mut dyn Read) -> Self {
        Self { source: BufReader::with_capacity(64 << 10, source), line: 1 }
    }

    pub fn has_line_ready(&self) -> bool {
        self.source.buffer().contains(&b'\n')
    }

    fn take_if(&mut self, test: impl Fn(u8) -> bool) -> Result<Option<u8>, Error> {
        let ready = self.source.fill_buf().map_err(|error| Error::Fatal(error.into()))?;
        let byte = ready.first().copied().filter(|&byte| test(byte));
        self.source.consume(byte.is_some().into());
        self.line += usize::from(byte == Some(b'\n'));
        Ok(byte)
    }

    fn take(&mut self, wanted: u8) -> Result<bool, Error> {
        Ok(self.take_if(|byte| byte == wanted)?.is_some())
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> Result<Vec<u8>, Error> {
        std::iter::from_fn(|| self.take_if(&test).transpose()).collect()
    }

    pub fn token(&mut self) -> Result<Token, Error> {
        loop {
            let Some(first) = self.take_if(|_| true)? else { return Ok(Token::End) };
            match first {
                b' ' | b'\t' => {}
                b'\\' if self.take(b'\n')? => {}
                b'#' => drop(self.take_while(|byte| byte != b'\n')?),
                b'/' if self.take(b'*')? => loop {
                    self.take_while(|byte| byte != b'*')?;
                    if !self.take(b'*')? {
                        return Ok(Token::Illegal(first));
                    } else if self.take(b'/')? {
                        break;
                    }
                },
                b'"' => {
                    let text = self.take_while(|byte| byte != b'"')?;
                    return Ok(if self.take(b'"')? { Token::String(text) } else { Token::Illegal(first) });
                }
                b'0'..=b'9' | b'A'..=b'Z' | b'.' => return self.number(first),
                b'a'..=b'z' => {
                    let rest = self.take_while(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))?;
                    let name: String = [first].into_iter().chain(rest).map(char::from).collect();
                    return Ok(KEYWORDS.split(' ').find(|it| *it == name).map_or(Token::Name(name), Token::Symbol));
                }
                _ => {
                    for pair in PAIRS.split(' ').filter(|pair| pair.as_bytes()[0] == first) {
                        if self.take(pair.as_bytes()[1])? {
                            return Ok(Token::Symbol(pair));
                        }
                    }
                    let single = SINGLES.split(' ').find(|single| single.as_bytes() == [first]);
                    return Ok(single.map_or(Token::Illegal(first), Token::Symbol));
                }
            }
        }
    }

    /// A number may go on after a backslash and a line break, as bc's own long results do.
    fn number(&mut self, first: u8) -> Result<Token, Error> {
        let mut text = vec![first];
        loop {
            text.extend(self.take_while(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())?);
            if !text.contains(&b'.') && self.take(b'.')? {
                text.push(b'.');
            } else if !self.take(b'\\')? {
                return Ok(if text == b"." { Token::Symbol("last") } else { Token::Number(text) });
            } else if !self.take(b'\n')? {
                return Ok(Token::Illegal(b'\\'));
            }
        }
    }
}

/// Replaces the escapes in a string of `print`. An unknown escape prints nothing.
pub fn unescape(text: &[u8]) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text.iter());
    while let Some(&byte) = rest.next() {
        let escaped = |letter| Some(b"\x07\x08\x0c\n\r\t\"\\"[b"abfnrtq\\".iter().position(|known| known == letter)?]);
        bytes.extend(if byte == b'\\' { rest.next().and_then(escaped) } else { Some(byte) });
    }
    bytes
}
