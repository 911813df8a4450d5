//! Finds the tables that have no grid, by how their text lines up.

use std::ops::Range;

use super::columns::{Cell, Column, Columns, Extent, Line};
use super::phrase::{Phrase, WIDE};
use super::{Found, Row, TERSE, Table, cells, quantile, rows};

/// In ems: lines that are further apart than this are rows of one table only if its other rows are spaced alike.
const CLOSE_PITCH: f64 = 4.5;
/// In ems: the furthest that two rows of a table are apart.
const TALLEST_ROW: f64 = 24.0;
/// The most lines of one cell that come between two fuller lines of a table.
const MOST_LONE_LINES: usize = 8;

/// The tables, and the columns of the last. `earlier` has those of the last table on the page before.
pub fn tables<'a>(phrases: &[&'a Phrase], mut earlier: Option<Columns>) -> (Vec<Found<'a>>, Option<Columns>) {
    let mut tables = Vec::new();
    for flow in cells::flows(phrases) {
        let (lines, mut taken) = (cells::lines(&flow), 0);
        let blocks: Vec<_> = blocks(&lines).into_iter().flat_map(|block| parted(&lines, block)).collect();
        for (number, block) in blocks.iter().enumerate() {
            let (own, em) = (Columns::of(&lines[block.clone()]), size(&lines[block.start]));
            let is_table = is_table(&lines[block.clone()], &own);
            // A table goes on after a page's end or a subheading, where a column may be empty throughout.
            let has_figure = lines[block.clone()].iter().flatten().any(|cell| cell.last().is_figure());
            let continued = earlier.as_ref().filter(|earlier| {
                let has_heading = lines[block.start].iter().all(|cell| cell.last().may_be_heading());
                (is_table || (has_figure && earlier.all.len() > 2))
                    && !(has_heading && has_figure)
                    && own.are_among(earlier, 0.5 * em)
            });
            let Some(columns) = continued.cloned().or(is_table.then_some(own)) else {
                continue;
            };
            let free = taken..blocks.get(number + 1).map_or(lines.len(), |next| next.start);
            let block = widened(&lines, block.clone(), free, &columns);
            tables.push(Found { rows: table(&lines[block.clone()], &columns), is_uncertain: columns.is_uncertain });
            (taken, earlier) = (block.end, Some(columns));
        }
    }
    let last = earlier.filter(|_| !tables.is_empty());
    (tables, last)
}

fn size(line: &Line) -> f64 {
    line.iter().map(|cell| cell.last().em).fold(0.0, f64::max)
}

/// In ems: how far `lower` is below `upper`.
fn pitch(upper: &Line, lower: &Line) -> f64 {
    (lower[0].last().baseline - upper[0].last().baseline) / size(upper).min(size(lower))
}

fn row_pitch(lines: &[Line]) -> f64 {
    let step = |pair: &[Line]| (pitch(&pair[0], &pair[1]), pair.iter().all(|line| line.len() > 1));
    rows::row_pitch(&lines.windows(2).map(step).collect::<Vec<_>>())
}

/// Whether a line of one cell is a row all the same. Words alone may be a title, or the rest of a cell that wraps.
fn is_lone_figure(line: &Line) -> bool {
    matches!(&line[..], [cell] if cell.last().is_figure())
}

/// The stretches that start with a line of several cells, end with a row, and have no prose or odd gap in them.
fn blocks(lines: &[Line]) -> Vec<Range<usize>> {
    let (mut blocks, mut widest) = (Vec::<Range<usize>>::new(), None::<f64>);
    for (number, lower) in lines.iter().enumerate().filter(|(_, line)| line.len() > 1 || is_lone_figure(line)) {
        let start = blocks.last().map_or(number, |block| block.end - 1);
        let continues = |block: &&mut Range<usize>| {
            let (upper, between) = (&lines[start], &lines[block.end..number]);
            let spans =
                |lone: &Line, full: &Line| full.iter().filter(|cell| cell.extent.overlaps(lone[0].extent)).count() > 1;
            let is_in_step = |step: f64| match lower.len() {
                1 => step <= TALLEST_ROW && is_steady(lines, number, step, widest),
                _ => step <= CLOSE_PITCH || (step <= TALLEST_ROW && is_steady(lines, number, step, widest)),
            };
            // A figure can be set between the two lines of its label.
            let is_beside = |lone: &Line| pitch(lone, lower) < 0.9;
            let full = if upper.len() > 1 { upper } else { &lines[block.start] };
            between.len() <= MOST_LONE_LINES
                && (lower.len() > 1 || (between.iter().all(is_beside) && is_sized_like(lower, upper)))
                && is_in_step(widest_pitch(&lines[start..=number]))
                && !between
                    .iter()
                    .any(|lone| spans(lone, full) || spans(lone, lower) || size(lone) > 1.15 * size(upper))
        };
        match blocks.last_mut().filter(continues) {
            Some(block) => {
                // A header often has less padding than the rows below it have.
                let step = widest_pitch(&lines[start..=number]);
                (block.end, widest) = (number + 1, Some(widest.map_or(1.35 * step, |widest| widest.max(step))));
            }
            None if lower.len() > 1 => {
                blocks.push(number..number + 1);
                widest = None;
            }
            None => {}
        }
    }
    blocks
}

