//! Shell patterns, extended ones included. A backslash makes the next character plain.
//!
//! Matching carries the set of places that the pattern so far can reach, so no pattern takes exponential time.

use crate::characters;

pub struct Pattern {
    tokens: Vec<Token>,
    rules: Rules,
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub is_utf8: bool,
    pub ignores_case: bool,
}

enum Token {
    Character(u32),
    Any,
    Star,
    Set {
        is_negated: bool,
        members: Vec<Member>,
    },
    /// One of `?`, `*`, `+`, `@` and `!`, and the alternatives in its parentheses.
    Group(u8, Vec<Vec<Token>>),
}

enum Member {
    Range(u32, u32),
    Class(fn(char) -> bool),
}

impl Pattern {
    pub fn new(text: &[u8], rules: Rules) -> Self {
        Self { tokens: tokens(&mut &*text, false, rules.is_utf8), rules }
    }

    /// Whether it matches only one text.
    pub fn is_plain(&self) -> bool {
        self.tokens.iter().all(|token| matches!(token, Token::Character(_)))
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        self.ends(text, 0).last() == Some(&text.len())
    }

    /// Where the matches that begin at `start` end, in rising order.
    pub fn ends(&self, text: &[u8], start: usize) -> Vec<usize> {
        match self.tokens.first() {
            Some(Token::Star | Token::Group(..)) | None => self.advance(&self.tokens, text, vec![start]),
            Some(token) => self.advance(&self.tokens[1..], text, Vec::from_iter(self.step(token, text, start))),
        }
    }

    /// Every place from `start` on that lies between two characters.
    pub fn places(&self, text: &[u8], start: usize) -> Vec<usize> {
        let ends = characters::each(&text[start..], self.rules.is_utf8).scan(start, |at, character| {
            *at += character.len();
            Some(*at)
        });
        [start].into_iter().chain(ends).collect()
    }

    fn advance(&self, tokens: &[Token], text: &[u8], mut places: Vec<usize>) -> Vec<usize> {
        for token in tokens {
            let Some(&first) = places.first() else { break };
            match token {
                Token::Star => places = self.places(text, first),
                Token::Group(sign, alternatives) => places = self.group(*sign, alternatives, text, &places),
                _ => places.retain_mut(|at| self.step(token, text, *at).map(|next| *at = next).is_some()),
            }
        }
        places
    }

    fn group(&self, sign: u8, alternatives: &[Vec<Token>], text: &[u8], starts: &[usize]) -> Vec<usize> {
        let once = |starts: &[usize]| -> std::collections::BTreeSet<usize> {
            alternatives.iter().flat_map(|tokens| self.advance(tokens, text, starts.to_vec())).collect()
        };
        let mut reached = if sign == b'!' { Default::default() } else { once(starts) };
        let mut fresh: Vec<_> = reached.iter().copied().filter(|_| matches!(sign, b'*' | b'+')).collect();
        while !fresh.is_empty() {
            fresh = once(&fresh).into_iter().filter(|at| reached.insert(*at)).collect();
        }
        for &start in starts {
            if sign == b'!' {
                let matched = once(&[start]);
                reached.extend(self.places(text, start).into_iter().filter(|at| !matched.contains(at)));
            } else if matches!(sign, b'?' | b'*') {
                reached.insert(start);
            }
        }
        reached.into_iter().collect()
    }

    /// The place after the character at `at`, if the token takes that character.
    fn step(&self, token: &Token, text: &[u8], at: usize) -> Option<usize> {
        let (found, length) = characters::first(text.get(at..).filter(|rest| !rest.is_empty())?, self.rules.is_utf8);
        let other_case = char::from_u32(found).filter(|_| self.rules.ignores_case).and_then(|letter| {
            if letter.is_lowercase() { letter.to_uppercase().next() } else { letter.to_lowercase().next() }
        });
        let mut spellings = [found].into_iter().chain(other_case.map(u32::from));
        let has = |member: &Member, found: u32| match member {
            Member::Range(low, high) => (*low..=*high).contains(&found),
            Member::Class(holds) => char::from_u32(found).is_some_and(holds),
        };
        let takes = match token {
            Token::Character(wanted) => spellings.any(|found| found == *wanted),
            Token::Set { is_negated, members } => {
                spellings.any(|found| members.iter().any(|member| has(member, found))) != *is_negated
            }
            _ => true,
        };
        takes.then_some(at + length)
    }
}

