//! Reads a stream of JSON texts, and accepts what jq accepts.

use std::collections::HashSet;
use std::io::BufRead;
use std::rc::Rc;

use crate::value::{Object, Text, Value};

/// jq's own limit on nesting.
const DEEPEST: usize = 256;
/// How many different keys are remembered, so that the objects of a large input can share them.
const SHARED_KEYS: usize = 4096;

type Result<T> = std::result::Result<T, String>;

pub struct Reader<R> {
    source: R,
    /// How many line breaks have been read.
    pub lines: usize,
    keys: HashSet<Text, foldhash::fast::RandomState>,
    token: Vec<u8>,
}

/// Parses exactly one JSON text.
pub fn parse(text: &str) -> Result<Value> {
    let mut reader = Reader::new(text.as_bytes());
    let value = reader.next_value()?.ok_or("Expected JSON value")?;
    if reader.next_value()?.is_some() { Err("Unexpected extra JSON values".into()) } else { Ok(value) }
}

impl<R: BufRead> Reader<R> {
    pub fn new(source: R) -> Self {
        Self { source, lines: 0, keys: HashSet::default(), token: Vec::new() }
    }

    pub fn next_value(&mut self) -> Result<Option<Value>> {
        if self.lines == 0 && self.buffer()?.starts_with("\u{feff}".as_bytes()) {
            self.source.consume(3);
        }
        if self.peek()?.is_none() {
            return Ok(None);
        }
        self.value(0).map(Some).map_err(|message| format!("{message} at line {}", self.lines + 1))
    }

    /// Reads a line with its line break. As in jq, bytes that are not UTF-8 become U+FFFD.
    pub fn next_line(&mut self) -> Result<Option<String>> {
        self.token.clear();
        self.source.read_until(b'\n', &mut self.token).map_err(|error| program::reason(&error))?;
        self.lines += usize::from(self.token.ends_with(b"\n"));
        Ok((!self.token.is_empty()).then(|| String::from_utf8_lossy(&self.token).into_owned()))
    }

    pub fn is_line_break_ahead(&mut self) -> bool {
        self.buffer().is_ok_and(|buffer| buffer.contains(&b'\n'))
    }

    fn buffer(&mut self) -> Result<&[u8]> {
        self.source.fill_buf().map_err(|error| program::reason(&error))
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.buffer()?.first().copied() {
                Some(b'\n') => self.lines += 1,
                Some(b' ' | b'\t' | b'\r') => {}
                other => return Ok(other),
            }
            self.source.consume(1);
        }
    }

    fn accept(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek()?.ok_or("Unfinished JSON term at EOF")? == byte;
        self.source.consume(is_next.into());
        Ok(is_next)
    }

    fn expect(&mut self, byte: u8, complaint: &str) -> Result<()> {
        if self.accept(byte)? { Ok(()) } else { Err(complaint.into()) }
    }

    /// Adds bytes to the token, up to the first that `ends` it. That byte is returned, and stays unread.
    fn gather(&mut self, ends: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        loop {
            let buffer = self.source.fill_buf().map_err(|error| program::reason(&error))?;
            let count = buffer.iter().position(|&byte| ends(byte)).unwrap_or(buffer.len());
            let end = buffer.get(count).copied();
            self.token.extend_from_slice(&buffer[..count]);
            self.source.consume(count);
            if end.is_some() || count == 0 {
                return Ok(end);
            }
        }
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if depth > DEEPEST {
            Err("Exceeds depth limit for parsing".into())
        } else if self.accept(b'"')? {
            self.string().map(Value::from)
        } else if self.accept(b'[')? {
            let mut items = Vec::new();
            while !self.accept(b']')? {
                if !items.is_empty() {
                    self.expect(b',', "Expected separator between values")?;
                }
                items.push(self.value(depth + 1)?);
            }
            items.shrink_to_fit();
            Ok(items.into())
        } else if self.accept(b'{')? {
            let mut entries = Vec::new();
            while !self.accept(b'}')? {
                if !entries.is_empty() {
                    self.expect(b',', "Expected separator between values")?;
                }
                let key = self.key()?;
                self.expect(b':', "Objects must consist of key:value pairs")?;
                entries.push((key, self.value(depth + 1)?));
            }
            Ok(Object::from_iter(entries).into())
        } else {
            self.literal()
        }
    }

    fn literal(&mut self) -> Result<Value> {
        self.token.clear();
        self.gather(|byte| {
            matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'"' | b'[' | b']' | b'{' | b'}' | b',' | b':')
        })?;
        match self.token.as_slice() {
            b"null" => Ok(Value::Null),
            b"true" => Ok(true.into()),
            b"false" => Ok(false.into()),
            b"" => Err("Expected a value".into()),
            token => str::from_utf8(token).ok().and_then(Value::parse_number).ok_or_else(|| "Invalid literal".into()),
        }
    }

    fn key(&mut self) -> Result<Text> {
        self.expect(b'"', "Object keys must be strings")?;
        let key = self.string()?;
        if let Some(shared) = self.keys.get(&key) {
            return Ok(shared.clone());
        }
        let key = Rc::new(key);
        if self.keys.len() < SHARED_KEYS {
            self.keys.insert(key.clone());
        }
        Ok(key)
    }

    fn byte_of_string(&mut self) -> Result<u8> {
        let byte = *self.buffer()?.first().ok_or("Unfinished string at EOF")?;
        self.source.consume(1);
        Ok(byte)
    }

    /// Reads the rest of a string, after its opening quote.
    fn string(&mut self) -> Result<String> {
        self.token.clear();
        loop {
            self.gather(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
            match self.byte_of_string()? {
                b'"' => return Ok(String::from_utf8_lossy(&self.token).into_owned()),
                b'\\' => self.escape()?,
                _ => return Err("Invalid string: control characters from U+0000 through U+001F must be escaped".into()),
            }
        }
    }

    fn escape(&mut self) -> Result<()> {
        let letter = self.byte_of_string()?;
        if letter != b'u' {
            let index = b"\"\\/bfnrt".iter().position(|&known| known == letter).ok_or("Invalid escape")?;
            self.token.push(b"\"\\/\x08\x0c\n\r\t"[index]);
            return Ok(());
        }
        let mut units = vec![self.code_unit()?];
        if (0xd800..0xdc00).contains(&units[0]) {
            if [self.byte_of_string()?, self.byte_of_string()?] != *b"\\u" {
                return Err("Invalid \\uXXXX\\uXXXX surrogate pair escape".into());
            }
            units.push(self.code_unit()?);
        }
        self.token.extend(String::from_utf16_lossy(&units).bytes());
        Ok(())
    }

    fn code_unit(&mut self) -> Result<u16> {
        (0..4).try_fold(0, |unit: u16, _| {
            let digit =
                char::from(self.byte_of_string()?).to_digit(16).ok_or("Invalid characters in \\uXXXX escape")?;
            Ok(unit << 4 | digit as u16)
        })
    }
}
