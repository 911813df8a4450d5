//! Replaces text inside a file's bytes, and leaves every other byte as it is.

use std::ops::Range;

use memchr::memmem;
use skillcell_sdk::Result;
use skillcell_text::{Decoder, Encoding, ISO_2022_JP, UTF_8};

use crate::text::encode;

pub struct Replacement<'a> {
    pub old: &'a str,
    pub new: &'a str,
    /// Whether `old` may occur more than once.
    pub all: bool,
}

impl Replacement<'_> {
    /// The file's new bytes. `named` is its encoding, unless it has a byte-order mark.
    pub fn apply(&self, stored: &[u8], named: Option<&'static Encoding>) -> Result<Vec<u8>> {
        let text = skillcell_text::decode(stored, named)?;
        let (encoding, mark) = Encoding::for_bom(stored).unwrap_or((named.unwrap_or(UTF_8), 0));
        let places = self.places(&text)?;
        let new = self.new.replace("\r\n", "\n");
        let is_mostly_crlf = 2 * text.matches("\r\n").count() > text.matches('\n').count();
        let new = if is_mostly_crlf { new.replace('\n', "\r\n") } else { new };

        // Its bytes mean what the escapes before them say, so no part can be replaced alone.
        if encoding == ISO_2022_JP {
            return Ok(encode(&String::from_utf8(splice(text.as_bytes(), places, new.as_bytes()))?, encoding)?);
        }
        let places = match encoding == UTF_8 {
            true => places.into_iter().map(|place| place.start + mark..place.end + mark).collect(),
            false => in_bytes(&places, stored, mark, encoding)?,
        };
        Ok(splice(stored, places, &encode(&new, encoding)?))
    }

    /// Where `old` is in `text`.
    fn places(&self, text: &str) -> Result<Vec<Range<usize>>> {
        // `read` shows every line ending as `\n`, so that is what is searched. `returns` maps offsets back.
        let (old, shown) = (self.old.replace("\r\n", "\n"), text.replace("\r\n", "\n"));
        let returns: Vec<_> = text.match_indices("\r\n").enumerate().map(|(before, (at, _))| at - before).collect();
        let in_text = |offset: usize| offset + returns.partition_point(|&at| at < offset);
        let places: Vec<_> =
            memmem::find_iter(shown.as_bytes(), &old).map(|at| in_text(at)..in_text(at + old.len())).collect();
        match places.len() {
            0 => Err("`old` was not found; it must match exactly, white space included".into()),
            count @ 2.. if !self.all => {
                Err(format!("`old` occurs {count} times; give more of the text around it, or set `all`").into())
            }
            _ => Ok(places),
        }
    }
}

/// Maps places in the text to places in the bytes. Encoding the text again would not do: legacy encodings have
/// characters with two spellings, and some that they can read but not write.
fn in_bytes(
    places: &[Range<usize>],
    stored: &[u8],
    mark: usize,
    encoding: &'static Encoding,
) -> Result<Vec<Range<usize>>> {
    let (mut decoder, mut character) = (Decoder::new(Some(encoding)), String::new());
    decoder.push(&stored[..mark], false, &mut character)?;
    let (mut read, mut decoded) = (mark, 0);
    let mut reach = |offset: usize| -> Result<usize> {
        while decoded < offset && read < stored.len() {
            character.clear();
            decoder.push(&stored[read..=read], read + 1 == stored.len(), &mut character)?;
            (read, decoded) = (read + 1, decoded + character.len());
        }
        if decoded != offset {
            return Err("`old` starts or ends inside a character; give more of the text around it".into());
        }
        Ok(read)
    };
    places.iter().map(|place| Ok(reach(place.start)?..reach(place.end)?)).collect()
}

fn splice(content: &[u8], places: Vec<Range<usize>>, new: &[u8]) -> Vec<u8> {
    let (mut edited, mut done) = (Vec::with_capacity(content.len() + new.len()), 0);
    for place in places {
        edited.extend(&content[done..place.start]);
        edited.extend(new);
        done = place.end;
    }
    edited.extend(&content[done..]);
    edited
}
