//! Reads a table by its tags. They give its rows and cells, and often each cell's column or heading too.

use std::collections::{BTreeMap, HashMap};

use super::columns::{Cell, Columns, Extent, Line};
use super::phrase::Phrase;
use super::ruled::MAX_CELL_LINES;
use super::{Found, Row, Table, rows};
use crate::text::pdf::structure::Structure;

/// Reads a document's tagged tables, which may go on over several pages.
pub struct Tagged<'s> {
    structure: &'s Structure,
    /// Where each cell was drawn, since a heading may be on an earlier page.
    extents: HashMap<usize, Extent>,
    /// Those of each table that has begun.
    columns: HashMap<usize, Columns>,
}

/// The cells of a row, each with its number in the structure.
type TaggedRow<'a> = Vec<(usize, Cell<'a>)>;

impl<'s> Tagged<'s> {
    pub fn new(structure: &'s Structure) -> Self {
        Self { structure, extents: HashMap::new(), columns: HashMap::new() }
    }

    /// Finds the tables, and takes their phrases out of `phrases`. What is left of one that has been partly `taken`
    /// is passed over, since its missing cells would read as empty.
    pub fn take_tables<'a>(&mut self, phrases: &mut Vec<&'a Phrase>, taken: &[Found]) -> Vec<Found<'a>> {
        let (tags, mut cells) = (&self.structure.cells, BTreeMap::<usize, Cell>::new());
        for (number, phrase) in phrases.iter().filter_map(|&phrase| Some((phrase.cell?, phrase))) {
            let cell = cells.entry(number).or_insert(Cell { phrases: Vec::new(), extent: Extent::of(phrase) });
            cell.phrases.push(phrase);
            cell.extent = cell.extent.with(Extent::of(phrase));
        }
        let mut tables = BTreeMap::<usize, BTreeMap<usize, TaggedRow>>::new();
        for (number, cell) in cells {
            self.extents.insert(number, cell.extent);
            tables.entry(tags[number].table).or_default().entry(tags[number].row).or_default().push((number, cell));
        }
        let taken = taken.iter().flat_map(|found| found.rows.iter().flatten().flatten());
        taken.filter_map(|phrase| phrase.cell).for_each(|cell| drop(tables.remove(&tags[cell].table)));
        let read = |(table, rows): (usize, BTreeMap<_, _>)| {
            Some((table, self.read(table, &rows.into_values().collect::<Vec<_>>())?))
        };
        let found: BTreeMap<_, _> = tables.into_iter().filter_map(read).collect();
        phrases.retain(|phrase| phrase.cell.is_none_or(|cell| !found.contains_key(&tags[cell].table)));
        found.into_values().collect()
    }

    fn read<'a>(&mut self, number: usize, rows: &[TaggedRow<'a>]) -> Option<Found<'a>> {
        let (table, cells) = (&self.structure.tables[number], rows.iter().flatten().map(|(_, cell)| cell));
        let is_prose = cells.clone().any(|cell| rows::lines(cell.phrases.iter().copied()).len() > MAX_CELL_LINES);
        let is_level = cells.clone().all(|cell| cell.phrases.iter().all(|phrase| phrase.is_level));
        if table.is_frame || is_prose || !is_level {
            return None;
        }
        let by_count = table.width.and_then(|width| self.by_count(rows, width)).map(Found::certain);
        by_count.or_else(|| self.by_position(number, rows)).filter(|found| found.rows[0].len() > 1)
    }

    /// The table, if the cells that the tags put in different columns are also drawn apart.
    fn by_count<'a>(&self, rows: &[TaggedRow<'a>], width: usize) -> Option<Table<'a>> {
        let (mut table, mut extents) = (vec![vec![Vec::new(); width]; rows.len()], vec![None::<Extent>; width]);
        for (row, cells) in table.iter_mut().zip(rows) {
            for (number, cell) in cells {
                let tag = &self.structure.cells[*number];
                row.get_mut(tag.column)?.extend(&cell.phrases);
                if tag.column_span == 1 {
                    extents[tag.column] = Some(extents[tag.column].map_or(cell.extent, |all| all.with(cell.extent)));
                }
            }
        }
        let extents: Vec<_> = extents.into_iter().flatten().collect();
        extents.windows(2).all(|pair| !pair[0].overlaps(pair[1])).then_some(table)
    }

    /// A cell is taken to reach as far as the heading that it names, however the two are aligned.
    fn by_position<'a>(&mut self, number: usize, rows: &[TaggedRow<'a>]) -> Option<Found<'a>> {
        let reaching = |(number, cell): &(usize, Cell<'a>)| {
            let tag = &self.structure.cells[*number];
            let heading = self.structure.heading_of(tag).filter(|_| tag.column_span == 1);
            let reach = heading.and_then(|heading| self.extents.get(&heading)).unwrap_or(&cell.extent);
            Cell { phrases: cell.phrases.clone(), extent: cell.extent.with(*reach) }
        };
        let lines: Vec<Line> = rows.iter().map(|row| row.iter().map(reaching).collect()).collect();
        // Where cells name their headings, one that names none has none. A row's own heading never names one.
        let mut tags = rows.iter().flatten().map(|(number, _)| &self.structure.cells[*number]);
        let is_named = tags.clone().any(|tag| self.structure.heading_of(tag).is_some())
            && !tags.any(|tag| tag.is_heading && tag.row > 0);
        let own = if is_named { Columns::by_overlap(&lines) } else { Columns::of(&lines) };
        let earlier = self.columns.remove(&number).filter(|earlier| own.are_among(earlier, f64::INFINITY));
        let columns = self.columns.entry(number).or_insert(earlier.unwrap_or(own));
        let place = |line: &Line<'a>| {
            let mut row: Row = vec![Vec::new(); columns.all.len()];
            for cell in line {
                let place = row.get_mut(columns.place(cell)).filter(|place| place.is_empty())?;
                place.extend(&cell.phrases);
            }
            Some(row)
        };
        Some(Found { rows: lines.iter().map(place).collect::<Option<_>>()?, is_uncertain: columns.is_uncertain })
    }
}
