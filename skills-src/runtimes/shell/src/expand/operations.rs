//! The operators of `${...}` that change each text on its own.

use crate::escapes::{self, Dialect};
use crate::pattern::Pattern;
use crate::shell::{Outcome, Shell};
use crate::syntax::Operation;
use crate::{Bytes, characters, quoting, unavailable};

impl Shell {
    pub(super) fn operate(&mut self, operation: &Operation, texts: &mut [Bytes]) -> Outcome<()> {
        let mut change = |change: &dyn Fn(&[u8]) -> Bytes| texts.iter_mut().for_each(|text| *text = change(text));
        match operation {
            Operation::Trim { is_suffix, is_longest, pattern } => {
                let pattern = self.expand_pattern(pattern, false)?;
                change(&|text| match is_suffix {
                    true => text[..suffix_start(&pattern, text, *is_longest).unwrap_or(text.len())].to_vec(),
                    false => text[prefix_end(&pattern, text, *is_longest).unwrap_or(0)..].to_vec(),
                });
            }
            Operation::Replace { place, pattern, replacement } => {
                let pattern = self.expand_pattern(pattern, true)?;
                let template = match self.state.options.patsub_replacement {
                    true => self.expand_escaped(replacement, b"\\&")?,
                    false => quoting::backslashed(&self.expand_text(replacement)?, b"\\&"),
                };
                change(&|text| replace(&pattern, text, *place, &template));
            }
            Operation::Case { sign, is_all, pattern } => {
                let pattern = (!pattern.is_empty()).then(|| self.expand_pattern(pattern, false)).transpose()?;
                change(&|text| with_case(text, *sign, *is_all, pattern.as_ref()));
            }
            Operation::Transform(b'Q') => change(&quoting::single),
            Operation::Transform(b'E') => change(&|text| escapes::decode(text, Dialect::Quote).0),
            Operation::Transform(b'U') => change(&|text| with_case(text, b'^', true, None)),
            Operation::Transform(b'u') => change(&|text| with_case(text, b'^', false, None)),
            Operation::Transform(b'L') => change(&|text| with_case(text, b',', true, None)),
            Operation::Transform(letter) => {
                return self.die(unavailable(format_args!("${{name@{}}}", char::from(*letter))));
            }
            _ => {}
        }
        Ok(())
    }
}

fn prefix_end(pattern: &Pattern, text: &[u8], is_longest: bool) -> Option<usize> {
    let ends = pattern.ends(text, 0);
    if is_longest { ends.last() } else { ends.first() }.copied()
}

fn suffix_start(pattern: &Pattern, text: &[u8], is_longest: bool) -> Option<usize> {
    let mut starts =
        pattern.places(text, 0).into_iter().filter(|start| pattern.ends(text, *start).last() == Some(&text.len()));
    if is_longest { starts.next() } else { starts.next_back() }
}

/// In the template, `&` is what matched, and a backslash makes `&` or a backslash plain.
fn replace(pattern: &Pattern, text: &[u8], place: Option<u8>, template: &[u8]) -> Bytes {
    let mut matches = Vec::new();
    match place {
        Some(b'#') => matches.extend(prefix_end(pattern, text, true).map(|end| 0..end)),
        Some(b'%') => matches.extend(suffix_start(pattern, text, true).map(|start| start..text.len())),
        _ if text.is_empty() => matches.extend((!pattern.is_plain() && pattern.matches(text)).then_some(0..0)),
        _ => {
            for start in pattern.places(text, 0) {
                if matches.last().is_none_or(|last| place.is_some() && start >= last.end) {
                    matches.extend(pattern.ends(text, start).last().filter(|end| **end > start).map(|end| start..*end));
                }
            }
        }
    }
    let (mut result, mut done) = (Bytes::new(), 0);
    for range in matches {
        result.extend(&text[done..range.start]);
        let mut bytes = template.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            match bytes.next_if(|next| byte == b'\\' && b"\\&".contains(next)) {
                None if byte == b'&' => result.extend(&text[range.clone()]),
                escaped => result.push(escaped.unwrap_or(byte)),
            }
        }
        done = range.end;
    }
    result.extend(&text[done..]);
    result
}

fn with_case(text: &[u8], sign: u8, is_all: bool, pattern: Option<&Pattern>) -> Bytes {
    let change = |(index, character): (usize, &[u8])| {
        let changes = (is_all || index == 0) && pattern.is_none_or(|pattern| pattern.matches(character));
        if changes { characters::with_case(character, sign) } else { character.to_vec() }
    };
    characters::each(text, true).enumerate().flat_map(change).collect()
}