fn tokens(text: &mut &[u8], is_in_group: bool, is_utf8: bool) -> Vec<Token> {
    let mut result = Vec::new();
    while let Some(&byte) = text.first().filter(|byte| !is_in_group || !b"|)".contains(byte)) {
        let mut rest = &text[1..];
        let token = match byte {
            _ if b"?*+@!".contains(&byte)
                && let Some((alternatives, after)) = alternatives(rest, is_utf8) =>
            {
                rest = after;
                Token::Group(byte, alternatives)
            }
            b'*' => Token::Star,
            b'?' => Token::Any,
            b'[' if let Some((set, after)) = set(rest, is_utf8) => {
                rest = after;
                set
            }
            _ => {
                rest = text;
                Token::Character(character(&mut rest, is_utf8))
            }
        };
        result.push(token);
        *text = rest;
    }
    result
}

fn alternatives(text: &[u8], is_utf8: bool) -> Option<(Vec<Vec<Token>>, &[u8])> {
    let (mut rest, mut all) = (text.strip_prefix(b"(").filter(|rest| rest.contains(&b')'))?, Vec::new());
    loop {
        all.push(tokens(&mut rest, true, is_utf8));
        if *rest.split_off_first()? == b')' {
            return Some((all, rest));
        }
    }
}

fn character(text: &mut &[u8], is_utf8: bool) -> u32 {
    if let [b'\\', _, ..] = text {
        *text = &text[1..];
    }
    let (number, length) = characters::first(text, is_utf8);
    *text = &text[length..];
    number
}

/// Parses what follows `[`. Without a closing bracket, that was a plain character.
fn set(text: &[u8], is_utf8: bool) -> Option<(Token, &[u8])> {
    let is_negated = matches!(text, [b'!' | b'^', ..]);
    let (mut rest, mut members) = (&text[usize::from(is_negated)..], Vec::new());
    loop {
        match rest {
            [] => return None,
            [b']', after @ ..] if !members.is_empty() => return Some((Token::Set { is_negated, members }, after)),
            [b'[', b':', after @ ..] if let Some(end) = after.windows(2).position(|pair| pair == b":]") => {
                members.push(Member::Class(class(&after[..end])));
                rest = &after[end + 2..];
            }
            _ => {
                let low = character(&mut rest, is_utf8);
                let is_range = matches!(rest, [b'-', next, ..] if *next != b']');
                rest = &rest[usize::from(is_range)..];
                members.push(Member::Range(low, if is_range { character(&mut rest, is_utf8) } else { low }));
            }
        }
    }
}

fn class(name: &[u8]) -> fn(char) -> bool {
    match name {
        b"alpha" => char::is_alphabetic,
        b"digit" => |it| it.is_ascii_digit(),
        b"alnum" => |it| it.is_alphabetic() || it.is_ascii_digit(),
        b"word" => |it| it.is_alphanumeric() || it == '_',
        b"upper" => char::is_uppercase,
        b"lower" => char::is_lowercase,
        b"space" => |it| it.is_whitespace() && it != '\u{a0}',
        b"blank" => |it| it == ' ' || it == '\t',
        b"punct" => |it| !it.is_alphanumeric() && !it.is_whitespace() && !it.is_control(),
        b"cntrl" => char::is_control,
        b"print" => |it| !it.is_control(),
        b"graph" => |it| !it.is_control() && !it.is_whitespace(),
        b"xdigit" => |it| it.is_ascii_hexdigit(),
        b"ascii" => |it| it.is_ascii(),
        _ => |_| false,
    }
}