fn is_header(line: &Line) -> bool {
    line.iter().all(|cell| cell.last().may_be_heading() && cell.last().width_in_ems() < 2.0 * TERSE)
}

fn widest_pitch(lines: &[Line]) -> f64 {
    lines.windows(2).map(|pair| pitch(&pair[0], &pair[1])).fold(0.0, f64::max)
}

fn is_sized_like(one: &Line, other: &Line) -> bool {
    (0.85..1.15).contains(&(size(one) / size(other)))
}

/// Whether the `step` down to a line is like the `widest` one above it in its block, or like that to the next row.
/// A page's footer is further from a table than its rows are from one another.
fn is_steady(lines: &[Line], number: usize, step: f64, widest: Option<f64>) -> bool {
    let line = &lines[number];
    let drawn = line[line.len() - 1].last().pieces.start;
    // The lines of a cell that wraps are drawn before the row's last cell, or are words alone.
    let mut below = lines[number + 1..].iter().take(MOST_LONE_LINES);
    let next = below.find(|next| (next.len() > 1 || is_lone_figure(next)) && next[0].last().pieces.start > drawn);
    let to_next = next.map(|next| pitch(line, next)).filter(|&pitch| pitch <= TALLEST_ROW);
    let is_like = |other: f64| step <= 1.5 * other;
    match widest {
        Some(widest) => is_like(widest) || to_next.is_some_and(|next| is_like(next) && next <= 1.5 * step),
        // Two lines with no such signs may be a page's header and its first line.
        None => {
            let signs = [is_header(&lines[number - 1]), line.iter().any(|cell| cell.last().is_figure())];
            to_next.map_or(!signs.contains(&false), |next| is_like(next) && signs.contains(&true))
        }
    }
}

/// Parts a block at its widest gaps, where what is above and what is below do not share their columns.
fn parted(lines: &[Line], block: Range<usize>) -> Vec<Range<usize>> {
    let (mut parts, mut waiting) = (Vec::new(), vec![block]);
    while let Some(block) = waiting.pop() {
        let full: Vec<_> = block.clone().filter(|&number| lines[number].len() > 1).collect();
        let gap = |pair: &[usize]| widest_pitch(&lines[pair[0]..=pair[1]]);
        let least = 1.25 * row_pitch(&lines[block.clone()]);
        let mut gaps: Vec<_> = full.windows(2).filter(|pair| gap(pair) > least).collect();
        gaps.sort_by(|a, b| gap(b).total_cmp(&gap(a)));
        let whole = Columns::of(&lines[block.clone()]);
        let halves = gaps.iter().take(4).map(|pair| [pair[1]..block.end, block.start..pair[0] + 1]).find(|halves| {
            let [lower, upper] = halves.clone().map(|half| Columns::of(&lines[half]));
            whole.misfits > upper.misfits + lower.misfits || whole.all.len() > upper.all.len().max(lower.all.len())
        });
        match halves {
            Some(halves) => waiting.extend(halves),
            None => parts.push(block),
        }
    }
    parts
}

