//! Applies the hunks for one file to its text.

use std::io;

use super::Patcher;
use super::hunk::{Hunk, Kind, Search};
use super::reader::FilePatch;

#[derive(Default)]
pub struct Applied {
    pub text: Vec<u8>,
    pub rejects: Vec<u8>,
    pub rejected: usize,
    /// Whether some hunk did not fit exactly where it claimed to.
    pub has_mismatch: bool,
    pub is_skipped: bool,
}

impl Applied {
    pub fn skipped(patch: &FilePatch) -> Self {
        let mut applied = Self { rejected: patch.hunks.len(), is_skipped: true, ..Self::default() };
        patch.hunks.iter().for_each(|hunk| hunk.write(0, &mut applied.rejects));
        applied
    }

    fn push(&mut self, line: &[u8]) {
        if self.text.last().is_some_and(|&last| last != b'\n') {
            self.text.push(b'\n');
        }
        self.text.extend_from_slice(line);
    }

    fn copy_until(&mut self, end: usize, search: &mut Search) {
        search.lines.iter().take(end).skip(search.settled).for_each(|line| self.push(line));
        search.settled = search.settled.max(end);
    }

    /// The lines of context come from the file, where they may differ from the hunk's.
    fn apply(&mut self, hunk: &Hunk, mut at: usize, search: &mut Search) {
        for &(kind, line) in &hunk.lines {
            if kind != Kind::Context {
                self.copy_until(at, search);
            }
            match kind {
                Kind::Context => at += 1,
                Kind::Removed => (at, search.settled) = (at + 1, at + 1),
                Kind::Added => self.push(line),
            }
        }
    }
}

impl Patcher<'_> {
    fn fuzz_levels(&self, hunk: &Hunk) -> std::ops::RangeInclusive<usize> {
        0..=self.options.fuzz.min(hunk.context().into_iter().max().unwrap_or(0))
    }

    /// Whether the first hunk fits better backwards.
    fn seems_reversed(&self, hunk: &Hunk, search: &Search) -> bool {
        let reversed = hunk.reversed();
        let verdict =
            |fuzz| hunk.locate(search, fuzz).map(|_| false).or_else(|| reversed.locate(search, fuzz).map(|_| true));
        self.fuzz_levels(hunk).find_map(verdict) == Some(true)
    }

    pub fn apply(&mut self, patch: &mut FilePatch, text: &[u8], may_reverse: bool) -> io::Result<Applied> {
        let lines = crate::lines_of(text);
        let mut search = Search { lines: &lines, settled: 0, offset: 0, ignores_space: self.options.ignores_space };
        let mut applied = Applied::default();
        if may_reverse && patch.hunks.first().is_some_and(|hunk| self.seems_reversed(hunk, &search)) {
            let kind = if self.options.is_reversed { "Unreversed" } else { "Reversed (or previously applied)" };
            if !self.settle_direction(patch, &format!("{kind} patch detected!"))? {
                return Ok(Applied::skipped(patch));
            }
            applied.has_mismatch = true;
        }
        // How many lines the applied hunks have added.
        let mut growth = 0;
        for (hunk, number) in patch.hunks.iter().zip(1..) {
            let found = self.fuzz_levels(hunk).find_map(|fuzz| Some((hunk.locate(&search, fuzz)?, fuzz)));
            let recreates = patch.versions[0].is_absent && !lines.is_empty();
            let Some((start, fuzz)) =
                found.filter(|(start, _)| !recreates && start + hunk.context()[0] >= search.settled)
            else {
                let ends_in_return = |line: Option<&[u8]>| line.map(|line| line.ends_with(b"\r\n"));
                let endings = ends_in_return(hunk.side(0).next()).zip(ends_in_return(lines.first().copied()));
                let cause =
                    if endings.is_some_and(|(one, other)| one != other) { " (different line endings)" } else { "" };
                self.note(format_args!("Hunk #{number} FAILED at {}{cause}.", hunk.starts[0] as isize + 1 + growth))?;
                hunk.write(growth, &mut applied.rejects);
                (applied.rejected, applied.has_mismatch) = (applied.rejected + 1, true);
                continue;
            };
            search.offset = start as isize - hunk.starts[0] as isize;
            if fuzz > 0 || search.offset != 0 {
                applied.has_mismatch = true;
                let fuzz = if fuzz > 0 { format!(" with fuzz {fuzz}") } else { String::new() };
                let offset = match search.offset {
                    0 => String::new(),
                    1 => " (offset 1 line)".to_owned(),
                    lines => format!(" (offset {lines} lines)"),
                };
                self.note(format_args!("Hunk #{number} succeeded at {}{fuzz}{offset}.", start as isize + 1 + growth))?;
            }
            applied.apply(hunk, start, &mut search);
            growth += hunk.side(1).count() as isize - hunk.side(0).count() as isize;
        }
        applied.copy_until(lines.len(), &mut search);
        Ok(applied)
    }
}
