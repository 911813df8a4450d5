//! Cuts a program's text into tokens.

use program::Failure;

use super::syntax_error;
use crate::pattern::bracket_length;
use crate::{dialect, number};

/// A longer sign comes before any sign that it starts with.
const SIGNS: &str = "&& || == != <= >= >> !~ ++ -- += -= *= /= %= ^= { } ( ) [ ] ; , + - * / % ^ ! < > | ? : ~ $ =";
const KEYWORDS: &str =
    "BEGIN END break continue delete do else exit for function getline if in next nextfile print printf return while";
const GAWK_KEYWORDS: &str = "BEGINFILE ENDFILE case default func switch";

#[derive(Clone, PartialEq)]
pub enum Token {
    Number(f64),
    String(Vec<u8>),
    Regex(Vec<u8>),
    Name(String),
    /// A name that a parenthesis follows at once.
    Call(String),
    /// A keyword, an operator, punctuation or a line break.
    Symbol(&'static str),
    End,
}

/// Each token, with its line.
pub fn tokens(mut rest: &[u8]) -> Result<Vec<(Token, usize)>, Failure> {
    let (mut tokens, mut line) = (Vec::<(Token, usize)>::new(), 1);
    loop {
        let follows_operand = match tokens.last() {
            Some((Token::Symbol(symbol), _)) => matches!(*symbol, ")" | "]" | "++" | "--"),
            other => other.is_some(),
        };
        let (token, length) = match rest {
            [] => break,
            [b' ' | b'\t' | b'\r' | 0x0b | 0x0c, ..] => (None, 1),
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', b'\r', b'\n', ..] => (None, 3),
            [b'#', ..] => (None, memchr::memchr(b'\n', rest).unwrap_or(rest.len())),
            [b'|', b'&', ..] => return Err(Failure::unavailable("a coprocess (|&)")),
            [b'@', after @ ..] => {
                return Err(Failure::unavailable(format_args!("@{}", String::from_utf8_lossy(leading_name(after)))));
            }
            _ => {
                let (token, length) = token(rest, follows_operand).map_err(|problem| syntax_error(line, problem))?;
                (Some(token), length)
            }
        };
        tokens.extend(token.map(|token| (token, line)));
        line += memchr::memchr_iter(b'\n', &rest[..length]).count();
        rest = &rest[length..];
    }
    tokens.push((Token::End, line - 1));
    Ok(tokens)
}

fn token(text: &[u8], follows_operand: bool) -> Result<(Token, usize), String> {
    let is_gawk = dialect::is_gawk();
    if let Some((number, length)) = if is_gawk { number::with_radix_prefix(text) } else { number::decimal(text) } {
        return Ok((Token::Number(number), length));
    }
    Ok(match text {
        [b'\n', ..] => (Token::Symbol("\n"), 1),
        [b'"', ..] => {
            let body = delimited(text).ok_or("a string has no closing quote")?;
            (Token::String(unescape(body)), body.len() + 2)
        }
        [b'/', ..] if !follows_operand => {
            let body = delimited(text).ok_or("a regular expression has no closing slash")?;
            (Token::Regex(body.to_vec()), body.len() + 2)
        }
        [b'*', b'*', ..] if !is_gawk => return Err("** needs gawk; write ^ instead".to_owned()),
        [b'*', b'*', b'=', ..] => (Token::Symbol("^="), 3),
        [b'*', b'*', ..] => (Token::Symbol("^"), 2),
        [b'_' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
            let name = String::from_utf8_lossy(leading_name(text)).into_owned();
            let length = name.len();
            let mut keywords = KEYWORDS.split(' ').chain(GAWK_KEYWORDS.split(' ').filter(|_| is_gawk));
            match keywords.find(|keyword| *keyword == name) {
                Some(keyword) => (Token::Symbol(keyword), length),
                None if text.get(length) == Some(&b'(') => (Token::Call(name), length),
                None => (Token::Name(name), length),
            }
        }
        _ => {
            let sign = SIGNS.split(' ').find(|sign| text.starts_with(sign.as_bytes()));
            let sign = sign.ok_or_else(|| format!("unexpected character {}", text[0].escape_ascii()))?;
            (Token::Symbol(sign), sign.len())
        }
    })
}

/// What lies between the quote or slash that starts a text and its partner.
fn delimited(text: &[u8]) -> Option<&[u8]> {
    let mut end = 1;
    loop {
        end += match *text.get(end)? {
            byte if byte == text[0] => return Some(&text[1..end]),
            b'\n' => return None,
            b'\\' => 2,
            b'[' if text[0] == b'/' => bracket_length(&text[end..])?,
            _ => 1,
        };
    }
}

fn leading_name(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|&&byte| byte == b'_' || byte.is_ascii_alphanumeric()).count()]
}

pub fn is_name(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit()) && leading_name(text) == text
}

/// Replaces the escapes of a string. Before a character that has no escape, mawk keeps the backslash.
pub fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let code = |digits: &[u8], radix: u32, most: usize| {
        let digits = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        digits.fold((0, 0), |(sum, count), digit| (sum * radix + digit, count + 1))
    };
    loop {
        let (byte, length) = match rest {
            [] => return bytes,
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', b'0'..=b'7', ..] => {
                let (value, count) = code(&rest[1..], 8, 3);
                (Some(value as u8), 1 + count)
            }
            [b'\\', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
                let (value, count) = code(&rest[2..], 16, 2);
                (Some(value as u8), 2 + count)
            }
            [b'\\', letter, ..] => match b"abtnvfr".iter().position(|known| known == letter) {
                Some(index) => (Some(7 + index as u8), 2),
                None if dialect::is_gawk() || matches!(letter, b'\\' | b'"') => (Some(*letter), 2),
                None => (Some(b'\\'), 1),
            },
            [byte, ..] => (Some(*byte), 1),
        };
        bytes.extend(byte);
        rest = &rest[length..];
    }
}
