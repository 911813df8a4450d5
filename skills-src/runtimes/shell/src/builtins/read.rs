//! `read` and `mapfile`. Neither takes more from its input than it uses.

use std::io::ErrorKind;
use std::time::Instant;

use program::jobs::Channel;

use super::Arguments;
use crate::expand::is_space;
use crate::shell::{Outcome, Shell, Stop};
use crate::state::Key;
use crate::syntax::as_name;
use crate::{Bytes, characters, shown};

/// What bash reports of a `read` that ran out of time.
const TIMED_OUT: u8 = 142;
const CHUNK: u32 = 64 << 10;

/// How a record ended.
#[derive(PartialEq)]
enum End {
    Complete,
    OfInput,
    OfTime,
}

struct Reader<'a> {
    input: &'a Channel,
    delimiter: Option<u8>,
    start: Option<(Instant, f64)>,
}

impl Reader<'_> {
    /// Adds bytes to `text` up to the delimiter, which is dropped, or until `text` has `most` characters.
    fn record(&self, shell: &Shell, text: &mut Bytes, most: Option<usize>) -> Outcome<End> {
        loop {
            let wanted = match most.map(|most| most.saturating_sub(characters::count(text, shell.state.is_utf8()))) {
                Some(_) if ends_in_cut_character(shell, text) => 1,
                Some(0) => return Ok(End::Complete),
                Some(left) => left.min(CHUNK as usize) as u32,
                None => CHUNK,
            };
            let left = self.start.map(|(start, seconds)| ((seconds - start.elapsed().as_secs_f64()) * 1e3) as u64);
            match self.input.read(wanted, self.delimiter, left).map_err(program::modes::error) {
                Ok(bytes) if bytes.is_empty() => return Ok(End::OfInput),
                Ok(mut bytes) => {
                    let is_complete = bytes.pop_if(|last| Some(*last) == self.delimiter).is_some();
                    bytes.retain(|byte| *byte != 0);
                    text.extend(bytes);
                    if is_complete {
                        return Ok(End::Complete);
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(End::OfTime),
                Err(error) => return shell.fail(1, format_args!("read error: {}", program::reason(&error))),
            }
        }
    }
}

fn ends_in_cut_character(shell: &Shell, text: &[u8]) -> bool {
    text.utf8_chunks().last().is_some_and(|chunk| {
        str::from_utf8(chunk.invalid()).is_err_and(|error| error.error_len().is_none()) && shell.state.is_utf8()
    })
}

fn delimiter(arguments: &Arguments) -> u8 {
    arguments.value(b'd').map_or(b'\n', |text| text.first().copied().unwrap_or(0))
}

/// `-e`, `-p` and `-s` matter only at a terminal, and bash too does nothing for them elsewhere.
pub fn read(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "a:d:en:N:p:rst:u:")?;
    let input = shell.descriptor(arguments.number(shell, b'u')?.unwrap_or(0))?;
    let (exact, seconds) = (arguments.number(shell, b'N')?, arguments.number::<f64>(shell, b't')?);
    if seconds == Some(0.0) {
        return shell.fail(2, crate::unavailable("read -t 0"));
    }
    let most = exact.or(arguments.number(shell, b'n')?);
    let start = seconds.map(|seconds| (Instant::now(), seconds));
    let reader = Reader { input: &input, delimiter: Some(delimiter(&arguments)).filter(|_| exact.is_none()), start };
    let (mut text, is_raw) = (Bytes::new(), arguments.has(b'r'));
    let mut end = reader.record(shell, &mut text, most)?;
    while !is_raw
        && most.is_none()
        && end == End::Complete
        && text.iter().rev().take_while(|it| **it == b'\\').count() % 2 == 1
    {
        text.extend(reader.delimiter);
        end = reader.record(shell, &mut text, most)?;
    }
    // Bash 5.2 takes the line break for the rest of that character, and so joins two lines or loses the last.
    if end == End::Complete
        && ends_in_cut_character(shell, &text[text.len().saturating_sub(3)..])
        && !std::mem::replace(&mut shell.has_warned_of_cut_character, true)
    {
        shell.warn("read: warning: a line ends in bytes that are not UTF-8; it is kept whole, unlike in bash 5.2");
    }

    let splits = exact.is_none() && (arguments.has(b'a') || !arguments.operands.is_empty());
    let separators = if splits { shell.state.separators().to_vec() } else { Bytes::new() };
    let mut rest = &classify(&text, &separators, is_raw, !separators.is_ascii())[..];
    rest = &rest[rest.iter().take_while(|(_, kind)| *kind == Kind::Space).count()..];
    if let Some(array) = arguments.value(b'a') {
        let fields = std::iter::from_fn(|| (!rest.is_empty()).then(|| (None, false, next_field(&mut rest))));
        shell.assign_array(array_name(shell, array)?, fields.collect(), false)?;
    } else {
        let reply = [Bytes::from("REPLY")];
        let names = if arguments.operands.is_empty() { &reply } else { arguments.operands };
        for (index, name) in names.iter().enumerate() {
            let (all, mut field) = (rest, next_field(&mut rest));
            if index + 1 == names.len() && !rest.is_empty() {
                field =
                    joined(&all[..all.iter().rposition(|(_, kind)| *kind != Kind::Space).map_or(0, |last| last + 1)]);
            }
            shell.assign_to(name, field, false)?;
        }
    }
    match end {
        End::Complete => Ok(0),
        End::OfInput => Ok(1),
        End::OfTime => Err(Stop::Fail(TIMED_OUT)),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Space,
    Separator,
}

/// The characters of a record, without the backslashes that quote them.
fn classify<'a>(text: &'a [u8], separators: &[u8], is_raw: bool, is_utf8: bool) -> Vec<(&'a [u8], Kind)> {
    if is_raw && separators.is_empty() {
        return vec![(text, Kind::Text)];
    }
    let (mut result, mut characters) = (Vec::with_capacity(text.len()), characters::each(text, is_utf8));
    while let Some(character) = characters.next() {
        if character == b"\\" && !is_raw {
            result.extend(characters.next().filter(|next| *next != b"\n").map(|next| (next, Kind::Text)));
        } else if separators.windows(character.len()).any(|separator| separator == character) {
            result.push((character, if is_space(character) { Kind::Space } else { Kind::Separator }));
        } else {
            result.push((character, Kind::Text));
        }
    }
    result
}

