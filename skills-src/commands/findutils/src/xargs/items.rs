//! Splits the input of `xargs` into items.

use std::io::{BufReader, Bytes, Read};

use program::Failure;

use super::options::{Grouping, Options};

pub struct Item {
    pub text: Vec<u8>,
    /// Whether it is the last of a line. A blank at the end of a line joins the next line to it.
    pub ends_line: bool,
}

pub struct Items<'a> {
    input: Bytes<BufReader<Box<dyn Read>>>,
    options: &'a Options,
}

impl<'a> Items<'a> {
    pub fn new(input: Box<dyn Read>, options: &'a Options) -> Self {
        Self { input: BufReader::with_capacity(64 << 10, input).bytes(), options }
    }

    pub fn read(&mut self) -> Result<Option<Item>, Failure> {
        let item = match self.options.delimiter {
            Some(delimiter) => self.delimited(delimiter)?,
            None => self.quoted()?,
        };
        if item.as_ref().is_some_and(|item| item.text.contains(&0)) {
            return Err(Failure::new(1, "the input has a NUL, which no argument can hold; did you mean to use -0?"));
        }
        Ok(item.filter(|item| self.options.end_mark.as_ref() != Some(&item.text)))
    }

    /// The next byte of an item, of which `text` has been read.
    fn byte(&mut self, text: &[u8]) -> Result<Option<u8>, Failure> {
        if text.len() >= self.options.max_size {
            return Err(Failure::new(1, "argument line too long"));
        }
        Ok(self.input.next().transpose()?)
    }

    fn delimited(&mut self, delimiter: u8) -> Result<Option<Item>, Failure> {
        let mut text = Vec::new();
        loop {
            match self.byte(&text)? {
                None if text.is_empty() => return Ok(None),
                Some(byte) if byte != delimiter => text.push(byte),
                _ => return Ok(Some(Item { text, ends_line: true })),
            }
        }
    }

    fn quoted(&mut self) -> Result<Option<Item>, Failure> {
        let splits_at_blanks = !matches!(self.options.grouping, Grouping::Replacing(_));
        let (mut text, mut has_begun) = (Vec::new(), false);
        while let Some(byte) = self.byte(&text)? {
            match byte {
                b' ' | b'\t'..=b'\r' if !has_begun => continue,
                b'\n' => return Ok(Some(Item { text, ends_line: true })),
                b' ' | b'\t' if splits_at_blanks => return Ok(Some(Item { text, ends_line: false })),
                b'\\' => text.extend(self.byte(&[])?),
                b'\'' | b'"' => loop {
                    match self.byte(&text)? {
                        Some(inner) if inner == byte => break,
                        Some(inner) if inner != b'\n' => text.push(inner),
                        _ => return Err(unmatched(byte)),
                    }
                },
                _ => text.push(byte),
            }
            has_begun = true;
        }
        Ok((!text.is_empty()).then_some(Item { text, ends_line: true }))
    }
}

fn unmatched(quote: u8) -> Failure {
    let kind = if quote == b'"' { "double" } else { "single" };
    Failure::new(1, format_args!("unmatched {kind} quote; quotes are special to xargs unless you use the -0 option"))
}
