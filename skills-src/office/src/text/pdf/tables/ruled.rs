//! Reads a table by its grid.

use super::phrase::{Phrase, WIDE};
use super::rules::{NEAR, Rule, Rules};
use super::{Row, TERSE, Table, quantile, rows};

/// A cell with more lines than this is a frame around a page's text.
pub const MAX_CELL_LINES: usize = 25;

/// Finds the tables, and takes their phrases out of `phrases`.
pub fn take_tables<'a>(phrases: &mut Vec<&'a Phrase>, rules: &Rules) -> Vec<Table<'a>> {
    let mut grids: Vec<_> = rules.grids().into_iter().filter_map(Grid::new).collect();
    // A table inside a frame has the first claim to its text.
    grids.sort_by(|a, b| a.area().total_cmp(&b.area()));
    let mut tables = Vec::new();
    for grid in grids {
        if let Some(table) = grid.table(phrases.iter().copied().filter(|phrase| grid.holds(phrase))) {
            phrases.retain(|phrase| !grid.holds(phrase));
            tables.push(table);
        }
    }
    tables
}

struct Grid {
    rules: Rules,
    /// The edges of its columns and of its bands. A band is one row, unless its rows have no lines between them.
    xs: Vec<f64>,
    ys: Vec<f64>,
}

impl Grid {
    fn new(rules: Rules) -> Option<Self> {
        let (xs, ys) = (edges(&rules.vertical, &rules.horizontal), edges(&rules.horizontal, &rules.vertical));
        (xs.len() > 2 && ys.len() > 1).then_some(Self { rules, xs, ys })
    }

    fn area(&self) -> f64 {
        [&self.xs, &self.ys].iter().map(|edges| edges[edges.len() - 1] - edges[0]).product()
    }

    fn holds(&self, phrase: &Phrase) -> bool {
        slot(&self.xs, phrase.left.midpoint(phrase.right)).and(slot(&self.ys, height(phrase))).is_some()
    }

    fn table<'a>(&self, phrases: impl Iterator<Item = &'a Phrase>) -> Option<Table<'a>> {
        let mut bands = vec![Vec::new(); self.ys.len() - 1];
        for phrase in phrases {
            let band = self.band(phrase, &bands);
            bands[band].push(phrase);
        }
        bands.retain(|band| !band.is_empty());
        // A table that is set sideways is read in its own frame.
        if bands.iter().flatten().filter(|phrase| phrase.is_level).count() * 2 <= bands.iter().flatten().count() {
            return None;
        }
        let (mut table, mut crowded_lines, mut all_lines) = (Table::new(), 0, 0);
        for band in &bands {
            let lines: Vec<_> = rows::lines(band.iter().copied()).iter().map(|line| self.row(line)).collect();
            all_lines += lines.len();
            crowded_lines += lines.iter().filter(|line| line.iter().any(|cell| has_columns(cell))).count();
            let is_terse = quantile(band.iter().map(|phrase| phrase.width_in_ems()), 0.5) < TERSE;
            let are_rows = match rows::fill_every_column(&lines) {
                true => rows::stack_figures(&lines) || (is_terse && bands.len() <= 3 && lines.len() > 2),
                false => rows::stack_figures(&lines) && (bands.len() <= 3 || lines.len() > 3),
            };
            if !is_terse && bands.len() <= 3 && lines.len() > 8 && !has_terse_column(&lines) {
                return None;
            } else if are_rows {
                table.extend(rows::grouped(&lines));
            } else if lines.len() > MAX_CELL_LINES || (bands.len() == 1 && lines.len() > 3) {
                return None;
            } else {
                table.push(rows::merged(&lines));
            }
        }
        // Where only some columns have lines between them, the text shows the columns better than the grid does.
        let is_whole_grid = crowded_lines * 3 < all_lines;
        let has_full_row = table.iter().any(|row| row.iter().filter(|cell| !cell.is_empty()).count() > 1);
        (is_whole_grid && has_full_row).then_some(table)
    }

    /// The band of a phrase. Words in a cell that is merged over several bands go to the first of those.
    fn band(&self, phrase: &Phrase, bands: &[Vec<&Phrase>]) -> usize {
        let (x, mut band) = (phrase.left.midpoint(phrase.right), slot(&self.ys, height(phrase)).unwrap_or(0));
        let is_in_the_way = |other: &&Phrase| slot(&self.xs, other.left.midpoint(other.right)) == slot(&self.xs, x);
        while band > 0
            && phrase.may_be_heading()
            && !self.rules.underline(self.ys[band] - NEAR..self.ys[band] + NEAR, x)
            && !bands[band - 1].iter().any(is_in_the_way)
        {
            band -= 1;
        }
        band
    }

    /// A line's phrases by column. Words in a cell that is merged over several columns go to the first of those.
    fn row<'a>(&self, line: &[&'a Phrase]) -> Row<'a> {
        let mut row = vec![Vec::new(); self.xs.len() - 1];
        for &phrase in line {
            let is_ruled = |edge: usize| self.rules.divide(self.xs[edge] - NEAR..self.xs[edge] + NEAR, height(phrase));
            // Text that is too long for its cell runs on over the next.
            let starting = slot(&self.xs, phrase.left + 1.0)
                .filter(|&column| !phrase.is_figure() && phrase.left - self.xs[column] < phrase.em);
            let own = starting.or(slot(&self.xs, phrase.left.midpoint(phrase.right))).unwrap_or(0);
            let first = (1..=own).rev().find(|&edge| is_ruled(edge)).unwrap_or(0);
            let is_merged = phrase.may_be_heading() && row[first..=own].iter().all(Vec::is_empty);
            row[if is_merged { first } else { own }].push(phrase);
        }
        row
    }
}

