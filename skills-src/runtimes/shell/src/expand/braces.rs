//! Brace expansion: `{a,b}` and `{1..9..2}`.

use std::rc::Rc;

use crate::shell::Outcome;
use crate::shown;
use crate::syntax::Part;

/// A word is taken apart into single literal bytes, since only those can be braces and commas.
#[derive(Clone, Copy)]
enum Piece<'a> {
    Byte(u8),
    Other(&'a Part),
}

type Take<'a> = &'a mut dyn FnMut(&[Part]) -> Outcome<()>;

/// Calls `take` with each word that `parts` stands for.
pub fn each_word(parts: &[Part], take: Take) -> Outcome<()> {
    let pieces = parts.iter().flat_map(|part| match part {
        Part::Literal(text) => text.iter().copied().map(Piece::Byte).collect(),
        other => vec![Piece::Other(other)],
    });
    expand(&pieces.collect::<Vec<_>>(), 0, take)
}

/// Expands the first group that opens at or after `from`, and then the rest.
fn expand(pieces: &[Piece], from: usize, take: Take) -> Outcome<()> {
    for open in (from..pieces.len()).filter(|at| matches!(pieces[*at], Piece::Byte(b'{'))) {
        let Some(bounds) = bounds(pieces, open) else { continue };
        let close = bounds[bounds.len() - 1];
        let mut with = |middle: &[Piece]| expand(&[&pieces[..open], middle, &pieces[close + 1..]].concat(), open, take);
        if bounds.len() > 2 {
            return bounds.windows(2).try_for_each(|pair| with(&pieces[pair[0] + 1..pair[1]]));
        }
        if let Some(mut texts) = sequence(&pieces[open + 1..close]) {
            return texts.try_for_each(|text| with(&text.bytes().map(Piece::Byte).collect::<Vec<_>>()));
        }
    }
    let mut parts = Vec::new();
    for piece in pieces {
        match (piece, parts.last_mut()) {
            (Piece::Byte(byte), Some(Part::Literal(text))) => text.push(*byte),
            (Piece::Byte(byte), Some(Part::Parameter(parameter)))
                if parameter.is_bare && (byte.is_ascii_alphanumeric() || *byte == b'_') =>
            {
                Rc::make_mut(parameter).name.push(char::from(*byte));
            }
            (Piece::Byte(byte), _) => parts.push(Part::Literal(vec![*byte])),
            (Piece::Other(part), _) => parts.push((*part).clone()),
        }
    }
    take(&parts)
}

/// The places of a group's opening brace, of its own commas, and of its closing brace.
fn bounds(pieces: &[Piece], open: usize) -> Option<Vec<usize>> {
    let (mut bounds, mut depth) = (vec![open], 0);
    for (at, piece) in pieces.iter().enumerate().skip(open + 1) {
        match piece {
            Piece::Byte(b'{') => depth += 1,
            Piece::Byte(b'}') if depth > 0 => depth -= 1,
            Piece::Byte(b'}') => return Some([bounds, vec![at]].concat()),
            Piece::Byte(b',') if depth == 0 => bounds.push(at),
            _ => {}
        }
    }
    None
}

fn sequence(pieces: &[Piece]) -> Option<impl Iterator<Item = String> + use<>> {
    let bytes = pieces.iter().map(|piece| if let Piece::Byte(byte) = piece { Some(*byte) } else { None });
    let text = shown(&bytes.collect::<Option<Vec<_>>>()?).into_owned();
    let (first, last, step) = match text.split("..").collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse::<i64>().ok()?.checked_abs()?.max(1)),
        _ => return None,
    };
    let letter = |text: &str| matches!(text.as_bytes(), [byte] if byte.is_ascii_alphabetic());
    let is_letters = letter(first) && letter(last);
    let value = |text: &str| if is_letters { Some(i64::from(text.as_bytes()[0])) } else { text.parse().ok() };
    let is_padded = |text: &str| matches!(text.trim_start_matches('-').as_bytes(), [b'0', _, ..]);
    let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
    let (first, last) = (value(first)?, value(last)?);
    let step = if first <= last { step } else { -step };
    let values = std::iter::successors(Some(first), move |value| value.checked_add(step));
    let values = values.take_while(move |value| (first.min(last)..=first.max(last)).contains(value));
    Some(values.map(move |value| if is_letters { char::from(value as u8).into() } else { format!("{value:0width$}") }))
}
