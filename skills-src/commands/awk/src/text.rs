//! Shared strings of bytes, and the characters in them.

use std::cell::Cell;
use std::ops::Deref;
use std::rc::Rc;

use crate::dialect;

/// A string that is cheap to clone, and is changed in place while it has one owner.
#[derive(Clone, Default)]
pub struct Text(Rc<Shared>);

#[derive(Default)]
struct Shared {
    bytes: Vec<u8>,
    /// How far the characters have been counted. Without this and `visited`, a loop over the characters of a UTF-8
    /// string would take quadratic time.
    counted: Cell<Position>,
    /// The character that was looked up last.
    visited: Cell<Position>,
}

#[derive(Clone, Copy, Default)]
struct Position {
    characters: usize,
    bytes: usize,
}

impl Text {
    /// Replaces the contents, and reuses the allocation if nobody else holds it.
    #[inline]
    pub fn assign(&mut self, bytes: &[u8]) {
        let Some(shared) = Rc::get_mut(&mut self.0) else { return *self = bytes.into() };
        shared.bytes.clear();
        shared.bytes.extend_from_slice(bytes);
        shared.counted.take();
        shared.visited.take();
    }

    /// The bytes, for appending to. They are copied first if they are shared.
    pub fn appendable(&mut self) -> &mut Vec<u8> {
        if Rc::strong_count(&self.0) > 1 {
            let mut copy = Vec::with_capacity(self.len() + 24);
            copy.extend_from_slice(self);
            *self = copy.into();
        }
        &mut Rc::get_mut(&mut self.0).expect("the text has one owner").bytes
    }

    pub fn character_count(&self) -> usize {
        if !dialect::is_utf8() {
            return self.len();
        }
        let counted = self.0.counted.get();
        // What was appended may complete a character that was counted as stray bytes.
        let counted = if self.get(counted.bytes).is_some_and(is_continuation) { Position::default() } else { counted };
        let characters = counted.characters + count_characters(&self[counted.bytes..]);
        self.0.counted.set(Position { characters, bytes: self.len() });
        characters
    }

    /// At most `count` characters, after the first `skipped`.
    pub fn characters(&self, skipped: usize, count: usize) -> &[u8] {
        let start = if dialect::is_utf8() { self.offset_of(skipped) } else { skipped.min(self.len()) };
        first_characters(&self[start..], count)
    }

    fn offset_of(&self, character: usize) -> usize {
        if self.character_count() == self.len() {
            return character.min(self.len());
        }
        let mut at = self.0.visited.get();
        if character < at.characters / 2 {
            at = Position::default();
        }
        while at.characters > character && at.bytes > 0 {
            let is_whole = |width: &usize| character_width(&self[at.bytes - width..]) == *width;
            at.bytes -= (2..=at.bytes.min(4)).find(is_whole).unwrap_or(1);
            at.characters -= 1;
        }
        while at.characters < character && at.bytes < self.len() {
            at.bytes += character_width(&self[at.bytes..]);
            at.characters += 1;
        }
        self.0.visited.set(at);
        at.bytes
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Rc::new(Shared { bytes, ..Shared::default() }))
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

fn is_continuation(byte: &u8) -> bool {
    byte & 0xc0 == 0x80
}

/// How many bytes the first character has. A byte that is not UTF-8 is a character of its own.
pub fn character_width(bytes: &[u8]) -> usize {
    let width = bytes.first().map_or(0, |first| first.leading_ones() as usize);
    let is_sequence =
        width > 1 && dialect::is_utf8() && bytes.get(..width).is_some_and(|it| str::from_utf8(it).is_ok());
    if is_sequence { width } else { 1 }
}

pub fn count_characters(bytes: &[u8]) -> usize {
    if !dialect::is_utf8() || bytes.is_ascii() {
        return bytes.len();
    }
    bytes.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum()
}

pub fn first_characters(bytes: &[u8], count: usize) -> &[u8] {
    let shortest = &bytes[..count.min(bytes.len())];
    if count >= bytes.len() || !dialect::is_utf8() || shortest.is_ascii() {
        return shortest;
    }
    let advance = |end: usize, _| (end + character_width(&bytes[end..])).min(bytes.len());
    &bytes[..(0..count).fold(0, advance)]
}

pub fn lowercase(bytes: &[u8]) -> Vec<u8> {
    map_letters(bytes.to_ascii_lowercase(), char::to_lowercase)
}

pub fn uppercase(bytes: &[u8]) -> Vec<u8> {
    map_letters(bytes.to_ascii_uppercase(), char::to_uppercase)
}

/// Maps one letter to one letter, as the C library does, so `ß` has no capital.
fn map_letters<Letters: ExactSizeIterator<Item = char>>(bytes: Vec<u8>, map: fn(char) -> Letters) -> Vec<u8> {
    if !dialect::is_utf8() || bytes.is_ascii() {
        return bytes;
    }
    let single = |letter| Some(map(letter)).filter(|all| all.len() == 1).and_then(|mut all| all.next());
    let mut mapped = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let letters: String = chunk.valid().chars().map(|letter| single(letter).unwrap_or(letter)).collect();
        mapped.extend(letters.bytes().chain(chunk.invalid().iter().copied()));
    }
    mapped
}
