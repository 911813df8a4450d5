//! Reads a script's commands and addresses, and joins its jumps to their labels.

mod operands;

use std::collections::HashMap;
use std::fmt::Display;
use std::path::PathBuf;

use program::Failure;

use crate::address::{Address, Selector};
use crate::script::{Action, Command, Script};
use crate::{BAD_USAGE, Options};

type Result<T> = std::result::Result<T, Failure>;

struct Parser<'a> {
    source: &'a [u8],
    at: usize,
    options: &'a Options,
    script: Script,
    /// The index of the command that follows each label.
    labels: HashMap<&'a [u8], usize>,
    /// The index of each jump, with the label that it names.
    jumps: Vec<(usize, &'a [u8])>,
    open_blocks: Vec<usize>,
}

pub fn parse(source: &[u8], options: &Options) -> Result<Script> {
    let (script, labels, jumps, open_blocks) = Default::default();
    let mut parser = Parser { source, at: 0, options, script, labels, jumps, open_blocks };
    loop {
        parser.take_while(|byte| byte == b';' || byte.is_ascii_whitespace());
        if parser.peek().is_none() {
            break;
        }
        parser.command()?;
    }
    if !parser.open_blocks.is_empty() {
        return Err(parser.error("unmatched `{'"));
    }
    let Parser { mut script, labels, jumps, .. } = parser;
    for (index, label) in jumps {
        let missing =
            || Failure::new(BAD_USAGE, format_args!("can't find label for jump to `{}'", label.escape_ascii()));
        let found = if label.is_empty() { script.commands.len() } else { *labels.get(label).ok_or_else(missing)? };
        if let Action::Jump(target) | Action::JumpIfReplaced(target) | Action::JumpUnlessReplaced(target) =
            &mut script.commands[index].action
        {
            *target = found;
        }
    }
    Ok(script)
}

impl<'a> Parser<'a> {
    fn error(&self, message: impl Display) -> Failure {
        Failure::new(BAD_USAGE, format_args!("-e expression #1, char {}: {message}", self.at))
    }

    fn peek(&self) -> Option<u8> {
        self.source.get(self.at).copied()
    }

    fn next(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    fn take(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.next().is_some()
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.source[self.at..];
        let length = rest.iter().take_while(|&&byte| is_wanted(byte)).count();
        self.at += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) -> &mut Self {
        self.take_while(|byte| byte == b' ' || byte == b'\t');
        self
    }

    fn number(&mut self) -> Option<u64> {
        let digits = self.skip_blanks().take_while(|byte| byte.is_ascii_digit()).iter();
        digits
            .map(|digit| u64::from(digit - b'0'))
            .reduce(|value, digit| value.saturating_mul(10).saturating_add(digit))
    }

    fn label(&mut self) -> &'a [u8] {
        self.skip_blanks().take_while(|byte| !byte.is_ascii_whitespace() && !b";}#".contains(&byte))
    }

    fn address(&mut self) -> Result<Option<Address>> {
        if let Some(first) = self.number() {
            let step = if self.skip_blanks().take(b'~') { self.number().unwrap_or(0) } else { 0 };
            return Ok(Some(if step == 0 { Address::Line(first) } else { Address::Every(first, step) }));
        }
        Ok(Some(if self.take(b'$') {
            Address::Last
        } else if self.take(b'+') {
            Address::Following(self.number().unwrap_or(0))
        } else if self.take(b'~') {
            Address::NextMultiple(self.number().unwrap_or(0))
        } else if self.take(b'\\') || self.peek() == Some(b'/') {
            Address::Matching(self.address_regex()?)
        } else {
            return Ok(None);
        }))
    }

    fn selector(&mut self) -> Result<Selector> {
        let mut selector = Selector { start: self.address()?, ..Selector::default() };
        if matches!(selector.start, Some(Address::Following(_) | Address::NextMultiple(_))) {
            return Err(self.error("invalid usage of +N or ~N as first address"));
        } else if selector.start.is_some() && self.skip_blanks().take(b',') {
            selector.end = Some(self.address()?.ok_or_else(|| self.error("unexpected `,'"))?);
        }
        selector.is_negated = self.skip_blanks().take(b'!');
        Ok(selector)
    }

