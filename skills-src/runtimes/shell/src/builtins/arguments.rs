//! Splits a builtin's options from its operands. An option that the builtin does not list is an error.

use std::str::FromStr;

use crate::shell::{Outcome, Shell};
use crate::{Bytes, shown};

pub struct Arguments<'a> {
    options: Vec<(u8, &'a [u8])>,
    pub operands: &'a [Bytes],
}

impl<'a> Arguments<'a> {
    /// In `letters`, a colon follows each option that takes a value.
    pub fn parse(shell: &Shell, line: &'a [Bytes], letters: &str) -> Outcome<Self> {
        let (name, mut operands, mut options) = (shown(&line[0]), &line[1..], Vec::new());
        while let Some(word) = operands.first().filter(|word| word.len() > 1 && word[0] == b'-') {
            operands = &operands[1..];
            if word == b"--" {
                break;
            }
            let mut rest = &word[1..];
            while let Some(&letter) = rest.split_off_first() {
                let Some(at) = letters.bytes().position(|known| known == letter && known != b':') else {
                    return shell.fail(2, unknown_option(&line[0], word));
                };
                let value = match (letters[at + 1..].starts_with(':'), rest) {
                    (false, _) => &[][..],
                    (true, [_, ..]) => std::mem::take(&mut rest),
                    (true, []) => match operands.split_off_first() {
                        Some(value) => value,
                        None => {
                            return shell
                                .fail(2, format_args!("{name}: -{}: option requires an argument", char::from(letter)));
                        }
                    },
                };
                options.push((letter, value));
            }
        }
        Ok(Self { options, operands })
    }

    pub fn has(&self, letter: u8) -> bool {
        self.value(letter).is_some()
    }

    pub fn value(&self, letter: u8) -> Option<&'a [u8]> {
        self.options.iter().rev().find(|option| option.0 == letter).map(|option| option.1)
    }

    pub fn number<T: FromStr>(&self, shell: &Shell, letter: u8) -> Outcome<Option<T>> {
        self.value(letter).map(|text| number(shell, text, 1)).transpose()
    }
}

pub fn unknown_option(name: &[u8], option: &[u8]) -> String {
    format!("{}: option '{}' is unknown, or not available in the sandbox", shown(name), shown(option))
}

/// Reads a number, or fails the builtin with `status`.
pub fn number<T: FromStr>(shell: &Shell, text: &[u8], status: u8) -> Outcome<T> {
    shown(text)
        .trim()
        .parse()
        .or_else(|_| shell.fail(status, format_args!("{}: numeric argument required", shown(text))))
}
