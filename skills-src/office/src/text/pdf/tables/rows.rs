//! Sorts phrases into lines, and tells a row whose cells wrap from several rows.

use super::{Phrase, Row, Table, quantile};

/// The phrases on each baseline, from the top, and each line's from the left.
pub fn lines<'a>(phrases: impl IntoIterator<Item = &'a Phrase>) -> Vec<Vec<&'a Phrase>> {
    let mut phrases: Vec<_> = phrases.into_iter().collect();
    phrases.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut lines = Vec::<Vec<&Phrase>>::new();
    for phrase in phrases {
        match lines.last_mut() {
            Some(line) if phrase.baseline - line[0].baseline <= 0.4 * phrase.em.max(line[0].em) => line.push(phrase),
            _ => lines.push(vec![phrase]),
        }
    }
    lines.iter_mut().for_each(|line| line.sort_by(|a, b| a.left.total_cmp(&b.left)));
    lines
}

/// The pitch of rows, which is greater than that of the lines in a cell. Each step is the pitch from one line to the
/// next, and whether both have several cells.
pub fn row_pitch(steps: &[(f64, bool)]) -> f64 {
    let between_full_lines = quantile(steps.iter().filter(|step| step.1).map(|step| step.0), 0.5);
    between_full_lines.max(quantile(steps.iter().map(|step| step.0), 0.75))
}

/// The rows of lines that have no rules between them. No line may be empty.
pub fn grouped<'a>(lines: &[Row<'a>]) -> Table<'a> {
    let phrases = |number: usize| lines[number].iter().flatten();
    // The column of a line's only cell, if that has words.
    let lone_words = |number: usize| {
        let mut filled =
            lines.get(number)?.iter().enumerate().filter_map(|(column, cell)| Some((column, cell.last()?)));
        filled.next().filter(|(_, last)| !last.is_figure() && filled.next().is_none()).map(|(column, _)| column)
    };
    let step = |upper: usize| {
        let [baseline, next] = [upper, upper + 1].map(|number| quantile(phrases(number).map(|own| own.baseline), 0.5));
        let [em, next_em] = [upper, upper + 1].map(|number| phrases(number).map(|own| own.em).fold(0.0, f64::max));
        let is_full = |line: &Row| line.iter().filter(|cell| !cell.is_empty()).count() > 1;
        ((next - baseline) / em.min(next_em), lines[upper..=upper + 1].iter().all(is_full))
    };
    let steps: Vec<_> = (0..lines.len().saturating_sub(1)).map(step).collect();
    let widest_leading = (0.9 * row_pitch(&steps)).min(1.6);

    // For each line, the first piece that is drawn on it or below it.
    let drawn = |number: usize| phrases(number).map(|phrase| phrase.pieces.start);
    let mut first_below = vec![usize::MAX; lines.len() + 1];
    for number in (0..lines.len()).rev() {
        first_below[number] = drawn(number).fold(first_below[number + 1], usize::min);
    }

    let (mut table, mut start, mut last_drawn) = (Table::new(), 0, 0);
    for number in 0..lines.len() {
        last_drawn = drawn(number).fold(last_drawn, usize::max);
        let wraps = steps.get(number).is_some_and(|&(pitch, _)| {
            // A cell is drawn whole before the next, so the drawing goes down and up again within a row that wraps.
            let goes_back_up = first_below[number + 1] < last_drawn;
            // The lines of one cell can be above and below those of the others in its row.
            let goes_around = lone_words(number).is_some_and(|column| lone_words(number + 2) == Some(column))
                && first_below[number + 2] == first_below[number + 1];
            let is_close = pitch < widest_leading && lone_words(number).or(lone_words(number + 1)).is_some();
            goes_back_up || goes_around || is_close || pitch < 0.9
        });
        if !wraps {
            let group = &lines[std::mem::replace(&mut start, number + 1)..=number];
            if stack_figures(group) || fill_every_column(group) {
                table.extend_from_slice(group);
            } else {
                table.push(merged(group));
            }
        }
    }
    table
}

/// For each column, how many of the lines have a cell there that `counts`.
fn heights(lines: &[Row], counts: impl Fn(&[&Phrase]) -> bool) -> Vec<usize> {
    let columns = 0..lines.first().map_or(0, Vec::len);
    columns
        .map(|column| lines.iter().filter(|line| !line[column].is_empty() && counts(&line[column])).count())
        .collect()
}

/// Whether a column has figures on two of the lines. Words wrap, and figures do not.
pub fn stack_figures(lines: &[Row]) -> bool {
    heights(lines, |cell| cell.iter().any(|phrase| phrase.is_figure())).into_iter().any(|height| height > 1)
}

/// Whether no column has only one of the lines.
pub fn fill_every_column(lines: &[Row]) -> bool {
    !heights(lines, |_| true).contains(&1)
}

/// The one row that has all of the lines.
pub fn merged<'a>(lines: &[Row<'a>]) -> Row<'a> {
    let columns = 0..lines.first().map_or(0, Vec::len);
    columns.map(|column| lines.iter().flat_map(|line| &line[column]).copied().collect()).collect()
}