/// The places of `parallel` lines, and the ends of the `crossing` ones where a table is open at its side.
fn edges(parallel: &[Rule], crossing: &[Rule]) -> Vec<f64> {
    let mut edges: Vec<_> = parallel.iter().map(|rule| rule.at).collect();
    let (first, last) = (edges[0], edges[edges.len() - 1]);
    edges.extend(crossing.iter().map(|rule| rule.from).reduce(f64::min).filter(|&end| end < first - 2.0 * NEAR));
    edges.extend(crossing.iter().map(|rule| rule.to).reduce(f64::max).filter(|&end| end > last + 2.0 * NEAR));
    edges.sort_by(f64::total_cmp);
    edges.dedup_by(|later, kept| *later - *kept <= 1.5 * NEAR);
    edges
}

/// The number of the space between two edges that `at` is in.
fn slot(edges: &[f64], at: f64) -> Option<usize> {
    edges.partition_point(|&edge| edge <= at).checked_sub(1).filter(|&slot| slot + 1 < edges.len())
}

/// The `y` of the middle of its small letters.
fn height(phrase: &Phrase) -> f64 {
    phrase.baseline - if phrase.is_level { 0.3 * phrase.em } else { 0.0 }
}

/// Columns of prose with a line between them have none.
fn has_terse_column(lines: &[Row]) -> bool {
    let widths = |cell: &Vec<&Phrase>| cell.iter().map(|phrase| phrase.width_in_ems()).sum::<f64>();
    (0..lines[0].len()).any(|column| {
        let cells = lines.iter().map(|line| &line[column]).filter(|cell| !cell.is_empty());
        (f64::MIN_POSITIVE..TERSE).contains(&quantile(cells.map(widths), 0.5))
    })
}

/// Whether one line of a cell has words or figures far apart, other than after a bullet or a currency's sign.
fn has_columns(cell: &[&Phrase]) -> bool {
    cell.windows(2)
        .any(|pair| pair[1].left - pair[0].right > WIDE * pair[0].em && pair[0].text.contains(char::is_alphanumeric))
}
