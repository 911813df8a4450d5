//! Pairs headings with the cells below them, where the two are aligned differently and so do not overlap.
//!
//! Such a heading may belong to the cells on either side of it, or to none. Each way to pair them gets a cost for
//! what it must assume. The cheapest is taken, and it is uncertain unless every other is clearly dearer.

use super::columns::{Columns, Extent, Line};
use super::slots::{self, Body, Stack};

/// A table's first column often has no heading.
const UNHEADED_FIRST: usize = 1;
const EMPTY_COLUMN: usize = 2;
const UNHEADED: usize = 5;
/// A heading to the left of cells that are set to the left, or the reverse.
const WRONG_SIDE: usize = 3;
/// No alignment of the headings gives columns that the cells are set in.
const UNEXPLAINED: usize = 4;
/// The least by which another pairing must be dearer than the one that is taken.
const MARGIN: usize = 4;
/// The same, where the two differ only in whether the first heading is over the first column or over nothing.
const MARGIN_FOR_LABELS: usize = 1;
/// How many pairings are followed at once.
const KEPT: usize = 24;
/// A line with more parts than this is no table's header, and would take too long.
const MAX_STACKS: usize = 128;

#[derive(Clone, Default)]
struct Pairing {
    /// The numbers of the stacks that are joined to the stack on their right.
    joins: Vec<usize>,
    cost: usize,
}

/// Joins the columns that are one column's heading and its cells.
pub fn pair(columns: &mut Columns, lines: &[Line]) {
    let header = header(lines);
    let (first, last) = header.unwrap_or((0, 0));
    // A heading over a group of columns can fall between two of them.
    for number in (1..columns.all.len()).rev() {
        let (left, right) = (&columns.all[number - 1].lines, &columns.all[number].lines);
        if right.last().is_some_and(|&line| line < first) && left.is_disjoint(right) {
            columns.join(number - 1);
        }
    }
    if columns.all.len() > MAX_STACKS {
        return;
    }
    let em = lines[first][0].last().em;
    let stacks = stacks(columns, &lines[first..=last], &lines[last + 1..], em);
    let mut pairings = pairings(&stacks);
    if pairings.len() > 1 {
        for pairing in &mut pairings {
            pairing.cost += if slots::explain(&joined(&stacks, pairing), em) { 0 } else { UNEXPLAINED };
        }
        pairings.sort_by_key(|pairing| pairing.cost);
    }
    let best = &pairings[0];
    // A first line of figures may be a header of dates, or a row like any other.
    if header.is_none() && best.joins.len() < 2 {
        return;
    }
    let result = joined(&stacks, best);
    let has_strays =
        result.iter().skip(1).any(|stack| stack.heading.is_none()) && result.iter().any(|stack| stack.body.is_none());
    let has_rival = pairings[1..].iter().any(|other| {
        let moves_figures =
            other.joins.iter().filter(|&&join| join > 0).ne(best.joins.iter().filter(|&&join| join > 0));
        other.cost < best.cost + if moves_figures { MARGIN } else { MARGIN_FOR_LABELS }
    });
    columns.is_uncertain = header.is_none() || has_strays || has_rival;
    best.joins.iter().rev().for_each(|&number| columns.join(number));
}

/// The numbers of the line that has the most headings, and of the last line that those wrap onto.
fn header(lines: &[Line]) -> Option<(usize, usize)> {
    let worded = lines.iter().take(3).take_while(|line| line.iter().all(|cell| cell.last().may_be_heading()));
    let (first, headings) = worded.clone().enumerate().min_by_key(|(_, line)| std::cmp::Reverse(line.len()))?;
    let end = headings.last()?;
    let wraps = |&(number, line): &(usize, &Line)| {
        // A cell is drawn whole before the next.
        (line[0].last().pieces.start < end.last().pieces.start || line[0].extent.overlaps(end.extent))
            && line[0].last().baseline - lines[number - 1][0].last().baseline < 1.4 * end.last().em
            && line.iter().all(|cell| headings.iter().any(|heading| heading.extent.overlaps(cell.extent)))
    };
    Some((first, first + worded.enumerate().skip(first + 1).take_while(wraps).count()))
}

fn stacks(columns: &Columns, header: &[Line], body: &[Line], em: f64) -> Vec<Stack> {
    let by_column = |lines: &[Line], may_span: bool| {
        let mut extents = vec![Vec::new(); columns.all.len()];
        for cell in lines.iter().flatten() {
            let under = columns.under(cell.extent);
            if may_span || under.len() == 1 {
                extents[under].iter_mut().for_each(|column| column.push(cell.extent));
            }
        }
        extents
    };
    let both = by_column(header, true).into_iter().zip(by_column(body, false));
    both.map(|(heading, cells)| Stack { heading: heading.into_iter().reduce(Extent::with), body: Body::of(&cells, em) })
        .collect()
}

/// The cheapest ways to join neighbours, by what each leaves unpaired. There is always one.
fn pairings(stacks: &[Stack]) -> Vec<Pairing> {
    // For each number of stacks from the left, the ways to pair those.
    let mut ways = vec![vec![Pairing::default()]];
    for (number, stack) in stacks.iter().enumerate() {
        let alone = match (stack.heading, stack.body) {
            (Some(_), None) => EMPTY_COLUMN,
            (None, Some(_)) if number == 0 => UNHEADED_FIRST,
            (None, Some(_)) => UNHEADED,
            _ => 0,
        };
        let mut next = ways[number].clone();
        next.iter_mut().for_each(|way| way.cost += alone);
        if let Some(cost) = number.checked_sub(1).and_then(|before| cost_of_joining(&stacks[before], stack)) {
            let join =
                |way: &Pairing| Pairing { joins: [&way.joins[..], &[number - 1]].concat(), cost: way.cost + cost };
            next.extend(ways[number - 1].iter().map(join));
        }
        next.sort_by_key(|way| way.cost);
        next.truncate(KEPT);
        ways.push(next);
    }
    let mut all = ways.swap_remove(stacks.len());
    let hopeless = all[0].cost + UNEXPLAINED + MARGIN;
    all.retain(|way| way.cost < hopeless);
    all
}

fn cost_of_joining(left: &Stack, right: &Stack) -> Option<usize> {
    let is_on_wrong_side = match (left.heading, left.body, right.heading, right.body) {
        (Some(_), None, None, Some(body)) => !body.may_be_centred && !body.may_be_right,
        (None, Some(body), Some(_), None) => !body.may_be_centred && !body.may_be_left,
        _ => return None,
    };
    Some(if is_on_wrong_side { WRONG_SIDE } else { 0 })
}

fn joined(stacks: &[Stack], pairing: &Pairing) -> Vec<Stack> {
    let mut stacks = stacks.to_vec();
    for &number in pairing.joins.iter().rev() {
        let (right, left) = (stacks.remove(number + 1), &mut stacks[number]);
        *left = Stack { heading: left.heading.or(right.heading), body: left.body.or(right.body) };
    }
    stacks
}
