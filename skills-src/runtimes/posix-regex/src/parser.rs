//! Reads a pattern into the tree that the matching engines compile.

use regex_syntax::hir::{Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, Hir, Look, Repetition};

use crate::bracket::{self, set_of};
use crate::{Error, Extent, Lines, Options, Syntax};

/// The C library's `RE_DUP_MAX`.
const MOST_REPEATS: u32 = 32767;
/// Parsing and compiling recurse, and the stack is small.
const MOST_DEPTH: usize = 250;

pub struct Parsed {
    pub tree: Hir,
    /// The tree's capture index for each group, starting with the whole match.
    pub groups: Vec<usize>,
    /// For each back-reference, its own capture index and that of the group that it repeats.
    pub references: Vec<(usize, usize)>,
}

pub struct Parser<'a> {
    pub rest: &'a [u8],
    pub options: Options,
    groups: Vec<usize>,
    references: Vec<(usize, usize)>,
    /// How many groups belong to earlier patterns.
    earlier_groups: usize,
    open_groups: Vec<usize>,
}

pub fn parse(patterns: &[impl AsRef<[u8]>], options: Options) -> Result<Parsed, Error> {
    let mut parser =
        Parser { rest: &[], options, groups: vec![0], references: vec![], earlier_groups: 0, open_groups: vec![] };
    let mut branches = Vec::new();
    for pattern in patterns {
        (parser.rest, parser.earlier_groups) = (pattern.as_ref(), parser.groups.len() - 1);
        branches.push(parser.alternation()?);
    }
    let (before, after) = match options.extent {
        Extent::Any => (Hir::empty(), Hir::empty()),
        Extent::Line => (parser.anchor(Look::Start, Look::StartLF), parser.anchor(Look::End, Look::EndLF)),
        Extent::Word => (
            parser.boundary(Look::WordStartHalfAscii, Look::WordStartHalfUnicode),
            parser.boundary(Look::WordEndHalfAscii, Look::WordEndHalfUnicode),
        ),
    };
    let tree = Hir::concat(vec![before, Hir::alternation(branches), after]);
    Ok(Parsed { tree, groups: parser.groups, references: parser.references })
}

