//! Sets of characters: bracket expressions and named classes. Outside UTF-8, a byte is the character of that number.

use regex_syntax::hir::{Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

use crate::parser::Parser;
use crate::{Error, Lines, Options, Syntax};

const UNMATCHED: Error = Error("Unmatched [, [^, [:, [., or [=");
const BAD_RANGE: Error = Error("Invalid range end");

pub fn set_of(character: char) -> ClassUnicode {
    ClassUnicode::new([ClassUnicodeRange::new(character, character)])
}

/// The members of a class such as `alpha`, as the C.UTF-8 locale has them.
pub fn named(name: &[u8], options: Options) -> Result<ClassUnicode, Error> {
    const SPACE: &str = r"[\s--[\x85\xA0\u2007\u202F]]";
    const ALNUM: &str = r"[\p{Alphabetic}\d]";
    const PRINT: &str = r"[^\p{Cc}\p{Cn}\u2028\u2029]";
    let members = match name {
        b"alnum" => ALNUM.to_owned(),
        b"alpha" => format!("{ALNUM}--0-9"),
        b"upper" | b"lower" if options.ignores_case => format!("{ALNUM}--0-9"),
        b"upper" => r"\p{Uppercase}".to_owned(),
        b"lower" => r"\p{Lowercase}".to_owned(),
        b"digit" => "0-9".to_owned(),
        b"xdigit" => "0-9A-Fa-f".to_owned(),
        b"space" => SPACE.to_owned(),
        b"blank" => format!(r"{SPACE}--[\n-\r\u2028\u2029]"),
        b"cntrl" => r"\p{Cc}\u2028\u2029".to_owned(),
        b"print" => PRINT.to_owned(),
        b"graph" => format!("{PRINT}--{SPACE}"),
        b"punct" => format!("{PRINT}--{SPACE}--{ALNUM}"),
        _ => return Err(Error("Invalid character class name")),
    };
    let limit = if options.is_utf8 { "" } else { "&&[:ascii:]" };
    match regex_syntax::parse(&format!("[[{members}]{limit}]")).map(Hir::into_kind) {
        Ok(HirKind::Class(Class::Unicode(set))) => Ok(set),
        _ => unreachable!("each named class has several members"),
    }
}

impl<'a> Parser<'a> {
    /// Reads one character, or skips a byte that is not valid UTF-8. The pattern must not be at its end.
    pub fn character(&mut self) -> Option<char> {
        let (character, length) = if self.options.is_utf8 {
            let start = &self.rest[..self.rest.len().min(4)];
            let character = start.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            (character, character.map_or(1, char::len_utf8))
        } else {
            (Some(self.rest[0].into()), 1)
        };
        self.rest = &self.rest[length..];
        character
    }

    /// Reads what follows a backslash, if awk takes it for the code of a byte.
    pub fn awk_escape(&mut self) -> Option<u8> {
        let (&letter, after) = self.rest.split_first().filter(|_| self.options.syntax == Syntax::Awk)?;
        if let Some(place) = b"abtnvfr".iter().position(|&known| known == letter) {
            self.rest = after;
            Some(7 + place as u8)
        } else if letter == b'x' && after.first().is_some_and(u8::is_ascii_hexdigit) {
            self.rest = after;
            self.number(16, 2).map(|code| code as u8)
        } else {
            self.number(8, 3).map(|code| code as u8)
        }
    }

    /// Reads a bracket expression whose `[` has been read.
    pub fn bracket(&mut self) -> Result<Hir, Error> {
        let is_negated = self.take(b"^");
        let start = self.rest;
        let mut set = ClassUnicode::empty();
        while self.rest.len() == start.len() || !self.take(b"]") {
            if self.take(b"[:") {
                set.union(&named(self.until(b":]")?, self.options)?);
                if self.is_at_range_dash() && self.options.syntax != Syntax::Awk {
                    return Err(BAD_RANGE);
                }
                continue;
            }
            let low = self.member()?;
            let is_range = self.is_at_range_dash() && self.take(b"-");
            match (low, if is_range { self.member()? } else { low }) {
                (Some(low), Some(high)) if low <= high => set.push(ClassUnicodeRange::new(low, high)),
                (None, _) if !is_range => {}
                _ => return Err(BAD_RANGE),
            }
            if is_range && self.is_at_range_dash() && self.options.syntax != Syntax::Awk {
                return Err(BAD_RANGE);
            }
        }
        if let [b':', name @ .., b':', b']'] = &start[..start.len() - self.rest.len()]
            && self.options.refuses_slips
            && !name.is_empty()
            && name.iter().all(u8::is_ascii_alphabetic)
        {
            return Err(Error("character class syntax is [[:space:]], not [:space:]"));
        }
        Ok(self.class(set, is_negated))
    }

    /// Whether a dash comes next that is not the last member of the bracket.
    fn is_at_range_dash(&self) -> bool {
        matches!(self.rest, [b'-', next, ..] if *next != b']')
    }

    fn until(&mut self, end: &[u8; 2]) -> Result<&'a [u8], Error> {
        let length = self.rest.windows(2).position(|pair| pair == end).ok_or(UNMATCHED)?;
        let inner = &self.rest[..length];
        self.rest = &self.rest[length + 2..];
        Ok(inner)
    }

    fn member(&mut self) -> Result<Option<char>, Error> {
        if let [b'[', mark @ (b'.' | b'='), _, ..] = *self.rest {
            self.rest = &self.rest[2..];
            let character = self.character();
            return self.take(&[mark, b']']).then_some(character).ok_or(Error("Invalid collation character"));
        }
        if self.options.syntax == Syntax::Awk
            && self.take(b"\\")
            && let Some(byte) = self.awk_escape()
        {
            return Ok(Some(byte.into()));
        }
        if self.rest.is_empty() { Err(UNMATCHED) } else { Ok(self.character()) }
    }

    /// Matches one character that is in the set, or not in it, in either case if case is ignored.
    pub fn class(&self, mut set: ClassUnicode, is_negated: bool) -> Hir {
        if self.options.ignores_case && self.options.is_utf8 {
            set.case_fold_simple();
        } else if self.options.ignores_case {
            let mut bytes = as_bytes(&set);
            bytes.case_fold_simple();
            let widen = |range: &ClassBytesRange| ClassUnicodeRange::new(range.start().into(), range.end().into());
            set = ClassUnicode::new(bytes.iter().map(widen));
        }
        if is_negated {
            if let Some(terminator) = self.options.lines.terminator() {
                set.union(&set_of(terminator.into()));
            }
            set.negate();
        }
        self.exact_class(set)
    }

    pub fn exact_class(&self, mut set: ClassUnicode) -> Hir {
        if let Lines::Separate(terminator) = self.options.lines {
            set.difference(&set_of(terminator.into()));
        }
        Hir::class(if self.options.is_utf8 { Class::Unicode(set) } else { Class::Bytes(as_bytes(&set)) })
    }
}

fn as_bytes(set: &ClassUnicode) -> ClassBytes {
    let narrow = |range: &ClassUnicodeRange| {
        Some(ClassBytesRange::new(range.start().try_into().ok()?, range.end().try_into().unwrap_or(u8::MAX)))
    };
    ClassBytes::new(set.iter().filter_map(narrow))
}
