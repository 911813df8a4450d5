//! Works out the columns of lines that have no grid.

use std::collections::BTreeSet;

use super::headings;
use super::phrase::Phrase;

/// A part of a line that is taken for one cell.
#[derive(Clone)]
pub struct Cell<'a> {
    /// From the left.
    pub phrases: Vec<&'a Phrase>,
    pub extent: Extent,
}

impl Cell<'_> {
    /// The phrase that says what the cell holds. Any before it may be a bullet or a currency's sign.
    pub fn last(&self) -> &Phrase {
        self.phrases[self.phrases.len() - 1]
    }
}

pub type Line<'a> = Vec<Cell<'a>>;

#[derive(Clone, Copy)]
pub struct Extent {
    pub left: f64,
    pub right: f64,
}

impl Extent {
    pub fn of(phrase: &Phrase) -> Self {
        Self { left: phrase.left, right: phrase.right }
    }

    pub fn middle(self) -> f64 {
        self.left.midpoint(self.right)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left < other.right && other.left < self.right
    }

    /// Whether the two have the same left edge, right edge or middle.
    pub fn lines_up(self, other: Self, tolerance: f64) -> bool {
        let (left, right) = (self.left - other.left, self.right - other.right);
        [left, right, left.midpoint(right)].iter().any(|offset| offset.abs() <= tolerance)
    }

    pub fn with(self, other: Self) -> Self {
        Self { left: self.left.min(other.left), right: self.right.max(other.right) }
    }
}

#[derive(Clone)]
pub struct Column {
    pub extent: Extent,
    /// The numbers of the lines that have a cell in it.
    pub lines: BTreeSet<usize>,
}

#[derive(Clone, Default)]
pub struct Columns {
    /// From the left.
    pub all: Vec<Column>,
    /// How many cells reach over several columns, or share one with another cell of their line.
    pub misfits: usize,
    /// Whether some cells may belong to another heading than the one that they are put under.
    pub is_uncertain: bool,
}

impl Columns {
    pub fn of(lines: &[Line]) -> Self {
        let mut columns = Self::by_overlap(lines);
        headings::pair(&mut columns, lines);
        columns
    }

    /// A heading that overlaps none of its cells is a column of its own here.
    pub fn by_overlap(lines: &[Line]) -> Self {
        // The fullest lines go first, so that a cell that spans columns finds them there.
        let mut order: Vec<_> = lines.iter().enumerate().collect();
        order.sort_by_key(|(_, line)| std::cmp::Reverse(line.len()));
        let mut columns = Self::default();
        for (number, line) in order {
            line.iter().for_each(|cell| columns.add(cell.extent, number));
        }
        columns
    }

    /// The columns that an extent overlaps.
    pub fn under(&self, extent: Extent) -> std::ops::Range<usize> {
        let first = self.all.partition_point(|column| column.extent.right <= extent.left);
        first..first + self.all[first..].iter().take_while(|column| column.extent.overlaps(extent)).count()
    }

    /// The column of a cell: the first that it overlaps, or for a figure the last, or else the nearest.
    pub fn place(&self, cell: &Cell) -> usize {
        let under = self.under(cell.extent);
        if !under.is_empty() {
            return if cell.last().may_be_heading() { under.start } else { under.end - 1 };
        }
        let distance = |&number: &usize| {
            let column = self.all[number].extent;
            (column.left - cell.extent.right).max(cell.extent.left - column.right)
        };
        (0..self.all.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }

    /// Whether each of these columns lines up with one of `wider`, and no two with the same.
    pub fn are_among(&self, wider: &Self, em: f64) -> bool {
        let matching = self.all.iter().filter_map(|column| {
            let under = wider.under(column.extent);
            (under.len() == 1 && wider.all[under.start].extent.lines_up(column.extent, em)).then_some(under.start)
        });
        matching.collect::<BTreeSet<_>>().len() == self.all.len()
    }

    fn add(&mut self, extent: Extent, line: usize) {
        let under = self.under(extent);
        let mut joined = Column { extent, lines: [line].into() };
        // Stretches in which no line has two cells are one column, with its cells aligned in different ways.
        for (index, column) in self.all[under.clone()].iter().enumerate() {
            let others = &self.all[under.start..under.start + index];
            if column.lines.contains(&line) || others.iter().any(|other| !other.lines.is_disjoint(&column.lines)) {
                self.misfits += 1;
                return;
            }
        }
        for mut column in self.all.drain(under.clone()) {
            column.lines.extend(joined.lines);
            joined = Column { extent: joined.extent.with(column.extent), lines: column.lines };
        }
        self.all.insert(under.start, joined);
    }

    /// Joins a column to the one on its right.
    pub fn join(&mut self, number: usize) {
        let (right, left) = (self.all.remove(number + 1), &mut self.all[number]);
        left.extent = left.extent.with(right.extent);
        left.lines.extend(right.lines);
    }
}
