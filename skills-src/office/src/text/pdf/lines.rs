//! Joins placed pieces of text into lines. A line's pieces may be drawn in any order, such as font by font.

use super::drawing::{Piece, Point};
use crate::language::is_unspaced;

/// Pieces that adjoin. Its ends are distances along its line.
struct Stretch {
    text: String,
    start: f64,
    end: f64,
    em: f64,
}

#[derive(Default)]
pub struct Lines {
    text: String,
    /// Those of the line being drawn.
    stretches: Vec<Stretch>,
    origin: Point,
    direction: Point,
}

impl Lines {
    pub fn add(&mut self, piece: &Piece) {
        let &Piece { start, end, direction, em, .. } = piece;
        let is_on_line = self.stretches.last().is_some_and(|last| {
            let is_parallel = direction.0 * self.direction.0 + direction.1 * self.direction.1 > 0.9;
            // A superscript is near by the measure of the larger text.
            is_parallel && self.locate(start).1.abs() <= 0.7 * em.max(last.em)
        });
        if !is_on_line {
            self.end_line();
            (self.origin, self.direction) = (start, direction);
        }
        let piece = Stretch { text: piece.text.clone(), start: self.locate(start).0, end: self.locate(end).0, em };
        match self.stretches.last_mut() {
            // Kept together, so that an estimated width cannot sort other text into the middle of a word.
            Some(last) if (piece.start - last.end).abs() < 0.5 * em => last.join(piece),
            _ => self.stretches.push(piece),
        }
    }

    /// Adds whole lines, set off by empty ones.
    pub fn add_block(&mut self, lines: &str) {
        self.end_line();
        self.text.truncate(self.text.trim_end().len());
        self.text += &format!("\n\n{lines}\n");
    }

    pub fn finish(mut self) -> String {
        self.end_line();
        self.text
    }

    /// Along the line, and across it.
    fn locate(&self, point: Point) -> Point {
        let (x, y) = (point.0 - self.origin.0, point.1 - self.origin.1);
        (x * self.direction.0 + y * self.direction.1, y * self.direction.0 - x * self.direction.1)
    }

    fn end_line(&mut self) {
        self.stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
        let mut stretches = self.stretches.drain(..);
        if let Some(mut line) = stretches.next() {
            stretches.for_each(|stretch| line.join(stretch));
            self.text += line.text.trim_end();
            self.text.push('\n');
        }
    }
}

impl Stretch {
    fn join(&mut self, next: Self) {
        if let (Some(last), Some(first)) = (self.text.chars().next_back(), next.text.chars().next()) {
            // Justified Chinese has gaps between its characters, and around Latin words.
            let least = if is_unspaced(first) || is_unspaced(last) { 0.6 } else { 0.15 };
            if !(-1.0..least).contains(&((next.start - self.end) / next.em.max(self.em))) && first != ' ' && last != ' '
            {
                self.text.push(' ');
            }
        }
        self.text += &next.text;
        (self.end, self.em) = (next.end, next.em);
    }
}
