//! Finds the changes between two lists of lines. Many lists of changes are equally short. Scripts compare diff's
//! output with stored copies, so each step here settles a tie the way GNU diff does.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::options::{IgnoredSpace, Options};
use super::{myers, unmatched};

/// Lines of the old file, and the lines of the new file that replace them.
pub struct Change {
    pub ranges: [Range<usize>; 2],
    /// Whether `-B` or `-I` excuses all of its lines.
    pub is_ignored: bool,
}

pub struct Comparison<'a> {
    pub lines: [Vec<&'a [u8]>; 2],
    pub changes: Vec<Change>,
}

impl<'a> Comparison<'a> {
    pub fn new(lines: [Vec<&'a [u8]>; 2], options: &Options) -> Self {
        // Of the identical start and end, only as much takes part as could be shown for context.
        let [old, new] = &lines;
        let start = old.iter().zip(new).take_while(|(old, new)| old == new).count().saturating_sub(options.context);
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = ends.take_while(|(old, new)| old == new).count().saturating_sub(options.context);
        let classes = classify([&old[start..old.len() - end], &new[start..new.len() - end]], options);

        let mut changed = mark_changed(&classes, options.is_minimal);
        for side in 0..2 {
            let facing = gaps_with_changes(&changed[1 - side]);
            slide(&mut changed[side], &classes[side], &facing);
        }
        let (mut changes, mut at) = (Vec::new(), [0, 0]);
        while at[0] < changed[0].len() || at[1] < changed[1].len() {
            let lengths = [0, 1].map(|side| changed[side].iter().skip(at[side]).take_while(|&&is| is).count());
            if lengths != [0, 0] {
                let ranges = [0, 1].map(|side| start + at[side]..start + at[side] + lengths[side]);
                let mut affected = old[ranges[0].clone()].iter().chain(&new[ranges[1].clone()]);
                changes.push(Change { is_ignored: affected.all(|line| is_ignored(line, options)), ranges });
            }
            at = [0, 1].map(|side| at[side] + lengths[side] + 1);
        }
        Self { lines, changes }
    }

    /// The changes that count.
    pub fn shown(&self) -> impl DoubleEndedIterator<Item = &Change> {
        self.changes.iter().filter(|change| !change.is_ignored)
    }

    /// Both files from start to end, as stretches that are in turn common (`false`) and changed (`true`).
    pub fn stretches(&self) -> Vec<([Range<usize>; 2], bool)> {
        let (mut stretches, mut at) = (Vec::new(), [0, 0]);
        for Change { ranges, .. } in self.shown() {
            stretches.extend([([0, 1].map(|side| at[side]..ranges[side].start), false), (ranges.clone(), true)]);
            at = [ranges[0].end, ranges[1].end];
        }
        stretches.push(([0, 1].map(|side| at[side]..self.lines[side].len()), false));
        stretches.retain(|(ranges, _)| ranges.iter().any(|range| !range.is_empty()));
        stretches
    }
}

fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn is_ignored(line: &[u8], options: &Options) -> bool {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let is_blank = line.is_empty() || (options.ignored_space != IgnoredSpace::None && line.iter().all(is_space));
    (options.ignores_blank_lines && is_blank)
        || options.ignored_lines.as_ref().is_some_and(|regex| regex.is_match(line))
}

/// What is left of a line once the differences that do not count are taken out.
fn essence<'a>(line: &'a [u8], options: &Options) -> Cow<'a, [u8]> {
    let trimmed = || &line[..line.iter().rposition(|byte| !is_space(byte)).map_or(0, |last| last + 1)];
    let mut essence = match options.ignored_space {
        IgnoredSpace::None => Cow::from(line),
        IgnoredSpace::Trailing => trimmed().into(),
        IgnoredSpace::Amount => {
            let runs = trimmed().chunk_by(|one, other| is_space(one) && is_space(other));
            runs.map(|run| if is_space(&run[0]) { b' ' } else { run[0] }).collect()
        }
        IgnoredSpace::All => line.iter().copied().filter(|byte| !is_space(byte)).collect(),
    };
    if options.ignores_case {
        essence.to_mut().make_ascii_lowercase();
    }
    essence
}

