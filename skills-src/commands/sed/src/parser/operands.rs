//! Reads what follows a command's letter: patterns, replacements, texts and file names.

use std::path::PathBuf;

use posix_regex::{Lines, Regex, Syntax};

use super::{Parser, Result};
use crate::script::{Action, RegexIndex};
use crate::substitution::Substitution;
use crate::{escapes, text};

#[derive(Clone, Copy, Default, PartialEq)]
struct Modifiers {
    ignores_case: bool,
    is_multiline: bool,
}

impl Parser<'_> {
    /// Reads up to a delimiter, and takes the backslash off each escaped one. A delimiter within a pattern's
    /// brackets is a plain character. Returns `None` if the line ends first.
    fn delimited(&mut self, delimiter: u8, is_pattern: bool) -> Option<Vec<u8>> {
        let mut part = Vec::new();
        loop {
            match self.next()? {
                byte if byte == delimiter => return Some(part),
                b'\n' => return None,
                b'\\' => match self.next()? {
                    byte if byte == delimiter && (is_pattern || byte != b'&') => part.push(byte),
                    byte => part.extend([b'\\', byte]),
                },
                b'[' if is_pattern => {
                    let start = self.at - 1;
                    self.skip_bracket()?;
                    part.extend(&self.source[start..self.at]);
                }
                byte => part.push(byte),
            }
        }
    }

    fn skip_bracket(&mut self) -> Option<()> {
        self.take(b'^');
        self.take(b']');
        loop {
            match (self.next()?, self.peek()) {
                (b'\n', _) => return None,
                (b']', _) => return Some(()),
                (b'[', Some(mark @ (b':' | b'.' | b'='))) => {
                    self.at += 3 + self.source[self.at + 1..].windows(2).position(|pair| pair == [mark, b']'])?;
                }
                _ => {}
            }
        }
    }

    /// Reads `/one/two/`, with any delimiter.
    fn two_parts(&mut self, letter: char) -> Result<(Vec<u8>, Vec<u8>)> {
        if self.options.is_utf8 && text::character_length(&self.source[self.at..], true) > 1 {
            return Err(self.error("delimiter character is not a single-byte character"));
        }
        let delimiter = self.next().filter(|&byte| byte != b'\n');
        let parts =
            delimiter.and_then(|byte| Some((self.delimited(byte, letter == 's')?, self.delimited(byte, false)?)));
        parts.ok_or_else(|| self.error(format_args!("unterminated `{letter}' command")))
    }

    fn regex(&mut self, pattern: &[u8], modifiers: Modifiers) -> Result<RegexIndex> {
        if pattern.is_empty() && modifiers != Modifiers::default() {
            return Err(self.error("cannot specify modifiers on empty regexp"));
        } else if pattern.is_empty() {
            return Ok(None);
        }
        let options = posix_regex::Options {
            syntax: if self.options.is_extended { Syntax::Extended } else { Syntax::Basic },
            ignores_case: modifiers.ignores_case,
            is_utf8: self.options.is_utf8,
            lines: if modifiers.is_multiline { Lines::Anchored(self.options.terminator) } else { Lines::Ignored },
            refuses_slips: true,
            ..Default::default()
        };
        let regex = Regex::new(&escapes::in_pattern(pattern), options).map_err(|error| self.error(error))?;
        self.script.regexes.push(regex);
        Ok(Some(self.script.regexes.len() - 1))
    }

    pub(super) fn address_regex(&mut self) -> Result<RegexIndex> {
        let pattern = self.next().and_then(|delimiter| self.delimited(delimiter, true));
        let pattern = pattern.ok_or_else(|| self.error("unterminated address regex"))?;
        let flags = self.take_while(|byte| b"IM \t".contains(&byte));
        self.regex(&pattern, Modifiers { ignores_case: flags.contains(&b'I'), is_multiline: flags.contains(&b'M') })
    }

    pub(super) fn substitution(&mut self) -> Result<Substitution> {
        let (pattern, replacement) = self.two_parts('s')?;
        let (mut substitution, mut modifiers) = (Substitution::new(&replacement), Modifiers::default());
        let mut occurrence = None;
        while !self.is_at_end_of_command() {
            if let Some(number) = self.number() {
                if number == 0 || occurrence.replace(number).is_some() {
                    return Err(self.error("the `s' command takes one number option, which may not be zero"));
                }
                substitution.skipped = number - 1;
                continue;
            }
            match self.next() {
                Some(b'g') if !substitution.is_global => substitution.is_global = true,
                Some(b'p') if !substitution.prints => substitution.prints = true,
                Some(b'i' | b'I') => modifiers.ignores_case = true,
                Some(b'm' | b'M') => modifiers.is_multiline = true,
                Some(b'w') => substitution.file = Some(self.written_file()?),
                Some(b'e') if !substitution.evaluates => {
                    self.check_sandbox()?;
                    (substitution.evaluates, substitution.prints_command) =
                        (true, std::mem::take(&mut substitution.prints));
                }
                Some(b'\r') if self.peek() == Some(b'\n') => {}
                _ => return Err(self.error("unknown option to `s'")),
            }
        }
        substitution.regex = self.regex(&pattern, modifiers)?;
        let group = substitution.highest_group;
        if substitution.regex.is_some_and(|index| group > self.script.regexes[index].group_count()) {
            return Err(self.error(format_args!("invalid reference \\{group} on `s' command's RHS")));
        }
        Ok(substitution)
    }

    pub(super) fn transliteration(&mut self) -> Result<Action> {
        let (from, to) = self.two_parts('y')?;
        let split = |part: &[u8]| -> Vec<_> {
            text::characters(&escapes::in_text(part), self.options.is_utf8).map(<[u8]>::to_vec).collect()
        };
        let (from, to) = (split(&from), split(&to));
        if from.len() != to.len() {
            return Err(self.error("strings for `y' command are different lengths"));
        }
        Ok(Action::Transliterate(from.into_iter().zip(to).collect()))
    }

    /// Reads the text of `a`, `i` or `c`, which is on the same line or, after a backslash, on the next.
    pub(super) fn text(&mut self) -> Result<Vec<u8>> {
        if self.skip_blanks().peek().is_none() {
            return Err(self.error("expected \\ after `a', `c' or `i'"));
        } else if self.take(b'\\') && !self.take(b'\n') && self.peek().is_none() {
            return Ok(Vec::new());
        }
        let start = self.at;
        while let Some(byte) = self.peek().filter(|&byte| byte != b'\n') {
            self.at = self.source.len().min(self.at + if byte == b'\\' { 2 } else { 1 });
        }
        let mut text = escapes::in_text(&self.source[start..self.at]);
        text.push(b'\n');
        Ok(text)
    }

    pub(super) fn check_sandbox(&self) -> Result<()> {
        if self.options.forbids_files { Err(self.error("e/r/w commands disabled in sandbox mode")) } else { Ok(()) }
    }

    pub(super) fn file_name(&mut self) -> Result<PathBuf> {
        self.check_sandbox()?;
        match self.skip_blanks().take_while(|byte| byte != b'\n') {
            [] => Err(self.error("missing filename in r/R/w/W commands")),
            name => Ok(program::os_string(name).into()),
        }
    }
}