/// Lists, formulas and loosely justified prose have gaps too.
fn is_table(lines: &[Line], columns: &Columns) -> bool {
    let em = size(&lines[0]);
    let mut members = vec![Vec::new(); columns.all.len()];
    lines.iter().flatten().for_each(|cell| members[columns.place(cell)].push(cell));
    let count = members.iter().map(Vec::len).sum::<usize>();
    let widths: Vec<_> = members
        .iter()
        .map(|cells| quantile(cells.iter().map(|cell| (cell.extent.right - cell.extent.left) / em), 0.5))
        .collect();
    let is_orderly = |cells: &&Vec<&Cell>| {
        let aligned = cells.windows(2).any(|pair| pair[0].extent.lines_up(pair[1].extent, 0.15 * em));
        aligned || (cells.len() > 1 && cells.iter().any(|cell| cell.last().is_figure()))
    };
    let has_shape = match widths[..] {
        [] | [_] => false,
        [first, second] => first < 2.0 * TERSE && second < TERSE,
        _ => widths.iter().any(|&width| width < TERSE),
    };
    let is_terse = widths.iter().all(|&width| width < TERSE);
    // Below headings, a figure alone is as good a row as any.
    let has_headings = is_header(&lines[0]);
    let lone_figures = lines.iter().filter(|line| has_headings && is_terse && is_lone_figure(line)).count();
    let full_lines = lines.iter().filter(|line| line.len() > 1).count() + lone_figures;
    let pairs = lines.iter().flat_map(|line| line.windows(2));
    let is_apart = |pair: &&[Cell]| pair[1].extent.left - pair[0].extent.right > WIDE * em;
    let figures = pairs.clone().filter(|pair| (is_terse || is_apart(pair)) && pair[1].last().is_figure()).count();
    let is_empty = |column: &&Column| has_headings && figures > 0 && column.lines.last() == Some(&0);
    let filled = members.len() - columns.all.iter().filter(is_empty).count();
    // Words alone are weaker evidence than figures are.
    let is_regular = columns.misfits == 0 && full_lines + widths.len() > 4 && full_lines * 3 >= lines.len() * 2;
    has_shape
        && full_lines > 1
        && ((figures + lone_figures) * 2 >= full_lines || is_regular)
        && lines.iter().filter(|line| line.len() > 1 && is_code(line)).count() * 2 < full_lines
        && (lone_figures > 1 || members.iter().filter(is_orderly).count() * 2 >= filled.max(3))
        && columns.misfits * 6 <= count
        && (pairs.clone().any(|pair| is_apart(&pair)) || (columns.misfits == 0 && is_terse))
}

/// Whether it looks like a line of a program or of a formula.
fn is_code(line: &Line) -> bool {
    let mut texts = line.iter().flat_map(|cell| &cell.phrases).map(|phrase| phrase.text.trim());
    line[line.len() - 1].last().text.trim_end().ends_with([';', '{', '}', ','])
        || texts.any(|text| text.ends_with('=') || ["=", "//", "/*", "# "].iter().any(|mark| text.starts_with(mark)))
}

/// Adds to a block the lines of one cell, among the `free` ones above and below it, that belong to it.
fn widened(lines: &[Line], mut block: Range<usize>, free: Range<usize>, columns: &Columns) -> Range<usize> {
    let usual = if block.len() > 1 { row_pitch(&lines[block.clone()]) } else { 1.5 };
    let belongs = |lone: &Line, neighbour: &Line, most_in_first_column: f64| {
        let under = columns.under(lone[0].extent);
        let most = if under.start == 0 { most_in_first_column } else { 1.3 };
        lone.len() == 1
            && under.len() == 1
            && pitch(lone, neighbour).abs() <= most * usual
            && is_sized_like(lone, neighbour)
    };
    // A paragraph's last line is as short as a label, so above a table only a cell's own first lines count.
    let starts_in_a_cell = |lone: &Line, first: &Line| {
        lone[0].extent.lines_up(first[0].extent, 0.15 * size(lone))
            && !first.iter().skip(1).all(|cell| cell.last().may_be_heading())
    };
    while block.start > free.start
        && let (lone, first) = (&lines[block.start - 1], &lines[block.start])
        && belongs(lone, first, if starts_in_a_cell(lone, first) { 0.85 } else { 0.0 })
    {
        block.start -= 1;
    }
    while block.end < free.end && belongs(&lines[block.end], &lines[block.end - 1], 1.05) {
        block.end += 1;
    }
    block
}

fn table<'a>(lines: &[Line<'a>], columns: &Columns) -> Table<'a> {
    let place = |line: &Line<'a>| {
        let mut row: Row = vec![Vec::new(); columns.all.len()];
        for cell in line {
            // Phrases that were near enough to be one cell may turn out to be in two columns.
            let spans = columns.under(cell.extent).len() > 1;
            for &phrase in &cell.phrases {
                let alone = Cell { phrases: vec![phrase], extent: Extent::of(phrase) };
                row[columns.place(if spans { &alone } else { cell })].push(phrase);
            }
        }
        row
    };
    rows::grouped(&lines.iter().map(place).collect::<Vec<_>>())
}
