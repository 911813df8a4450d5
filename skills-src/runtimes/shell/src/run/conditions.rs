//! Evaluates `[[ ]]`, and the tests that it shares with `test`.

use std::fs::{self, Metadata};

use posix_regex::{Options, Regex, Syntax};
use program::jobs::ChannelKind;
use program::{modes, os_string};

use crate::shell::{Outcome, Shell};
use crate::state::{SET_OPTIONS, Value};
use crate::syntax::{Condition, Word};
use crate::{base_name, shown, system, unavailable};

const REGEX_SIGNS: &[u8] = b"\\*?[]()|+^$.{}";

impl Shell {
    pub(super) fn holds(&mut self, condition: &Condition) -> Outcome<bool> {
        match condition {
            Condition::Not(inner) => Ok(!self.holds(inner)?),
            Condition::Group(inner) => self.holds(inner),
            Condition::And(left, right) => Ok(self.holds(left)? && self.holds(right)?),
            Condition::Or(left, right) => Ok(self.holds(left)? || self.holds(right)?),
            Condition::Unary(operator, word) => {
                let operand = self.expand_text(&word.parts)?;
                self.trace(|| [b"[[", &operator[..], &operand, b"]]"].join(&b' '))?;
                self.unary_test(operator[1], &operand)
            }
            Condition::Binary(left, operator, right) => self.compare(left, operator, right),
        }
    }

    fn compare(&mut self, left: &Word, operator: &[u8], right: &Word) -> Outcome<bool> {
        let left = self.expand_text(&left.parts)?;
        self.trace(|| [b"[[", &left[..], operator, &right.text, b"]]"].join(&b' '))?;
        match operator {
            b"=" | b"==" | b"!=" => Ok(self.expand_pattern(&right.parts, true)?.matches(&left) != (operator == b"!=")),
            b"=~" => self.match_regex(&left, right),
            _ => {
                let right = self.expand_text(&right.parts)?;
                self.binary_test(&left, operator, &right, Self::evaluate)
            }
        }
    }

    fn match_regex(&mut self, text: &[u8], regex: &Word) -> Outcome<bool> {
        let pattern = self.expand_escaped(&regex.parts, REGEX_SIGNS)?;
        let (ignores_case, is_utf8) = (self.state.options.nocasematch, self.state.is_utf8());
        let wanted = (pattern, Options { syntax: Syntax::Extended, ignores_case, is_utf8, ..Options::default() });
        if !self.regexes.iter().any(|(source, _)| *source == wanted) {
            let compiled =
                Regex::new(&wanted.0, wanted.1).or_else(|error| self.fail(2, format_args!("[[: {error}")))?;
            self.regexes.truncate(KEPT_REGEXES);
            self.regexes.insert(0, (wanted.clone(), compiled));
        }
        let regex = self.regexes.iter().find(|(source, _)| *source == wanted);
        let groups = regex.and_then(|(_, regex)| regex.captures_at(text, 0)).unwrap_or_default();
        let is_match = !groups.is_empty();
        self.state
            .variables
            .put("BASH_REMATCH", Value::list(groups.into_iter().map(|group| &text[group.unwrap_or_default()])));
        Ok(is_match)
    }

    pub fn binary_test(
        &mut self,
        left: &[u8],
        operator: &[u8],
        right: &[u8],
        number: fn(&mut Self, &[u8]) -> Outcome<i64>,
    ) -> Outcome<bool> {
        let modified = |path: &[u8]| fs::metadata(os_string(path)).and_then(|found| found.modified()).ok();
        let real = |path: &[u8]| fs::canonicalize(os_string(path)).ok();
        Ok(match operator {
            b"=" | b"==" => left == right,
            b"!=" => left != right,
            b"<" => left < right,
            b">" => left > right,
            b"-nt" => modified(left) > modified(right),
            b"-ot" => modified(left) < modified(right),
            b"-ef" => real(left).is_some_and(|left| Some(left) == real(right)),
            _ => {
                let order = number(self, left)?.cmp(&number(self, right)?);
                match operator {
                    b"-eq" => order.is_eq(),
                    b"-ne" => order.is_ne(),
                    b"-lt" => order.is_lt(),
                    b"-le" => order.is_le(),
                    b"-gt" => order.is_gt(),
                    _ => order.is_ge(),
                }
            }
        })
    }

    pub fn unary_test(&mut self, letter: u8, operand: &[u8]) -> Outcome<bool> {
        Ok(match letter {
            b'n' => !operand.is_empty(),
            b'z' => operand.is_empty(),
            b't' => false,
            b'v' => self.is_set(operand)?,
            b'o' => self.state.options.get(SET_OPTIONS, operand) == Some(true),
            b'R' => self.state.variables.own(&shown(operand)).is_some_and(|variable| variable.is_reference),
            b'O' | b'G' => return self.fail(2, unavailable("testing a file's owner")),
            _ if operand.is_empty() => false,
            _ if let Some(open) = self.descriptor_at(operand) => open.is_ok_and(|open| match open.kind() {
                ChannelKind::File(size) => b"aefrw".contains(&letter) || (letter == b's' && size > 0),
                ChannelKind::Pipe => b"aeprw".contains(&letter),
                ChannelKind::Device => b"acerw".contains(&letter),
            }),
            _ if system::is_program_folder(operand) => b"aedrsx".contains(&letter),
            _ if system::is_in_program_folder(operand) => {
                system::is_program(base_name(operand)) && b"aefrsx".contains(&letter)
            }
            b'h' | b'L' => fs::symlink_metadata(os_string(operand)).is_ok_and(|found| found.is_symlink()),
            _ => fs::metadata(os_string(operand)).is_ok_and(|found| file_test(letter, operand, &found)),
        })
    }
}

/// A loop uses a few regular expressions again and again, and compiling one costs more than matching it.
const KEPT_REGEXES: usize = 16;

fn file_test(letter: u8, path: &[u8], found: &Metadata) -> bool {
    let has_mode = |bits: u32| modes::get(os_string(path)).is_ok_and(|mode| mode & bits != 0);
    match letter {
        b'f' => found.is_file(),
        b'd' => found.is_dir(),
        b's' => found.len() > 0,
        b'c' => path.starts_with(b"/dev/"),
        b'p' | b'b' | b'S' => false,
        b'r' => has_mode(0o400),
        b'w' => has_mode(0o200) && !path.starts_with(b"/skills/"),
        b'x' => has_mode(0o111),
        b'u' => has_mode(0o4000),
        b'g' => has_mode(0o2000),
        b'k' => has_mode(0o1000),
        b'N' => found.modified().ok() > found.accessed().ok(),
        _ => true,
    }
}
