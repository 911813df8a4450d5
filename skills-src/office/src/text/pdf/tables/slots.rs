//! Checks columns against how tables are set: in slots with equal gutters, and with the headings aligned alike.
//!
//! Headings that are all set left, right or centred say where the slots' edges are. Each column's cells must then be at
//! an edge of their slot, or in its middle.

use super::columns::Extent;

/// In ems: how far rounding moves text from where it is set.
const TOLERANCE: f64 = 0.2;
/// In tenths of an em: the widest gutter that is tried.
const WIDEST_GUTTER: u8 = 40;
/// A slot whose edges are not known.
const OPEN: Extent = Extent { left: f64::NEG_INFINITY, right: f64::INFINITY };

/// A heading and the cells below it. Either may be missing.
#[derive(Clone, Copy)]
pub struct Stack {
    pub heading: Option<Extent>,
    pub body: Option<Body>,
}

/// A column's cells. Those of one width may be aligned in any way.
#[derive(Clone, Copy)]
pub struct Body {
    extent: Extent,
    pub may_be_left: bool,
    pub may_be_centred: bool,
    pub may_be_right: bool,
}

impl Body {
    pub fn of(cells: &[Extent], em: f64) -> Option<Self> {
        let extent = cells.iter().copied().reduce(Extent::with)?;
        let share = |at: fn(Extent) -> f64| cells.iter().all(|&cell| (at(cell) - at(extent)).abs() <= TOLERANCE * em);
        let shared = [share(|cell| cell.left), share(Extent::middle), share(|cell| cell.right)];
        // Cells that are indented, or set by their decimal points, share none of the three.
        let [may_be_left, may_be_centred, may_be_right] = if shared.contains(&true) { shared } else { [true; 3] };
        Some(Self { extent, may_be_left, may_be_centred, may_be_right })
    }

    fn is_set_in(self, slot: Extent, tolerance: f64) -> bool {
        let is_at = |own: f64, place: f64| !place.is_finite() || (own - place).abs() <= tolerance;
        (self.may_be_left && is_at(self.extent.left, slot.left))
            || (self.may_be_centred && is_at(self.extent.middle(), slot.middle()))
            || (self.may_be_right && is_at(self.extent.right, slot.right))
    }
}

/// Whether some alignment of the headings, with some gutter, accounts for where all of the cells are.
pub fn explain(stacks: &[Stack], em: f64) -> bool {
    let tolerance = TOLERANCE * em;
    let fit = |stacks: &[Stack], slots: Vec<Extent>| {
        stacks.iter().zip(slots).all(|(stack, slot)| {
            let holds = |text: Extent| slot.left - tolerance <= text.left && text.right <= slot.right + tolerance;
            stack.heading.is_some_and(holds)
                && stack.body.is_none_or(|body| holds(body.extent) && body.is_set_in(slot, tolerance))
        })
    };
    let are_set_alike = |stacks: &[Stack]| {
        let Some(headings) = stacks.iter().map(|stack| stack.heading).collect::<Option<Vec<_>>>() else {
            return false;
        };
        // Cells that are aligned as their headings are need no slots to explain them.
        let is_flush = |(stack, heading): (&Stack, &Extent)| {
            stack.body.is_none_or(|body| body.extent.lines_up(*heading, tolerance))
        };
        stacks.iter().zip(&headings).all(is_flush)
            || (0..=WIDEST_GUTTER).map(|tenths| f64::from(tenths) * em / 10.0).any(|gutter| {
                fit(stacks, from_left_edges(&headings, gutter))
                    || fit(stacks, from_right_edges(&headings, gutter))
                    || half_widths(stacks).any(|known| fit(stacks, from_middles(&headings, gutter, known)))
            })
    };
    are_set_alike(stacks) || (starts_with_labels(stacks, tolerance) && are_set_alike(&stacks[1..]))
}

/// Whether the first column has no heading, or one that is set left or centred whatever the others are.
fn starts_with_labels(stacks: &[Stack], tolerance: f64) -> bool {
    let [Stack { heading, body: Some(labels) }, next, ..] = stacks else {
        return false;
    };
    let next = next.heading.into_iter().chain(next.body.map(|body| body.extent)).reduce(Extent::with);
    heading.zip(next).is_none_or(|(heading, next)| {
        let short_of_middle = labels.extent.left.midpoint(next.left) - heading.middle();
        (heading.left - labels.extent.left).abs() <= tolerance
            || (-tolerance..5.0 * tolerance).contains(&short_of_middle)
    })
}

fn from_left_edges(headings: &[Extent], gutter: f64) -> Vec<Extent> {
    let rights = headings.iter().skip(1).map(|next| next.left - gutter).chain([OPEN.right]);
    headings.iter().zip(rights).map(|(heading, right)| Extent { left: heading.left, right }).collect()
}

fn from_right_edges(headings: &[Extent], gutter: f64) -> Vec<Extent> {
    let lefts = [OPEN.left].into_iter().chain(headings.iter().map(|before| before.right + gutter));
    headings.iter().zip(lefts).map(|(heading, left)| Extent { left, right: heading.right }).collect()
}

/// Under a centred heading, cells at either edge of their slot would give half of its width.
fn half_widths(stacks: &[Stack]) -> impl Iterator<Item = (usize, f64)> {
    let both = stacks.iter().enumerate().filter_map(|(number, stack)| Some((number, stack.heading?, stack.body?)));
    both.take(3).flat_map(|(number, heading, body)| {
        [(number, heading.middle() - body.extent.left), (number, body.extent.right - heading.middle())]
    })
}

/// One slot's width gives that of its neighbours, and so on.
fn from_middles(headings: &[Extent], gutter: f64, (known, half_width): (usize, f64)) -> Vec<Extent> {
    let mut halves = vec![half_width; headings.len()];
    let outwards = (known + 1..headings.len()).map(|next| (next - 1, next));
    for (from, to) in outwards.chain((0..known).rev().map(|next| (next + 1, next))) {
        halves[to] = (headings[to].middle() - headings[from].middle()).abs() - gutter - halves[from];
    }
    let slot =
        |(heading, half): (&Extent, f64)| Extent { left: heading.middle() - half, right: heading.middle() + half };
    headings.iter().zip(halves).map(slot).collect()
}
