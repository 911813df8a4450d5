//! Cuts text that has no grid into flows, lines and cells.

use super::columns::{Cell, Extent, Line};
use super::phrase::{Phrase, TOUCHING, WIDE};
use super::rows;

/// In ems: the height of the tallest cell. Drawing that goes further back up the page starts a new flow.
const TALLEST_CELL: f64 = 8.0;
/// In ems: the width of the widest flow that is taken for a column of a table.
const WIDEST_COLUMN: f64 = 14.0;

/// Parts the phrases where the drawing goes back up the page, so that columns of prose are not read across.
pub fn flows<'a>(phrases: &[&'a Phrase]) -> Vec<Vec<&'a Phrase>> {
    let mut flows = Vec::<Vec<&Phrase>>::new();
    let mut bottom = f64::NEG_INFINITY;
    for run in phrases.chunk_by(|before, next| before.baseline - next.baseline < TALLEST_CELL * next.em) {
        // A table can be drawn column by column too.
        let beside = run.iter().filter(|phrase| phrase.baseline <= bottom + phrase.em).map(|phrase| Extent::of(phrase));
        let is_narrow = beside.reduce(Extent::with).is_some_and(|all| all.right - all.left < WIDEST_COLUMN * run[0].em);
        let lowest = run.iter().map(|phrase| phrase.baseline).fold(f64::NEG_INFINITY, f64::max);
        match flows.last_mut() {
            Some(flow) if is_narrow => {
                flow.extend(run);
                bottom = bottom.max(lowest);
            }
            _ => {
                flows.push(run.to_vec());
                bottom = lowest;
            }
        }
    }
    flows
}

/// A flow's lines, from the top.
pub fn lines<'a>(flow: &[&'a Phrase]) -> Vec<Line<'a>> {
    let lines = rows::lines(flow.iter().copied());
    let draws_spaces = flow.iter().any(|phrase| phrase.text.contains(' '));
    let cut = |(number, line): (usize, &Vec<&'a Phrase>)| {
        let nearby = (number.saturating_sub(5)..lines.len().min(number + 6)).filter(|&other| other != number);
        let lines_up = |phrase: &Phrase| {
            let mut others = nearby.clone().flat_map(|other| &lines[other]);
            others.any(|other| Extent::of(other).lines_up(Extent::of(phrase), 0.1 * phrase.em))
        };
        let mut cells = Line::new();
        for &phrase in line {
            let is_same_cell = |cell: &&mut Cell| {
                let (before, gap) = (cell.last(), (phrase.left - cell.extent.right) / phrase.em.max(cell.last().em));
                // Cells with no padding are no further apart than words are.
                let is_no_space = draws_spaces || before.is_figure() || phrase.is_figure();
                let is_tight_cell =
                    || is_no_space && (gap < 0.2 || ((gap > 0.4 || !before.text.ends_with(' ')) && lines_up(phrase)));
                gap < TOUCHING
                    || is_leader(phrase)
                    || (gap < WIDE && !is_tight_cell())
                    || (cell.phrases.len() == 1 && leads(before, phrase, gap))
            };
            match cells.last_mut().filter(is_same_cell) {
                Some(cell) => {
                    cell.phrases.push(phrase);
                    cell.extent = cell.extent.with(Extent::of(phrase));
                }
                None => cells.push(Cell { phrases: vec![phrase], extent: Extent::of(phrase) }),
            }
        }
        cells
    };
    lines.iter().enumerate().map(cut).collect()
}

/// Whether it is the dots that lead the eye from a label to its figure.
fn is_leader(phrase: &Phrase) -> bool {
    phrase.text.chars().all(|c| matches!(c, '.' | ' ')) && phrase.text.matches('.').count() > 3
}

/// Whether `mark` is the currency of the figure `next`, or the bullet or number of the item `next`.
fn leads(mark: &Phrase, next: &Phrase, gap: f64) -> bool {
    let mark = mark.text.trim();
    if next.is_figure() {
        return matches!(mark, "$" | "£" | "¥" | "￥" | "€" | "₹") && gap < 8.0;
    }
    let is_bullet = mark.chars().count() == 1 && !mark.starts_with(char::is_alphanumeric);
    // A dash also stands for nothing, in a row of figures and other dashes.
    let is_item = next.text.chars().filter(|c| c.is_alphabetic()).count() > 2;
    let is_number = mark.len() <= 5 && mark.ends_with(['.', ')', ']']);
    (is_bullet || is_number) && is_item && gap < 2.5
}
