//! A page's horizontal and vertical lines, and the grids that they form.

use std::ops::Range;

use super::Frame;
use crate::text::pdf::drawing::Point;

/// In points: lines that are nearer than this meet, or are one double line.
pub const NEAR: f64 = 3.5;
/// More pairs of lines than this make a map or a plan, and would take too long to compare.
const MAX_PAIRS: usize = 20_000_000;

#[derive(Clone, Copy)]
pub struct Rule {
    /// A horizontal line's `y`, or a vertical one's `x`.
    pub at: f64,
    pub from: f64,
    pub to: f64,
}

impl Rule {
    fn reaches(&self, along: f64) -> bool {
        (self.from - NEAR..=self.to + NEAR).contains(&along)
    }
}

/// Each list is sorted by `at`.
#[derive(Default)]
pub struct Rules {
    pub horizontal: Vec<Rule>,
    pub vertical: Vec<Rule>,
}

impl Rules {
    pub fn new(strokes: &[(Point, Point)], frame: Frame) -> Self {
        let (mut horizontal, mut vertical) = (Vec::new(), Vec::new());
        for ((x0, y0), (x1, y1)) in strokes.iter().map(|&(start, end)| (frame.locate(start), frame.locate(end))) {
            match ((x1 - x0).abs() < 0.5, (y1 - y0).abs() < 0.5) {
                (false, true) => horizontal.push(Rule { at: y0, from: x0.min(x1), to: x0.max(x1) }),
                (true, false) => vertical.push(Rule { at: x0, from: y0.min(y1), to: y0.max(y1) }),
                _ => {}
            }
        }
        Self { horizontal: joined(horizontal), vertical: joined(vertical) }
    }

    /// Whether a vertical line passes through this stretch of `x`, at the height `y`.
    pub fn divide(&self, x: Range<f64>, y: f64) -> bool {
        passes(&self.vertical, x, y)
    }

    /// Whether a horizontal line passes through this stretch of `y`, at `x`.
    pub fn underline(&self, y: Range<f64>, x: f64) -> bool {
        passes(&self.horizontal, y, x)
    }

    /// The sets of lines that meet one another.
    pub fn grids(&self) -> Vec<Self> {
        if self.horizontal.len().saturating_mul(self.vertical.len()) > MAX_PAIRS {
            return Vec::new();
        }
        let (mut horizontal, mut vertical, mut grids) = (self.horizontal.clone(), self.vertical.clone(), Vec::new());
        let meets = |one: Rule| move |other: &mut Rule| one.reaches(other.at) && other.reaches(one.at);
        while let Some(first) = vertical.pop() {
            let mut grid = Self { horizontal: Vec::new(), vertical: vec![first] };
            let (mut followed_across, mut followed_down) = (0, 0);
            while let Some(&down) = grid.vertical.get(followed_down) {
                followed_down += 1;
                grid.horizontal.extend(horizontal.extract_if(.., meets(down)));
                while let Some(&across) = grid.horizontal.get(followed_across) {
                    followed_across += 1;
                    grid.vertical.extend(vertical.extract_if(.., meets(across)));
                }
            }
            for rules in [&mut grid.horizontal, &mut grid.vertical] {
                rules.sort_by(|a, b| a.at.total_cmp(&b.at));
            }
            grids.extend((!grid.horizontal.is_empty()).then_some(grid));
        }
        grids
    }
}

fn passes(rules: &[Rule], within: Range<f64>, along: f64) -> bool {
    let there = rules[rules.partition_point(|rule| rule.at < within.start)..].iter();
    there.take_while(|rule| rule.at <= within.end).any(|rule| (rule.from..=rule.to).contains(&along))
}

/// Producers draw a long line cell by cell.
fn joined(mut strokes: Vec<Rule>) -> Vec<Rule> {
    strokes.sort_by(|a, b| a.at.total_cmp(&b.at));
    let (mut rules, mut rest) = (Vec::<Rule>::new(), &mut strokes[..]);
    while let Some(at) = rest.first().map(|first| first.at) {
        let count = rest.partition_point(|stroke| stroke.at <= at + NEAR / 2.0).max(1);
        let (in_line, later) = rest.split_at_mut(count);
        in_line.sort_by(|a, b| a.from.total_cmp(&b.from));
        for stroke in in_line.iter() {
            match rules.last_mut() {
                Some(last) if last.at == at && last.reaches(stroke.from) => last.to = last.to.max(stroke.to),
                _ => rules.push(Rule { at, ..*stroke }),
            }
        }
        rest = later;
    }
    rules
}