impl Parser<'_> {
    pub fn take(&mut self, text: &[u8]) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// The length of an operator that comes next. Basic syntax writes it after a backslash.
    fn operator(&self, sign: u8) -> Option<usize> {
        match (self.options.syntax, self.rest) {
            (Syntax::Basic, [b'\\', next, ..]) if *next == sign => Some(2),
            (Syntax::Extended | Syntax::Egrep | Syntax::Awk, [next, ..]) if *next == sign => Some(1),
            _ => None,
        }
    }

    fn take_operator(&mut self, sign: u8) -> bool {
        self.operator(sign).map(|length| self.rest = &self.rest[length..]).is_some()
    }

    fn alternation(&mut self) -> Result<Hir, Error> {
        let mut branches = vec![self.branch()?];
        while self.take_operator(b'|') {
            branches.push(self.branch()?);
        }
        Ok(Hir::alternation(branches))
    }

    fn is_at_branch_end(&self) -> bool {
        let closes_group = !self.open_groups.is_empty() && self.operator(b')').is_some();
        self.rest.is_empty() || closes_group || self.operator(b'|').is_some()
    }

    fn branch(&mut self) -> Result<Hir, Error> {
        let syntax = self.options.syntax;
        let mut parts: Vec<Hir> = Vec::new();
        let (mut can_repeat, mut repeats) = (false, 0);
        while !self.is_at_branch_end() {
            if syntax == Syntax::Fixed {
                parts.push(self.literal());
            } else if (can_repeat || matches!(syntax, Syntax::Extended | Syntax::Egrep))
                && let Some((min, max)) = self.repetition()?
            {
                repeats += 1;
                if !can_repeat && syntax == Syntax::Extended {
                    return Err(Error("Invalid preceding regular expression"));
                } else if repeats > MOST_DEPTH {
                    return Err(Error::TOO_BIG);
                }
                let sub = Box::new(parts.pop().unwrap_or_else(Hir::empty));
                parts.push(Hir::repetition(Repetition { min, max, greedy: true, sub }));
            } else {
                let assertion = self.assertion(parts.is_empty());
                (can_repeat, repeats) = (assertion.is_none(), 0);
                parts.push(assertion.map_or_else(|| self.atom(), Ok)?);
            }
        }
        Ok(Hir::concat(parts))
    }

    fn repetition(&mut self) -> Result<Option<(u32, Option<u32>)>, Error> {
        let start = self.rest;
        if self.take(b"*") {
            return Ok(Some((0, None)));
        } else if self.take_operator(b'+') {
            return Ok(Some((1, None)));
        } else if self.take_operator(b'?') {
            return Ok(Some((0, Some(1))));
        } else if !self.take_operator(b'{') {
            return Ok(None);
        }
        let least = self.number(10, usize::MAX);
        let has_comma = self.take(b",");
        let (min, max) = (least.unwrap_or(0), if has_comma { self.number(10, usize::MAX) } else { least });
        let is_complete = self.take_operator(b'}') && (has_comma || least.is_some());
        if !is_complete && matches!(self.options.syntax, Syntax::Egrep | Syntax::Awk) {
            self.rest = start;
            Ok(None)
        } else if !is_complete && !start.contains(&b'}') {
            Err(Error("Unmatched \\{"))
        } else if !is_complete || max.is_some_and(|max| max < min) {
            Err(Error("Invalid content of \\{\\}"))
        } else if max.unwrap_or(min) > MOST_REPEATS {
            Err(Error::TOO_BIG)
        } else {
            Ok(Some((min, max)))
        }
    }

    pub fn number(&mut self, radix: u32, most_digits: usize) -> Option<u32> {
        let digits = self.rest.iter().take(most_digits).map_while(|&byte| char::from(byte).to_digit(radix));
        let add = |(count, value): (usize, u32), digit| (count + 1, value.saturating_mul(radix).saturating_add(digit));
        let (count, value) = digits.fold((0, 0), add);
        self.rest = &self.rest[count..];
        (count > 0).then_some(value)
    }

    fn anchor(&self, of_text: Look, of_line: Look) -> Hir {
        Hir::look(if self.options.lines == Lines::Ignored { of_text } else { of_line })
    }

    fn boundary(&self, ascii: Look, unicode: Look) -> Hir {
        Hir::look(if self.options.is_utf8 { unicode } else { ascii })
    }

    /// Reads an anchor or a word boundary. In basic syntax, `^` and `$` are anchors only at the ends of a branch.
    fn assertion(&mut self, is_first: bool) -> Option<Hir> {
        let (start, syntax) = (self.rest, self.options.syntax);
        if (is_first || syntax != Syntax::Basic) && self.take(b"^") {
            return Some(self.anchor(Look::Start, Look::StartLF));
        } else if self.take(b"$") && (syntax != Syntax::Basic || self.is_at_branch_end()) {
            return Some(self.anchor(Look::End, Look::EndLF));
        }
        self.rest = start;
        let is_separate = matches!(self.options.lines, Lines::Separate(_));
        let assertion = match (start.strip_prefix(b"\\")?.first()?, syntax == Syntax::Awk) {
            (b'<', _) => self.boundary(Look::WordStartAscii, Look::WordStartUnicode),
            (b'>', _) => self.boundary(Look::WordEndAscii, Look::WordEndUnicode),
            (b'b', false) | (b'y', true) => self.boundary(Look::WordAscii, Look::WordUnicode),
            (b'B', _) => self.boundary(Look::WordAsciiNegate, Look::WordUnicodeNegate),
            (b'`', _) => Hir::look(if is_separate { Look::StartLF } else { Look::Start }),
            (b'\'', _) => Hir::look(if is_separate { Look::EndLF } else { Look::End }),
            _ => return None,
        };
        self.rest = &start[2..];
        Some(assertion)
    }

    fn atom(&mut self) -> Result<Hir, Error> {
        let Options { syntax, refuses_slips, .. } = self.options;
        let must_pair = syntax == Syntax::Basic || (syntax == Syntax::Extended && refuses_slips);
        if self.take_operator(b'(') {
            return self.group();
        } else if must_pair && self.take_operator(b')') {
            return Err(Error("Unmatched ) or \\)"));
        } else if self.take(b"[") {
            return self.bracket();
        } else if self.take(b".") {
            return Ok(self.class(ClassUnicode::empty(), true));
        } else if !self.take(b"\\") {
            return Ok(self.literal());
        } else if let Some(byte) = self.awk_escape() {
            return Ok(if byte.is_ascii() { self.class(set_of(byte.into()), false) } else { Hir::literal([byte]) });
        }
        let letter = *self.rest.first().ok_or(Error("Trailing backslash"))?;
        let name = match letter {
            b'w' | b'W' => "alnum",
            b's' | b'S' => "space",
            b'1'..=b'9' if self.options.syntax != Syntax::Awk => return self.back_reference(letter - b'0'),
            _ => return Ok(self.literal()),
        };
        self.rest = &self.rest[1..];
        let mut set = bracket::named(name.as_bytes(), self.options)?;
        if name == "alnum" {
            set.union(&set_of('_'));
        }
        if letter.is_ascii_uppercase() {
            set.negate();
        }
        Ok(self.exact_class(set))
    }

    fn next_capture(&self) -> usize {
        self.groups.len() + self.references.len()
    }

    fn group(&mut self) -> Result<Hir, Error> {
        let index = self.next_capture();
        self.groups.push(index);
        self.open_groups.push(index);
        if self.open_groups.len() > MOST_DEPTH {
            return Err(Error::TOO_BIG);
        }
        let inner = self.alternation()?;
        self.open_groups.pop();
        self.take_operator(b')').then(|| capture(index, inner)).ok_or(Error("Unmatched ( or \\("))
    }

    /// An automaton cannot repeat a group, so a back-reference becomes a capture of any text. The tree then matches
    /// too much, and the backtracker, which knows these captures, has the last word.
    fn back_reference(&mut self, number: u8) -> Result<Hir, Error> {
        self.rest = &self.rest[1..];
        let group = self.groups.get(self.earlier_groups + usize::from(number));
        let group = *group.filter(|group| !self.open_groups.contains(group)).ok_or(Error("Invalid back reference"))?;
        let index = self.next_capture();
        self.references.push((index, group));
        let mut any = ClassBytes::empty();
        if let Lines::Separate(byte) = self.options.lines {
            any.push(ClassBytesRange::new(byte, byte));
        }
        any.negate();
        let sub = Box::new(Hir::class(Class::Bytes(any)));
        Ok(capture(index, Hir::repetition(Repetition { min: 0, max: None, greedy: true, sub })))
    }

    fn literal(&mut self) -> Hir {
        let byte = self.rest[0];
        self.character().map_or_else(|| Hir::literal([byte]), |character| self.class(set_of(character), false))
    }
}

fn capture(index: usize, inner: Hir) -> Hir {
    Hir::capture(Capture { index: index as u32, name: None, sub: Box::new(inner) })
}