/// Numbers the lines, so that those which count as equal have the same number.
fn classify<'a>(lines: [&[&'a [u8]]; 2], options: &Options) -> [Vec<usize>; 2] {
    let mut known = HashMap::new();
    lines.map(|lines| {
        let class = |line: &&'a [u8]| {
            let next = known.len();
            *known.entry(essence(line, options)).or_insert(next)
        };
        lines.iter().map(class).collect()
    })
}

fn mark_changed(classes: &[Vec<usize>; 2], is_minimal: bool) -> [Vec<bool>; 2] {
    let mut changed = [0, 1].map(|side| match is_minimal {
        true => vec![false; classes[side].len()],
        false => unmatched::find(&classes[side], &classes[1 - side]),
    });
    let [old, new] = [0, 1].map(|side| -> Vec<_> {
        classes[side]
            .iter()
            .zip(&changed[side])
            .filter(|(_, is_changed)| !**is_changed)
            .map(|(class, _)| *class)
            .collect()
    });
    for (changed, found) in changed.iter_mut().zip(myers::changed(&old, &new, is_minimal)) {
        changed.iter_mut().filter(|is_changed| !**is_changed).zip(found).for_each(|(mark, found)| *mark = found);
    }
    changed
}

/// The unchanged lines divide a file into gaps, which both files have equally many of. Says which have changes.
fn gaps_with_changes(changed: &[bool]) -> Vec<bool> {
    changed.split(|&is_changed| !is_changed).map(|gap| !gap.is_empty()).collect()
}

/// A run of changed lines can slide past a line that equals the one at its other end. Slides each run until it has
/// joined all the runs that it can reach. It then rests at the last place where it faces a change in the other
/// file, or else as late as it can.
fn slide(changed: &mut [bool], classes: &[usize], facing: &[bool]) {
    let mut run = Run { changed, start: 0, end: 0, gap: 0 };
    while run.find_next() {
        let mut resting_end;
        loop {
            let length = run.end - run.start;
            while run.start > 0 && classes[run.start - 1] == classes[run.end - 1] {
                run.move_up();
            }
            resting_end = facing[run.gap].then_some(run.end);
            while run.end < classes.len() && classes[run.start] == classes[run.end] {
                run.move_down();
                resting_end = facing[run.gap].then_some(run.end).or(resting_end);
            }
            if run.end - run.start == length {
                break;
            }
        }
        while resting_end.is_some_and(|end| end < run.end) {
            run.move_up();
        }
    }
}

/// A run of changed lines, which takes in any other run that it comes to touch.
struct Run<'a> {
    changed: &'a mut [bool],
    start: usize,
    end: usize,
    /// How many unchanged lines precede it.
    gap: usize,
}

impl Run<'_> {
    fn find_next(&mut self) -> bool {
        let Some(distance) = self.changed[self.end..].iter().position(|&is_changed| is_changed) else { return false };
        (self.start, self.end, self.gap) = (self.end + distance, self.end + distance, self.gap + distance);
        self.absorb();
        true
    }

    fn move_up(&mut self) {
        (self.start, self.end, self.gap) = (self.start - 1, self.end - 1, self.gap - 1);
        self.changed.swap(self.start, self.end);
        self.absorb();
    }

    fn move_down(&mut self) {
        self.changed.swap(self.start, self.end);
        (self.start, self.end, self.gap) = (self.start + 1, self.end + 1, self.gap + 1);
        self.absorb();
    }

    fn absorb(&mut self) {
        self.start -= self.changed[..self.start].iter().rev().take_while(|&&is_changed| is_changed).count();
        self.end += self.changed[self.end..].iter().take_while(|&&is_changed| is_changed).count();
    }
}
