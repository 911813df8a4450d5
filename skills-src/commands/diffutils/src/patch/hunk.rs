//! One hunk of a patch, and the search for its place in a file.

use crate::diff::counted_span;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Context,
    Removed,
    Added,
}

#[derive(Clone, Default)]
pub struct Hunk<'a> {
    /// How many lines precede the hunk in the old file and in the new.
    pub starts: [usize; 2],
    pub lines: Vec<(Kind, &'a [u8])>,
    /// What follows the line numbers, such as the name of a function.
    pub heading: &'a [u8],
}

/// The file in which hunks are sought, and how far patching has come.
pub struct Search<'a> {
    pub lines: &'a [&'a [u8]],
    /// How many lines earlier hunks have settled.
    pub settled: usize,
    /// How far the last hunk was from where it claimed to be.
    pub offset: isize,
    pub ignores_space: bool,
}

impl<'a> Hunk<'a> {
    pub fn reversed(&self) -> Self {
        let flip = |&(kind, text): &(Kind, &'a [u8])| match kind {
            Kind::Context => (kind, text),
            Kind::Removed => (Kind::Added, text),
            Kind::Added => (Kind::Removed, text),
        };
        let mut lines: Vec<_> = self.lines.iter().map(flip).collect();
        lines
            .split_mut(|(kind, _)| *kind == Kind::Context)
            .for_each(|run| run.sort_by_key(|(kind, _)| *kind == Kind::Added));
        Self { starts: [self.starts[1], self.starts[0]], lines, heading: self.heading }
    }

    /// The lines of the old file (side 0) or of the new (side 1).
    pub fn side(&self, side: usize) -> impl Iterator<Item = &'a [u8]> {
        let other = [Kind::Added, Kind::Removed][side];
        self.lines.iter().filter(move |(kind, _)| *kind != other).map(|(_, text)| *text)
    }

    /// Whether the hunk takes the file on that side to have no lines, as `0,0` says.
    pub fn is_file_empty(&self, side: usize) -> bool {
        self.starts[side] == 0 && self.side(side).next().is_none()
    }

    /// How many lines of context come before the first change, and after the last.
    pub fn context(&self) -> [usize; 2] {
        let is_context = |line: &&(Kind, &[u8])| line.0 == Kind::Context;
        [self.lines.iter().take_while(is_context).count(), self.lines.iter().rev().take_while(is_context).count()]
    }

    /// Finds the place nearest to the expected one where the old lines are, but for `fuzz` lines of context at each
    /// end. A hunk with less context at one end than at the other was made at that end of its file, and belongs there.
    pub fn locate(&self, search: &Search, fuzz: usize) -> Option<usize> {
        let (old, length): (Vec<_>, _) = (self.side(0).collect(), search.lines.len());
        let expected = self.starts[0].saturating_add_signed(search.offset);
        if old.is_empty() {
            return Some(expected);
        }
        let context = self.context();
        let [leading, trailing] = context.map(|lines| (fuzz + lines).checked_sub(context[0].max(context[1])));
        let compared = leading.unwrap_or(0)..old.len().saturating_sub(trailing.unwrap_or(0));
        let fits = |&start: &usize| {
            let is_there =
                |index: usize| search.lines.get(start + index).is_some_and(|line| search.is_same(line, old[index]));
            start + context[0] >= search.settled && compared.clone().all(is_there)
        };
        if leading.is_none() && self.starts[0] == 0 {
            return Some(0).filter(fits);
        } else if trailing.is_none() {
            return length.checked_sub(old.len()).filter(fits);
        }
        let last = length.checked_sub(compared.end)?;
        let expected = expected.min(last);
        let is_free = |start: &usize| *start >= search.settled;
        let nearest = |distance| [Some(expected + distance), expected.checked_sub(distance).filter(is_free)];
        (0..=last).flat_map(nearest).flatten().filter(|&start| start <= last).find(fits)
    }

    /// The hunk in the unified format, with its line numbers moved by `shift`.
    pub fn write(&self, shift: isize, text: &mut Vec<u8>) {
        let [old, new] = [0, 1].map(|side| {
            let start = self.starts[side].saturating_add_signed(shift);
            counted_span(&(start..start + self.side(side).count()))
        });
        text.extend([format!("@@ -{old} +{new} @@").as_bytes(), self.heading, b"\n"].concat());
        for (kind, line) in &self.lines {
            let end: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
            text.extend([&[b" -+"[*kind as usize]], *line, end].concat());
        }
    }
}

impl Search<'_> {
    fn is_same(&self, one: &[u8], other: &[u8]) -> bool {
        one == other || (self.ignores_space && words(one).eq(words(other)))
    }
}

/// A line's bytes, with each run of blanks as one space and none at the end.
fn words(line: &[u8]) -> impl Iterator<Item = u8> {
    let is_blank = |byte: &u8| b" \t\n".contains(byte);
    let line = &line[..line.iter().rposition(|byte| !is_blank(byte)).map_or(0, |last| last + 1)];
    line.chunk_by(move |one, other| is_blank(one) && is_blank(other))
        .map(move |run| if is_blank(&run[0]) { b' ' } else { run[0] })
}
