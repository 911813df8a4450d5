//! The ways to cut a text into fields.

use std::ops::Range;
use std::rc::Rc;

use program::Failure;

use crate::fatal;
use crate::pattern::{Pattern, Patterns};
use crate::text::{character_width, first_characters};

#[derive(Clone, Default)]
pub enum Splitter {
    #[default]
    Blanks,
    Byte(u8),
    Characters,
    /// The pattern matches what is between the fields.
    Separator(Rc<Pattern>),
    /// The pattern matches the fields themselves.
    Content(Rc<Pattern>),
    /// For each field, how many characters to skip and how many to take.
    Widths(Rc<[(usize, usize)]>),
}

impl Splitter {
    /// The splitter for a value of `FS`.
    pub fn new(separator: &[u8], patterns: &mut Patterns) -> Result<Self, Failure> {
        Ok(match separator {
            [] => Self::Characters,
            [b' '] => Self::Blanks,
            [byte] => Self::Byte(*byte),
            _ => Self::Separator(patterns.compile(separator)?),
        })
    }

    /// The splitter for a value of `FIELDWIDTHS`.
    pub fn by_widths(list: &[u8]) -> Result<Self, Failure> {
        let read = |item: &str| {
            let (skipped, width) = item.split_once(':').unwrap_or(("0", item));
            Some((skipped.parse().ok()?, if width == "*" { usize::MAX } else { width.parse().ok()? }))
        };
        let list = String::from_utf8_lossy(list);
        let widths: Option<_> = list.split_whitespace().map(read).collect();
        widths.map(Self::Widths).ok_or_else(|| fatal(format_args!("FIELDWIDTHS is not a list of widths: {list}")))
    }

    /// Adds the fields from `start` on, until there are at least `wanted`. Returns where to go on, if any may be left.
    pub fn split(&self, text: &[u8], mut start: usize, wanted: usize, fields: &mut Vec<Range<usize>>) -> Option<usize> {
        if text.is_empty() {
            return None;
        }
        while fields.len() < wanted {
            let rest = &text[start..];
            let separator = match self {
                Self::Byte(separator) => memchr::memchr(*separator, rest).map(|at| start + at..start + at + 1),
                Self::Separator(pattern) => pattern.separator_at(text, start),
                Self::Blanks => {
                    start += rest.iter().position(|&byte| !is_blank(byte))?;
                    text[start..].iter().position(|&byte| is_blank(byte)).map(|at| start + at..start + at + 1)
                }
                Self::Characters => {
                    Some(start + character_width(rest)).filter(|&end| end < text.len()).map(|end| end..end)
                }
                Self::Content(pattern) => {
                    fields.extend(pattern.matches(text));
                    return None;
                }
                Self::Widths(widths) => {
                    let &(skipped, width) = widths.get(fields.len()).filter(|_| !rest.is_empty())?;
                    start += first_characters(rest, skipped).len();
                    let end = start + first_characters(&text[start..], width).len();
                    Some(end..end)
                }
            };
            fields.push(start..separator.as_ref().map_or(text.len(), |separator| separator.start));
            start = separator?.end;
        }
        Some(start)
    }
}

#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n')
}
