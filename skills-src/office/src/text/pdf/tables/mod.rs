//! Finds a page's tables. A PDF draws nothing for an empty cell, so a cell's column must follow from where it is.
//!
//! A table with a grid is read by its rules, one with tags by those, and any other by how its text lines up. All other
//! text stays in the order in which it is drawn. Positions here are in the text's own frame: `x` runs along a line, and
//! `y` down the page.

mod aligned;
mod cells;
mod columns;
mod headings;
mod padded;
mod phrase;
mod rows;
mod ruled;
mod rules;
mod slots;
mod tagged;

use columns::Columns;
use phrase::Phrase;
use rules::Rules;
use tagged::Tagged;

use super::drawing::{Drawing, Piece, Point};
use super::lines::Lines;
use super::structure::Structure;
use crate::text::table_row;

/// In ems: a column whose usual cell is wider than this holds sentences.
const TERSE: f64 = 12.0;

/// The phrases of each cell of a row.
type Row<'a> = Vec<Vec<&'a Phrase>>;
type Table<'a> = Vec<Row<'a>>;

struct Found<'a> {
    rows: Table<'a>,
    /// Whether some cells may be under the wrong heading.
    is_uncertain: bool,
}

impl<'a> Found<'a> {
    fn certain(rows: Table<'a>) -> Self {
        Self { rows, is_uncertain: false }
    }
}

/// The direction in which text runs.
#[derive(Clone, Copy)]
struct Frame(Point);

impl Frame {
    fn locate(self, (x, y): Point) -> Point {
        (x * self.0.0 + y * self.0.1, x * self.0.1 - y * self.0.0)
    }

    fn holds(self, piece: &Piece) -> bool {
        self.locate(piece.direction).0 > 0.99
    }
}

/// Lays out a document's pages, in order.
pub struct Layout<'s> {
    tagged: Tagged<'s>,
    /// Those of the last table without a grid, which may go on without its header.
    last_columns: Option<Columns>,
}

impl<'s> Layout<'s> {
    pub fn new(structure: &'s Structure) -> Self {
        Self { tagged: Tagged::new(structure), last_columns: None }
    }

    /// A page's text, with each row of a table as `| a |  | c |`.
    pub fn text(&mut self, Drawing { pieces, strokes, .. }: &Drawing) -> String {
        let mut frames = [(1.0, 0.0), (0.0, 1.0), (0.0, -1.0), (-1.0, 0.0)]
            .map(|direction| (Frame(direction), pieces.iter().filter(|piece| Frame(direction).holds(piece)).count()));
        frames.sort_by_key(|&(_, count)| std::cmp::Reverse(count));

        // Each table's text, and for each piece the table that it is in.
        let (mut tables, mut owners) = (Vec::new(), vec![None; pieces.len()]);
        let mut carried = self.last_columns.take();
        for (frame, _) in frames.into_iter().filter(|&(_, count)| count > 0) {
            let rules = Rules::new(strokes, frame);
            let free = pieces.iter().enumerate().filter(|&(index, _)| owners[index].is_none());
            let phrases = phrase::join(free, frame, &rules);
            let mut rest: Vec<_> = phrases.iter().collect();
            let mut found: Vec<_> = ruled::take_tables(&mut rest, &rules).into_iter().map(Found::certain).collect();
            let tagged = self.tagged.take_tables(&mut rest, &found);
            found.extend(tagged);
            rest.retain(|phrase| phrase.is_level);
            let (unruled, last_columns) = aligned::tables(&rest, carried.take());
            found.extend(unruled);
            self.last_columns = self.last_columns.take().or(last_columns);
            for Found { rows: table, is_uncertain } in found {
                let indices = table.iter().flatten().flatten().flat_map(|phrase| phrase.pieces.clone());
                indices.for_each(|index| owners[index] = Some(tables.len()));
                tables.push(Some(if is_uncertain { padded::write(&table) } else { write(&table, pieces) }));
            }
        }

        let (mut lines, mut follows_table) = (Lines::default(), false);
        for (piece, owner) in pieces.iter().zip(owners) {
            // Some producers draw a space in each empty cell.
            follows_table = owner.is_some() || (follows_table && piece.text.trim().is_empty());
            if let Some(table) = owner.and_then(|owner| tables[owner].take()) {
                lines.add_block(&table);
            } else if !follows_table {
                lines.add(piece);
            }
        }
        lines.finish()
    }
}

fn write(table: &Table, pieces: &[Piece]) -> String {
    let cell = |phrases: &Vec<&Phrase>| {
        let mut indices: Vec<_> = phrases.iter().flat_map(|phrase| phrase.pieces.clone()).collect();
        indices.sort_unstable();
        let mut lines = Lines::default();
        indices.into_iter().for_each(|index| lines.add(&pieces[index]));
        lines.finish()
    };
    table.iter().map(|row| table_row(row.iter().map(cell))).collect()
}

/// The value that this share of the values is below, or zero if there are none.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).copied().unwrap_or(0.0)
}