    fn command(&mut self) -> Result<()> {
        let mut selector = self.selector()?;
        let letter = self.skip_blanks().next().filter(|&letter| letter != b'\n');
        let letter = letter.ok_or_else(|| self.error("missing command"))?;
        let index = self.script.commands.len();
        let is_before_input = selector.start == Some(Address::Line(0));
        if selector.start.is_some() && b"#:}".contains(&letter) {
            return Err(self.error(format_args!("{} doesn't want any addresses", char::from(letter))));
        } else if selector.end.is_some() && b"qQ".contains(&letter) {
            return Err(self.error("command only uses one address"));
        }
        let action = match letter {
            b'r' if is_before_input && selector.end.is_none() => {
                selector.start = Some(Address::Line(1));
                Action::InsertFile(self.file_name()?)
            }
            _ if is_before_input && !matches!(selector.end, Some(Address::Matching(_))) => {
                return Err(self.error("invalid usage of line address 0"));
            }
            b'#' => {
                self.take_while(|byte| byte != b'\n');
                return Ok(());
            }
            b':' => {
                let label = self.label();
                self.labels.insert(label, index);
                return if label.is_empty() { Err(self.error("\":\" lacks a label")) } else { Ok(()) };
            }
            // `v` asks whether GNU's extensions are there.
            b'v' => {
                self.label();
                return Ok(());
            }
            b'}' => {
                let start = self.open_blocks.pop().ok_or_else(|| self.error("unexpected `}'"))?;
                self.script.commands[start].action = Action::Block(index);
                return self.end_of_command();
            }
            b'{' => {
                self.open_blocks.push(index);
                Action::Block(0)
            }
            b'b' => self.jump(Action::Jump(0)),
            b't' => self.jump(Action::JumpIfReplaced(0)),
            b'T' => self.jump(Action::JumpUnlessReplaced(0)),
            b'a' => Action::Append(self.text()?),
            b'i' => Action::Insert(self.text()?),
            b'c' => Action::Change(self.text()?),
            b'e' => {
                self.check_sandbox()?;
                if matches!(self.skip_blanks().peek(), None | Some(b'\n')) {
                    Action::Evaluate
                } else {
                    Action::Run(self.text()?)
                }
            }
            b'r' => Action::AppendFile(self.file_name()?),
            b'R' => {
                let path = self.file_name()?;
                Action::AppendLineOf(index_of(path, &mut self.script.read))
            }
            b'w' => Action::Write(self.written_file()?),
            b'W' => Action::WriteFirstLine(self.written_file()?),
            _ => {
                let action = self.bounded_action(letter)?;
                self.end_of_command()?;
                action
            }
        };
        self.script.commands.push(Command { selector, action });
        Ok(())
    }

    /// Reads a command that needs a semicolon, a brace or a line break after it.
    fn bounded_action(&mut self, letter: u8) -> Result<Action> {
        Ok(match letter {
            b's' => Action::Substitute(self.substitution()?),
            b'y' => self.transliteration()?,
            b'q' => Action::Quit(self.number().unwrap_or(0) as u8),
            b'Q' => Action::QuitSilently(self.number().unwrap_or(0) as u8),
            b'l' => Action::List(self.number().map_or(self.options.width, |width| width as usize)),
            b'd' => Action::Delete,
            b'D' => Action::DeleteFirstLine,
            b'p' => Action::Print,
            b'P' => Action::PrintFirstLine,
            b'=' => Action::PrintLineNumber,
            b'F' => Action::PrintFileName,
            b'n' => Action::Next,
            b'N' => Action::AppendNext,
            b'g' => Action::Get,
            b'G' => Action::AppendHeld,
            b'h' => Action::Hold,
            b'H' => Action::AppendToHeld,
            b'x' => Action::Exchange,
            b'z' => Action::Clear,
            _ => return Err(self.error(format_args!("unknown command: `{}'", letter.escape_ascii()))),
        })
    }

    fn jump(&mut self, action: Action) -> Action {
        let label = self.label();
        self.jumps.push((self.script.commands.len(), label));
        action
    }

    fn is_at_end_of_command(&mut self) -> bool {
        matches!(self.skip_blanks().peek(), None | Some(b'\n' | b';' | b'}' | b'#'))
    }

    fn end_of_command(&mut self) -> Result<()> {
        if self.is_at_end_of_command() { Ok(()) } else { Err(self.error("extra characters after command")) }
    }

    fn written_file(&mut self) -> Result<usize> {
        let path = self.file_name()?;
        Ok(index_of(path, &mut self.script.written))
    }
}

/// Commands that name the same file share their place in it.
fn index_of(path: PathBuf, paths: &mut Vec<PathBuf>) -> usize {
    paths.iter().position(|known| *known == path).unwrap_or_else(|| {
        paths.push(path);
        paths.len() - 1
    })
}