fn joined(characters: &[(&[u8], Kind)]) -> Bytes {
    characters.iter().flat_map(|(character, _)| *character).copied().collect()
}

/// Takes one field, and the white space and the one separator that end it.
fn next_field(rest: &mut &[(&[u8], Kind)]) -> Bytes {
    let mut take = |wanted, most| {
        let (taken, after) = rest.split_at(rest.iter().take(most).take_while(|(_, kind)| *kind == wanted).count());
        *rest = after;
        taken
    };
    let field = joined(take(Kind::Text, usize::MAX));
    take(Kind::Space, usize::MAX);
    take(Kind::Separator, 1);
    take(Kind::Space, usize::MAX);
    field
}

fn array_name<'a>(shell: &Shell, text: &'a [u8]) -> Outcome<&'a str> {
    as_name(text).map_or_else(|| shell.fail(1, format_args!("`{}': not a valid identifier", shown(text))), Ok)
}

pub fn mapfile(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "d:n:O:s:tu:")?;
    let name = array_name(shell, arguments.operands.first().map_or(b"MAPFILE", Vec::as_slice))?;
    let input = shell.descriptor(arguments.number(shell, b'u')?.unwrap_or(0))?;
    let reader = Reader { input: &input, delimiter: Some(delimiter(&arguments)), start: None };
    let (origin, skipped) = (arguments.number::<u32>(shell, b'O')?, arguments.number::<u32>(shell, b's')?.unwrap_or(0));
    let most = arguments.number::<i64>(shell, b'n')?.filter(|most| *most > 0).unwrap_or(i64::MAX);
    shell.assign_array(name, Vec::new(), origin.is_some())?;
    for index in -i64::from(skipped)..most {
        let mut text = Bytes::new();
        let is_complete = reader.record(shell, &mut text, None)? == End::Complete;
        if !is_complete && text.is_empty() {
            break;
        }
        text.extend(reader.delimiter.filter(|delimiter| is_complete && *delimiter != 0 && !arguments.has(b't')));
        if index >= 0 {
            shell.assign(name, Some(Key::Index(index + i64::from(origin.unwrap_or(0)))), text, false)?;
        }
    }
    Ok(0)
}
